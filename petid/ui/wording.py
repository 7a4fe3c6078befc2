"""The core's reasons and the record's fields, as the app words them."""

from collections.abc import Sequence

from petid.errors import PetidError
from petid.reasons import Reason
from petid.registry.outcomes import Enrolled
from petid.registry.results import OpenPair
from petid.reports.answers import sentence
from petid.reports.lost_and_found import no_resemblance
from petid.reports.words import counted, sought
from petid.store.records import Pet, caption
from petid.ui.scratch import without_folders

FIELD_LABELS = {
    "name": "Name",
    "ref": "Your reference",
    "microchip": "Microchip number",
    "owner": "Owner contact",
    "species": "Species",
    "status": "Status",
    "status_date": "Status date",
    "status_place": "Status place",
    "notes": "Notes",
}
_BY_CODE = {
    "other_model": "{plain}. The Models tab can move it to another",
    "which_pet": "{photo} shows several pets: tap the one you mean",
    "bundled": "it is the model that comes with petid",
    "chosen": "it was chosen when petid was started, or on this page",
}


def plain(message: PetidError | str) -> str:
    reason = message.reason if isinstance(message, PetidError) else message
    text = reason.worded(_BY_CODE) if isinstance(reason, Reason) else reason
    return sentence(without_folders(text))


def field_label(field: str) -> str:
    """A detail goes by its own heading."""
    return FIELD_LABELS.get(field) or caption(field)


def resemblances(pet: Pet, pairs: Sequence[OpenPair]) -> str:
    if not pairs:
        return no_resemblance(pet)
    return f"It resembles {counted(len(pairs), sought(pet.status))}; see Lost & found."


def enrolment_outcome(enrolled: Enrolled) -> str:
    who, photos = enrolled.pet.label, counted(enrolled.added, "photo")
    if enrolled.new:
        said = f"Enrolled {who}{', a cat,' * (enrolled.pet.species == 'cat')} with {photos}."
    elif enrolled.added:
        said = f"Added {photos} to {who}."
    else:
        said = f"Saved {who}; there was no new photo to add."
    if unusable := sum(not capture.usable for capture in enrolled.captures):
        said += f" Left out {counted(unusable, 'unusable photo')}."
    for capture in (each for each in enrolled.captures if each.usable):
        said += "".join(f" {capture.photo}: {remark}." for remark in capture.in_view.remarks)
    return f"{said} {resemblances(enrolled.pet, enrolled.pairs)}".strip()
