"""Put one pet's record and photos in the right place, or stop and say why not."""

from collections.abc import Sequence
from dataclasses import dataclass

from petid.datasets.identifiers import is_placeholder, plain_text
from petid.errors import ClashError, EnrolmentError
from petid.reasons import Reason
from petid.registry import doubts
from petid.registry.capture import Capture
from petid.registry.checks import about, agree, chip_doubts, question, refuse_taken_ref, tidied
from petid.registry.context import GalleryContext
from petid.registry.looks_search import species_of
from petid.registry.outcomes import Enrolled
from petid.registry.results import Candidate
from petid.registry.settling import settled
from petid.store import history, writes
from petid.store.gallery import Gallery
from petid.store.records import DEFAULTS, Clash, Pet, Record, Values, caption


@dataclass(frozen=True)
class Request:
    """The arguments of `Registry.enroll`, but for the photos."""

    record: Record
    pet_id: str | None = None
    new: bool = False
    force: bool = False
    consent: str = ""
    ask_likely: bool = False

    def __post_init__(self) -> None:
        if self.pet_id and self.new:
            sentence = "photos go to the pet of an ID or to a new record, not to both"
            raise EnrolmentError(Reason("id_and_new", sentence))
        tidied(self.record.values)  # a bad value fails before any photo is read


def goes_by(gallery: Gallery, pet: Pet, name: str) -> bool:
    """Whether this is the pet's name, or has been."""
    plain = plain_text(name)
    return plain == plain_text(pet.name) or plain in map(plain_text, gallery.former_names(pet.id))


def renames(pet: Pet, name: str) -> bool:
    """Whether this is the first real name of a pet known by a placeholder or by its ref."""
    is_nameless = is_placeholder(pet.name) or (pet.ref and agree("ref", pet.name, pet.ref))
    return (
        bool(is_nameless) and not is_placeholder(name) and plain_text(name) != plain_text(pet.name)
    )


def add_pet(gallery: Gallery, values: Values, captures: Sequence[Capture]) -> str:
    """A new record, of the species that its photos show unless one is given."""
    species = values.get("species") or species_of(captures) or DEFAULTS["species"]
    pet_id = writes.add_pet(gallery.database, values | {"species": species})
    is_said = values.get("species") or any(each.hint.species for each in captures)
    if captures and not is_said and not any(c.nose_usable and not c.is_disputed for c in captures):
        history.log(gallery.database, pet_id, history.RECOGNISED, species)
    return pet_id


def species_hint(gallery: Gallery, request: Request) -> str:
    """What is known of the species before any photo is looked at."""
    values = tidied(request.record.values)
    pet = gallery.find(request.pet_id) if request.pet_id else gallery.with_ref(values["ref"])
    return values["species"] or (pet.species if pet else "")


def enroll_pet(
    gallery: Gallery, context: GalleryContext | None, request: Request, captures: Sequence[Capture]
) -> Enrolled:
    """Without photos it needs no `context`. The doubts are weighed inside the write."""
    if context:
        with gallery.snapshot():
            captures = settled(context, captures, _target(gallery, request, captures))
    usable = [capture for capture in captures if capture.usable]
    if captures and not usable:
        sentence = "no photo can be enrolled; {photo}: {advice}"
        fields = {"photo": captures[0].photo, "advice": captures[0].advice[0]}
        code = "which_pet" if captures[0].in_view.subjects else "no_usable_photo"
        raise EnrolmentError(Reason(code, sentence, **fields))
    photos, asking = [capture.to_store() for capture in usable], not request.force
    of_photos: list[Reason] = []
    if context and asking:
        of_photos = doubts.mixture_doubts(context, usable)
        with context.reading():  # loads the index before other writers have to wait
            pass
    with context.adding() if context else gallery.transaction():
        pet = _target(gallery, request, captures)
        values = {key: text for key, text in tidied(request.record.values, pet).items() if text}
        refuse_taken_ref(gallery, values.get("ref", ""), pet)
        found = chip_doubts(gallery, values.get("microchip", ""), pet)
        likely: list[Candidate] = []
        if context and asking:
            matched, likely = doubts.lookalikes(context, usable, pet)
            unlike = doubts.record_doubts(context, usable, pet) if pet else []
            if pet and not (unlike or _is_identified(gallery, request, pet)):
                unlike = doubts.namesake_doubts(context, usable, pet)
            found += matched + unlike
            found += doubts.likely_doubts(likely, matched) if request.ask_likely else []
        if pet:
            values, clashes = _changes(gallery, pet, values)
            found += _record_doubts(gallery, pet, request, clashes)
        elif not photos:
            sentence = "{pet} has this very record"
            found += [about("same_record", sentence, twin) for twin in _twins(gallery, values)]
        if asking:
            subject = [pet and pet.id, *(photo.sha256 for photo in photos)]
            question(found + of_photos, request.consent, subject, "enrolled", likely)
        if pet:
            writes.edit(gallery.database, pet, values)
        pet_id = pet.id if pet else add_pet(gallery, values, usable)
        added = writes.add_photos(gallery.database, pet_id, photos)
        return Enrolled(gallery.pet(pet_id), not pet, added, tuple(captures), tuple(likely))


