"""Enrol: start a record."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from petid.errors import DoubtError
from petid.store.records import Pet, Record
from petid.ui.replies import Reply, done, shown
from petid.ui.tabs.lost_and_found import pairs_address
from petid.ui.typed import TypedForm
from petid.ui.visits import Files, Text, Visit, page
from petid.ui.wording import enrolment_outcome
from petid.ui.workspace import Workspace

router = APIRouter(prefix="/enrol")


@router.get("")
def form(request: Request) -> HTMLResponse:
    return page(request, "enrol")


@router.post("")
def enrol(
    workspace: Visit, typed: TypedForm, photos: Files, pet_id: Text = "", consent: Text = ""
) -> Reply:
    """With `pet_id`, the photos and what was typed go to that record instead."""
    registry, fields = workspace.registry, typed.values
    record = Record(fields.pop("name", ""), **fields)
    captures = workspace.uploads.captures(registry, photos)
    try:
        enrolled = registry.enroll(
            record,
            captures,
            pet_id=pet_id or None,
            new=not pet_id,
            consent=consent,
            ask_likely=True,
        )
    except DoubtError as doubt:
        if pet_id:
            go_ahead = f"Add to {workspace.gallery.pet(pet_id).name}"
            return shown("doubts", doubt=doubt, go_ahead=go_ahead, sends={"pet_id": pet_id})
        likely = _likely(workspace, doubt)
        return shown("doubts", doubt=doubt, go_ahead="Enrol as a new record", likely=likely)
    return done(
        pairs_address(enrolled.pet.id) if enrolled.pairs else "enrol", enrolment_outcome(enrolled)
    )


def _likely(workspace: Workspace, doubt: DoubtError) -> list[tuple[Pet, int | None]]:
    """The records that the new one may repeat, each with a photo: its closest, if it has one."""
    suspected = [each.fields["pet_id"] for each in doubt.doubts if "pet_id" in each.fields]
    closest = {each.pet.id: each.photo_id for each in doubt.likely}
    photos = workspace.gallery.covers(suspected) | closest
    ids = dict.fromkeys([*suspected, *closest])
    return [(workspace.gallery.pet(each), photos.get(each)) for each in ids]
