"""Edit, merge and erase records. Each check runs inside the change that it guards."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import takewhile
from typing import Any

from petid.datasets.identifiers import microchip_key
from petid.errors import ClashError, GalleryError, StaleError
from petid.media.decode import encode_jpeg, read_photo, shrink
from petid.reasons import Reason
from petid.registry.checks import about, agree, chip_doubts, question, refuse_taken_ref, tidied
from petid.store import erasure, history, merges, writes
from petid.store.gallery import Gallery, Place
from petid.store.records import FIELDS, Clash, Pet, Photo, Values, caption, check_text, flat

_THUMBNAILS_KEPT = 512


class EditableGallery(Gallery):
    """`seen` is what a page showed of a record: a change made from a stale page is refused.

    A change that is questioned goes ahead with the `consent` of its DoubtError, or with `force`.
    """

    def __init__(self, path: Place = None, *, create: bool = False) -> None:
        super().__init__(path, create=create)
        self._reduced = lru_cache(_THUMBNAILS_KEPT)(self._reduce)

    def thumbnail(self, photo_id: int, side: int = 320) -> bytes:
        """A JPEG of the whole photo, with no side longer than this."""
        return self._reduced(self.photo(photo_id).id, side)  # an erased photo is not served

    def edit(
        self,
        dog_id: str,
        *,
        details: Mapping[str, str] | None = None,
        seen: Mapping[str, Any] | None = None,
        force: bool = False,
        consent: str = "",
        **fields: str | None,
    ) -> Pet:
        """Change the fields and details that are given. Empty text clears one, and its past."""
        if unknown := sorted(fields.keys() - FIELDS):
            raise GalleryError(f"a record has no field {unknown[0]!r}; give it under `details`")
        given = flat({key: text for key, text in fields.items() if text is not None}, details or {})
        check_text(given)
        with self.transaction():
            pet = self._fresh(dog_id, stale=seen is not None)
            held = pet.values
            if seen is not None:
                given = _typed_over(pet, given, flat(seen, seen.get("details") or {}))
            # Text that stays as it is goes unchecked: an older petid took any as a microchip.
            changes = tidied({k: text for k, text in given.items() if text != held.get(k)}, pet)
            changes |= {key: "" for key, text in given.items() if text == held.get(key) == ""}
            refuse_taken_ref(self, changes.get("ref", ""), pet)
            if not force and not agree(
                "microchip", chip := changes.get("microchip", ""), pet.microchip
            ):
                question(chip_doubts(self, chip, pet), consent, [pet.id])
            writes.edit(self.database, pet, changes)
            return self.pet(pet.id)

    def remove(self, dog_id: str, *, seen: int | None = None) -> None:
        """Erase a pet with its photos, its history and the records merged into it."""
        with self.transaction():
            erasure.erase_pet(self.database, self._as_seen(dog_id, seen).id)

    def remove_photo(
        self, photo_id: int, *, pet_id: str | None = None, seen: int | None = None
    ) -> None:
        """Erase a photo, which must still be `pet_id`'s. Its file name stays in the history."""
        with self.transaction():
            erasure.erase_photo(self.database, self._photo_as_seen(photo_id, pet_id, seen).id)

    def move_photo(
        self, photo_id: int, to_id: str, *, pet_id: str | None = None, seen: int | None = None
    ) -> Photo:
        """Put a photo, which must still be `pet_id`'s, under another record."""
        with self.transaction():
            photo, target = self._photo_as_seen(photo_id, pet_id, seen), self.pet(to_id)
            if any(other.pet_id == target.id for other in self.with_digest(photo.sha256)):
                raise GalleryError(about("has_photo", "{pet} has this photo already", target))
            writes.move_photo(self.database, photo, target.id)
            return self.photo(photo.id)

    def merge(
        self,
        keep_id: str,
        other_id: str,
        *,
        seen: tuple[int, int] | None = None,
        force: bool = False,
        consent: str = "",
    ) -> Pet:
        """Move the other record's photos, history and fields into the one to keep."""
        if keep_id == other_id:
            raise GalleryError(f"{keep_id} cannot be merged with itself; choose two records")
        with self.transaction():
            keep, other = map(self._as_seen, (keep_id, other_id), seen or (None, None), strict=True)
            if not force:
                question(_merge_doubts(keep, other), consent, [keep.id])
            merges.apply(self.database, keep, other)
            return self.pet(keep_id)

    def unmerge(
        self, dog_id: str, *, seen: int | None = None, force: bool = False, consent: str = ""
    ) -> Pet:
        """Undo this pet's latest merge, and return the pet that it brings back."""
        with self.transaction():
            keep = self._as_seen(dog_id, seen)
            if not (done := merges.into(self.database, keep.id)):
                sentence = "no record was merged into {pet}; there is nothing to undo"
                raise GalleryError(about("not_merged", sentence, keep))
            merges.undo(self.database, keep, done[-1])
            other = self.pet(done[-1].pet_id)
            doubts = chip_doubts(self, other.microchip, other)
            if not self._was_rechipped(keep, other):  # then the two are only as they were
                doubts = [doubt for doubt in doubts if doubt.fields["pet_id"] != keep.id]
            if not force:
                question(doubts, consent, [other.id])
            return other

    def _was_rechipped(self, keep: Pet, other: Pet) -> bool:
        """Whether `keep` has had its microchip edited since it took `other` in."""
        entries = history.read(self.database, [keep.id])
        since = takewhile(lambda e: (e.action, e.subject) != ("merged", other.id), entries[::-1])
        return any(entry.action == "edited" and "microchip" in entry.fields for entry in since)

    def _reduce(self, photo_id: int, side: int) -> bytes:
        return encode_jpeg(shrink(read_photo(self.picture(photo_id), side), side), quality=85)

    def _fresh(self, pet_id: str, stale: bool) -> Pet:
        """With `stale`, a record that is no longer there counts as one that has changed."""
        if stale and ((holder := self.holder(pet_id)) is None or holder.id != pet_id):
            raise _stale(holder)
        return self.pet(pet_id)

    def _as_seen(self, pet_id: str, version: int | None) -> Pet:
        pet = self._fresh(pet_id, stale=version is not None)
        if version not in (None, pet.version):
            raise _stale(pet)
        return pet

    def _photo_as_seen(self, photo_id: int, pet_id: str | None, version: int | None) -> Photo:
        pet = self._as_seen(pet_id or self.photo(photo_id).pet_id, version)
        if (photo := self.photo(photo_id)).pet_id != pet.id:
            raise _stale(pet)
        return photo