def _target(gallery: Gallery, request: Request, captures: Sequence[Capture]) -> Pet | None:
    """The pet to add to: the one asked for, or the one of this ref, or of this name."""
    if request.pet_id:
        return gallery.find(request.pet_id)
    if request.new:
        return None
    record = Record.of(tidied(request.record.values))
    if pet := gallery.with_ref(record.ref):
        return pet
    for pet in gallery.with_microchip(record.microchip):
        if goes_by(gallery, pet, record.name):
            return pet
    if is_placeholder(record.name):
        return None
    named = [
        pet
        for pet in gallery.named(record.name) or gallery.named_in_any_case(record.name)
        if not (pet.ref and record.ref)
    ]
    species = record.species or species_of(captures) or DEFAULTS["species"]
    # A species that is only recognised, or not given at all, is no ground for a second record.
    is_sure = record.species or any(each.nose_usable or each.hint.species for each in captures)
    named = [pet for pet in named if pet.species == species] or ([] if is_sure else named)
    if len(named) > 1:
        sentence = "{count} pets are named {name}: {ids}"
        fields = {"count": len(named), "name": record.name, "ids": ", ".join(p.id for p in named)}
        raise EnrolmentError(Reason("namesakes", sentence, **fields))
    return named[0] if named else None


def _is_identified(gallery: Gallery, request: Request, pet: Pet) -> bool:
    """By more than its name."""
    values = tidied(request.record.values)
    known = gallery.with_ref(values["ref"]), *gallery.with_microchip(values["microchip"])
    return bool(request.pet_id) or pet in known


def _changes(gallery: Gallery, pet: Pet, values: Values) -> tuple[Values, list[Clash]]:
    """The values that are news to the record, and those of them that would overwrite another."""
    held, name = pet.values, values.pop("name")
    known = [held, *(merged.values for merged in gallery.merged_into(pet.id))]
    changes = {
        key: text
        for key, text in values.items()
        if not any(agree(key, text, each.get(key, "")) for each in known)
    }
    # A status is meant to move on, and a placeholder in an older gallery is no microchip.
    clashes = [
        Clash(pet, caption(key), held[key], text)
        for key, text in changes.items()
        if not (agree(key, held.get(key, ""), "") or key.startswith("status"))
    ]
    status = {key: text for key, text in values.items() if key.startswith("status")}
    return changes | status | ({"name": name} if renames(pet, name) else {}), clashes


def _record_doubts(
    gallery: Gallery, pet: Pet, request: Request, clashes: Sequence[Clash]
) -> list[Reason]:
    sentence = "{pet} has another {field} on record: {held!r}, not {given!r}"
    found = [
        about("field_differs", sentence, pet, field=c.field, held=c.ours, given=c.theirs)
        for c in clashes
    ]
    if found and request.force:  # which vouches for photos, and has not seen what it would erase
        raise ClashError(found[0], pet, clashes)
    name = request.record.name
    if not (is_placeholder(name) or renames(pet, name) or goes_by(gallery, pet, name)):
        found.append(about("other_name", "the record is of {pet}, not {name}", pet, name=name))
    return found


def _twins(gallery: Gallery, values: Values) -> list[Pet]:
    record = Record.of(DEFAULTS | values)
    return [pet for pet in gallery.named(record.name) if Record.of(pet.values) == record]
