"""Decide which record each pet of a table or a folder is, and what would change in it."""

from dataclasses import dataclass
from pathlib import Path

from petid.datasets.identifiers import is_placeholder, microchip_key
from petid.datasets.layouts import Enrolment
from petid.errors import GalleryError, PhotoError
from petid.media.decode import photo_digest, photo_name
from petid.reasons import Reason
from petid.registry.checks import about, agree, chip_doubts, refuse_taken_ref, tidied
from petid.registry.enrolling import goes_by, renames
from petid.registry.outcomes import PlannedRow
from petid.store.gallery import Gallery
from petid.store.records import Pet, Record, Values, flat


@dataclass(frozen=True)
class Listed:
    """An entry with its photos' digests, and why any other of its photos cannot be read."""

    entry: Enrolment
    digests: dict[Path, str]
    problems: tuple[Reason, ...]

    @classmethod
    def of(cls, entry: Enrolment, within: Path | None) -> Listed:
        digests, problems = {}, []
        for path in entry.photos:
            try:
                if within and not _is_inside(path, within):
                    raise PhotoError("not among the files that came with the table")
                digests[path] = photo_digest(path)
            except PhotoError as error:
                problems.append(photo_problem(photo_name(path), str(error)))
        return cls(entry, digests, tuple(problems))

    @property
    def label(self) -> str:
        return self.entry.name + (f" (row {self.entry.row})" if self.entry.row else "")

    def remark(self, reason: Reason, **more: str) -> Reason:
        """The same reason, saying whom it is about."""
        fields = reason.fields | more | {"entry": self.label, "row": self.entry.row}
        return Reason(reason.code, "{entry}: {remark}", **fields, remark=str(reason))


def photo_problem(photo: str, cause: str) -> Reason:
    return Reason("unusable_photo", "{photo}: {cause}", photo=photo, cause=cause)


def _is_inside(path: Path, folder: Path) -> bool:
    try:
        return path.resolve().is_relative_to(folder.resolve())
    except OSError, ValueError:
        return False


class Planner:
    """For one pass through a table, in which a nameless record is taken by one row at most."""

    def __init__(self, gallery: Gallery) -> None:
        self._gallery = gallery
        self._claimed: set[str] = set()
        self._unclaimed: dict[str, list[Pet]] = {}  # by placeholder name, of which there are many

    def claim(self, pet_id: str) -> None:
        self._claimed.add(pet_id)

    def plan(self, listed: Listed) -> PlannedRow:
        entry, gallery = listed.entry, self._gallery
        record = Record.of(flat(entry.fields | {"name": entry.name}, entry.details))
        owners = self._owners(listed)
        pet = None
        try:
            pet = self._identify(listed, record, owners)
            values = tidied(flat(entry.fields, entry.details), pet)
            changes = _changes(gallery, pet, values) if pet else values | {"name": entry.name}
        except GalleryError as error:
            return PlannedRow(
                entry.row, record, "question", pet, reason=listed.remark(error.reason)
            )
        photos = sum(not (pet and pet.id in owners[path]) for path in listed.digests)
        problem = next(iter(listed.problems), None)
        if not pet:
            return PlannedRow(entry.row, record, "add", None, changes, photos, problem)
        self.claim(pet.id)
        if changes or photos:
            return PlannedRow(entry.row, record, "update", pet, changes, photos, problem)
        return PlannedRow(entry.row, record, "unchanged", pet, reason=problem)

    def new_photos(self, listed: Listed, pet: Pet | None) -> list[Path]:
        owners = self._owners(listed)
        return [path for path in listed.digests if not (pet and pet.id in owners[path])]

    def _owners(self, listed: Listed) -> dict[Path, set[str]]:
        return {
            path: {photo.pet_id for photo in self._gallery.with_digest(digest)}
            for path, digest in listed.digests.items()
        }

    def _identify(self, listed: Listed, record: Record, owners: dict[Path, set[str]]) -> Pet | None:
        gallery, pet_id = self._gallery, listed.entry.pet_id
        if pet := (gallery.holder(pet_id) if pet_id else None) or gallery.with_ref(record.ref):
            return pet
        if chipped := gallery.with_microchip(record.microchip):
            fitting = [pet for pet in chipped if goes_by(gallery, pet, record.name)]
            return (fitting or chipped)[0]
        holders = [gallery.pet(holder) for holder in sorted(set[str]().union(*owners.values()))]
        holders = [pet for pet in holders if not (pet.ref and record.ref)]
        for pet in sorted(holders, key=lambda pet: pet.name != record.name):
            is_other = pet.name != record.name and pet.id in self._claimed  # `max` beside `Max`
            if not is_other and (goes_by(gallery, pet, record.name) or renames(pet, record.name)):
                return pet
        if record.ref or record.microchip:
            return None
        return self._namesake(listed, record, has_photos=bool(listed.entry.photos))

    def _namesake(self, listed: Listed, record: Record, has_photos: bool) -> Pet | None:
        """A row with only a name is a record that says the same, and has no other photos."""
        if is_placeholder(name := record.name):
            if has_photos:
                return None
            if name not in self._unclaimed:
                self._unclaimed[name] = [pet for pet in self._gallery.named(name) if not pet.photos]
            named = self._unclaimed[name]
        else:
            named = self._gallery.named(name) or self._gallery.named_in_any_case(name)
        given = {key: text for key, text in record.values.items() if text and key != "name"}
        for pet in (pet for pet in named if pet.id not in self._claimed):
            if not (has_photos and pet.photos) and given.items() <= pet.values.items():
                named.remove(pet)  # or each row would pass over all the earlier ones
                return pet
        if named and not (has_photos or is_placeholder(name) or listed.entry.pet_id):
            sentence = "this may or may not be {pet}; give the row its ID, ref or microchip"
            raise GalleryError(about("namesake", sentence, named[0]))
        return None


def _changes(gallery: Gallery, pet: Pet, values: Values) -> Values:
    """What the row changes. Raises if it contradicts what the pet is known by."""
    held, name = pet.values, values.pop("name", "")
    changes = {key: text for key, text in values.items() if not agree(key, text, held.get(key, ""))}
    if changes and (merged := gallery.merged_into(pet.id)):  # their rows must not undo the merge
        changes = {
            key: text
            for key, text in changes.items()
            if not any(agree(key, text, each.values.get(key, "")) for each in merged)
            and not (key == "notes" and pet.notes.startswith(f"{text}\nMerged from"))
        }
    sentence = "{pet} has another {field} on record: {held!r}, not {given!r}"
    if name and renames(pet, name):
        changes["name"] = name
    elif not (is_placeholder(name) or goes_by(gallery, pet, name)):
        raise GalleryError(
            about("field_differs", sentence, pet, field="name", held=pet.name, given=name)
        )
    for key, is_set in (("microchip", microchip_key(pet.microchip)), ("ref", pet.ref)):
        if key in changes and is_set:
            sides = {"held": held[key], "given": changes[key]}
            raise GalleryError(about("field_differs", sentence, pet, field=key, **sides))
    refuse_taken_ref(gallery, changes.get("ref", ""), pet)
    for doubt in chip_doubts(gallery, changes.get("microchip", ""), pet):
        raise GalleryError(doubt)
    return changes
