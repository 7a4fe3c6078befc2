"""What takes two records: merging them, undoing that, and moving a photo between them."""

from fastapi import APIRouter, Request
from fastapi.responses import Response

from petid.errors import DoubtError, InputError
from petid.ui.render import record_address
from petid.ui.replies import Reply, done, shown
from petid.ui.tabs.gallery import Found, search_page
from petid.ui.visits import PhotoId, Text, Version, Visit, page

router = APIRouter(prefix="/gallery/{pet_id}")


@router.get("/merge")
def choose_other(request: Request, workspace: Visit, pet_id: str, found: Found) -> Response:
    pet = workspace.gallery.pet(pet_id)
    here = f"{record_address(pet.id)}/merge"
    return search_page(request, "choose", pet=pet, photo=None, here=here, **found)


@router.get("/merge/{other_id}")
def compare(request: Request, workspace: Visit, pet_id: str, other_id: str) -> Response:
    gallery = workspace.gallery
    with gallery.snapshot():
        pets = [gallery.pet(pet_id), gallery.pet(other_id)]
        return page(request, "merge", pets=pets, covers=gallery.covers([pet_id, other_id]))


@router.post("/merge/{other_id}")
def merge(
    workspace: Visit,
    pet_id: str,
    other_id: str,
    version: Version,
    other_version: Version,
    consent: Text = "",
) -> Reply:
    try:
        pet = workspace.gallery.merge(
            pet_id, other_id, seen=(version, other_version), consent=consent
        )
    except DoubtError as doubt:
        return shown("doubts", doubt=doubt, go_ahead="Merge")
    return done(record_address(pet.id), f"Merged the two records into {pet.label}.")


@router.post("/unmerge")
def unmerge(workspace: Visit, pet_id: str, version: Version, consent: Text = "") -> Reply:
    try:
        back = workspace.gallery.unmerge(pet_id, seen=version, consent=consent)
    except DoubtError as doubt:
        action = f"{record_address(pet_id)}/unmerge"
        return shown("doubts", doubt=doubt, go_ahead="Undo the merge", action=action)
    return done(record_address(pet_id), f"{back.label} is a separate record again.")


@router.get("/photos/{photo_id}/move")
def choose_holder(
    request: Request, workspace: Visit, pet_id: str, photo_id: PhotoId, found: Found
) -> Response:
    pet, photo = workspace.gallery.pet(pet_id), workspace.gallery.photo(photo_id)
    if photo.pet_id != pet.id:
        raise InputError(f"this photo is no longer in the record of {pet.label}")
    here = f"{record_address(pet.id)}/photos/{photo.id}/move"
    return search_page(request, "choose", pet=pet, photo=photo, here=here, **found)


@router.post("/photos/{photo_id}/move")
def move_photo(
    workspace: Visit, pet_id: str, photo_id: PhotoId, to: Text, version: Version
) -> Reply:
    photo = workspace.gallery.move_photo(photo_id, to, pet_id=pet_id, seen=version)
    holder = workspace.gallery.pet(to)
    return done(record_address(pet_id), f"Moved {photo.source} to {holder.label}.")