def _stale(pet: Pet | None) -> StaleError:
    sentence = f"nothing was changed: someone has {'changed' if pet else 'erased'} this record"
    return StaleError(Reason("stale", f"{sentence} since it was shown"), pet)


def _typed_over(pet: Pet, given: Values, shown: Values) -> Values:
    """The values that differ from those shown, unless someone else has changed one meanwhile."""

    def differ(*texts: str) -> bool:
        return len({text.replace("\r\n", "\n").strip() for text in texts}) > 1  # as forms send it

    held, typed, clashes = pet.values, {}, []
    for key, text in given.items():
        ours = held.get(key, "")
        before = shown.get(key, ours if key in FIELDS else "")
        if differ(text, before) and differ(text, ours):
            typed[key] = text
            if differ(before, ours):
                clashes.append(Clash(pet, caption(key), ours, text))
    if clashes:
        sentence = "nothing was saved: someone has changed the {fields} of {pet} meanwhile"
        fields = " and ".join(clash.field for clash in clashes)
        raise ClashError(about("clash", sentence, pet, fields=fields), pet, clashes)
    return typed


def _merge_doubts(keep: Pet, other: Pet) -> list[Reason]:
    doubts = []
    if len({microchip_key(pet.microchip) for pet in (keep, other)} - {""}) > 1:
        sentence = "{kept} has microchip {ours}, and {pet} has {theirs}"
        chips = {"ours": keep.microchip, "theirs": other.microchip}
        doubts.append(about("chips_differ", sentence, other, kept=keep.label, **chips))
    if keep.species != other.species:
        sentence = "{kept} is a {ours}, and {pet} a {theirs}"
        kinds = {"ours": keep.species, "theirs": other.species}
        doubts.append(about("species_differ", sentence, other, kept=keep.label, **kinds))
    return doubts
