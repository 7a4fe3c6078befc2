"""Records and their photos."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal, TypedDict

from fastapi import APIRouter, BackgroundTasks, Query, Request, UploadFile
from fastapi.responses import FileResponse, Response
from pydantic import Field, Json

from petid.registry.capture import Capture
from petid.registry.registry import Registry
from petid.reports.objects import PetObject, as_object, pet_object
from petid.reports.records import PHOTO_COLUMNS, photo_row
from petid.server.v1.inputs import (
    AS_FORM,
    Long,
    Noses,
    Once,
    Pointing,
    Short,
    Species,
    Strict,
    capture,
    read_uploads,
)
from petid.server.v1.shapes import Page, Paging, sent_as
from petid.store.idempotency import Outcome
from petid.store.records import FIELDS, Event, Record
from petid.ui import files
from petid.ui.render import may, shown_pet
from petid.ui.visits import PhotoId, Visit

router = APIRouter(tags=["pets"])

Status = Literal["registered", "lost", "found", "reunited"]
Consent = Annotated[Short, Field(description="From a 409, to go ahead despite its doubts")]


class Search(Paging):
    search: Short = ""
    species: Species | None = None
    status: Status | None = None


class NewPet(Pointing):
    name: Short
    microchip: Short = ""
    owner: Long = ""
    notes: Long = ""
    ref: Short = ""
    species: Short = Field("", description="dog or cat; without it, as the photos show")
    status: Short = Field("", description="registered, lost, found or reunited")
    status_date: Short = Field("", description="As 2026-01-31")
    status_place: Long = ""
    details: Json[dict[Short, Long]] = Field({}, description="A JSON object of text by heading")
    photos: list[UploadFile] = Field([])
    cropped: bool = False
    consent: Consent = ""


class MorePhotos(Noses, Pointing):
    consent: Consent = ""


class Changes(Strict):
    """Empty text clears a field or a detail, and erases its earlier values."""

    name: Short | None = None
    microchip: Short | None = None
    owner: Long | None = None
    notes: Long | None = None
    ref: Short | None = None
    species: Species | None = None
    status: Status | None = None
    status_date: Short | None = None
    status_place: Long | None = None
    details: dict[Short, Long] = Field({})
    consent: Consent = ""


class PhotoRemark(TypedDict):
    photo: str
    reason: str


class Enrolment(PetObject):
    photos_added: int
    left_out: list[PhotoRemark]
    likely: list[str]  # the IDs of enrolled pets that this one may be
    resembles: list[str]  # for a lost pet the IDs of the found ones like it, and the reverse
    remarks: list[PhotoRemark]  # on photos that were kept


class PhotoObject(TypedDict):
    photo_id: int
    file: str
    added: str
    sha256: str
    taken: str


def _enrol(
    registry: Registry, once: Once, form: NewPet | MorePhotos, record: Record, pet_id: str | None
) -> Enrolment:
    uploads = read_uploads(form.photos)

    def prepare() -> Callable[[], Outcome]:
        return partial(save, capture(registry, uploads, form.cropped, which=form.which))

    def save(captures: list[Capture]) -> Outcome:
        done = registry.enroll(
            record, captures, pet_id=pet_id, new=not pet_id, consent=form.consent
        )
        advised = [
            (c.usable, {"photo": c.photo, "reason": "; ".join(c.advice)})
            for c in done.captures
            if c.advice
        ]
        return {
            "pet_id": done.pet.id,
            "photos_added": done.added,
            "left_out": [remark for is_kept, remark in advised if not is_kept],
            "likely": [each.pet.id for each in done.likely],
            "resembles": [pair.other_than(done.pet.id).id for pair in done.pairs],
            "remarks": [remark for is_kept, remark in advised if is_kept],
        }

    outcome = once(form.model_dump(exclude={"photos", "consent"}), uploads, prepare)
    pet = registry.gallery.holder(outcome["pet_id"]) or registry.gallery.pet(outcome["pet_id"])
    return Enrolment(
        **pet_object(pet),
        photos_added=outcome["photos_added"],
        left_out=outcome["left_out"],
        likely=outcome["likely"],
        resembles=outcome.get("resembles", []),
        remarks=outcome.get("remarks", []),
    )


@router.get("/pets")
def list_pets(workspace: Visit, asked: Annotated[Search, Query()]) -> Page[PetObject]:
    """By name. A viewer's search is of IDs, names, refs and microchips alone."""
    gallery = workspace.gallery
    kind = asked.model_dump(include={"search", "species", "status"})
    kind["public"] = not may("staff")
    with gallery.snapshot():
        pets = gallery.pets(offset=asked.offset, limit=asked.limit, **kind)
        return asked.of([pet_object(shown_pet(pet)) for pet in pets], gallery.count(**kind))


@router.post("/pets", status_code=201)
def enrol_pet(
    request: Request,
    response: Response,
    workspace: Visit,
    once: Once,
    form: Annotated[NewPet, AS_FORM],
) -> Enrolment:
    """Start a record, with or without photos."""
    record = Record(**form.model_dump(include={*FIELDS, "details"}))
    enrolment = _enrol(workspace.registry, once, form, record, None)
    response.headers["Location"] = f"{request.url.path}/{enrolment['id']}"
    return enrolment


@router.get("/pets/{pet_id}")
def read_pet(workspace: Visit, pet_id: str) -> PetObject:
    """For a viewer, `owner`, `notes` and `details` are empty."""
    return pet_object(shown_pet(workspace.gallery.pet(pet_id)))


@router.patch("/pets/{pet_id}")
def edit_pet(workspace: Visit, pet_id: str, changes: Changes) -> PetObject:
    return pet_object(workspace.gallery.edit(pet_id, **changes.model_dump()))


@router.delete("/pets/{pet_id}", status_code=204)
def erase_pet(workspace: Visit, pet_id: str) -> None:
    """With its photos, its history and its claims."""
    workspace.gallery.remove(pet_id)


@router.get("/pets/{pet_id}/history")
def read_history(workspace: Visit, pet_id: str) -> list[Event]:
    return workspace.gallery.history(pet_id)


@router.get("/pets/{pet_id}/photos")
def list_photos(workspace: Visit, pet_id: str) -> list[PhotoObject]:
    return [as_object(PHOTO_COLUMNS, photo_row(each)) for each in workspace.gallery.photos(pet_id)]


@router.post("/pets/{pet_id}/photos", status_code=201)
def add_photos(
    workspace: Visit, once: Once, pet_id: str, form: Annotated[MorePhotos, AS_FORM]
) -> Enrolment:
    pet = workspace.gallery.pet(pet_id)
    return _enrol(workspace.registry, once, form, Record(pet.name), pet.id)


@router.get("/photos/{photo_id}", response_class=Response, responses=sent_as("image/jpeg"))
def read_photo(workspace: Visit, photo_id: PhotoId) -> Response:
    return files.photo(workspace, photo_id)


@router.delete("/photos/{photo_id}", status_code=204)
def erase_photo(workspace: Visit, photo_id: PhotoId) -> None:
    workspace.gallery.remove_photo(photo_id)


@router.get("/export", response_class=Response, responses=sent_as("application/zip"))
def export(workspace: Visit, afterwards: BackgroundTasks) -> Response:
    """The archive that `petid gallery export` writes."""
    folder = TemporaryDirectory(dir=workspace.scratch.private)
    afterwards.add_task(folder.cleanup)
    workspace.registry.export_to(archive := Path(folder.name, "petid-gallery.zip"))
    return FileResponse(archive, filename=archive.name)
