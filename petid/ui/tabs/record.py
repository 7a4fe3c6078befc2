"""One record, at an address of its own. Each form says what its page showed."""

import json
from contextlib import suppress

from fastapi import APIRouter, Request
from fastapi.responses import RedirectResponse, Response

from petid.errors import ClashError, DoubtError, GalleryError, InputError, ModelError, StaleError
from petid.ui.render import may, record_address
from petid.ui.replies import Reply, done, shown
from petid.ui.typed import TypedForm
from petid.ui.visits import Files, PhotoId, Text, Version, Visit, page
from petid.ui.wording import enrolment_outcome, resemblances

router = APIRouter(prefix="/gallery/{pet_id}")


@router.get("")
def record(request: Request, workspace: Visit, pet_id: str) -> Response:
    gallery = workspace.gallery
    with gallery.snapshot():
        try:
            pet = gallery.pet(pet_id)
        except GalleryError as error:
            if error.reason.code != "merged_away":
                raise
            return RedirectResponse(f"../{record_address(error.reason.fields['kept_id'])}", 303)
        if not may("staff"):
            return page(request, "record_to_view", pet=pet.public, photos=gallery.photos(pet.id))
        return page(
            request,
            "record",
            pet=pet,
            photos=gallery.photos(pet.id),
            history=gallery.history(pet.id),
            last_merged=gallery.last_merged(pet.id),
        )


@router.post("")
def edit(workspace: Visit, pet_id: str, typed: TypedForm, consent: Text = "") -> Reply:
    try:
        pet = workspace.gallery.edit(pet_id, **typed.values, seen=typed.seen, consent=consent)
    except StaleError as error:  # the typing stays in view, to be taken to the other record
        return shown("merged_away", error=error)
    except ClashError as error:
        held = {clash.field: clash.ours for clash in error.clashes}
        mine, theirs = (json.dumps(typed.settled | each) for each in (held, dict.fromkeys(held)))
        return shown("clashes", clashes=error.clashes, mine=mine, theirs=theirs)
    except DoubtError as doubt:
        sends = {"settled": json.dumps(typed.settled)}
        return shown("doubts", doubt=doubt, go_ahead="Save", sends=sends)
    said = f"Saved {pet.name}."
    if pet.photos and pet.status in ("lost", "found") and "status" in typed.values:
        with suppress(ModelError):  # the record is saved all the same
            said += " " + resemblances(pet, workspace.registry.lost_and_found(pet.id))
    return done(record_address(pet.id), said)


@router.post("/delete")
def delete(workspace: Visit, pet_id: str, version: Version, label: Text) -> Reply:
    workspace.gallery.remove(pet_id, seen=version)
    return done("gallery", f"Deleted {label}.")


@router.post("/photos")
def add_photos(workspace: Visit, pet_id: str, photos: Files, consent: Text = "") -> Reply:
    registry, pet = workspace.registry, workspace.gallery.pet(pet_id)
    if not (captures := workspace.uploads.captures(registry, photos)):
        raise InputError("there is no photo yet; add one that shows the pet")
    try:
        enrolled = registry.enroll(pet.name, captures, pet_id=pet.id, consent=consent)
    except DoubtError as doubt:
        return shown("doubts", doubt=doubt, go_ahead=f"Add to {pet.name}")
    return done(record_address(pet.id), enrolment_outcome(enrolled))


@router.post("/photos/{photo_id}/remove")
def remove_photo(workspace: Visit, pet_id: str, photo_id: PhotoId, version: Version) -> Reply:
    workspace.gallery.remove_photo(photo_id, pet_id=pet_id, seen=version)
    return done(record_address(pet_id), "Removed the photo.")
