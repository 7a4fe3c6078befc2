"""Open a gallery and read it: the enrolled pets with their photos and history."""

import os
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, Self

from platformdirs import user_data_path
from sqlalchemy import ColumnElement, Select, bindparam, func, select

from petid.datasets.identifiers import microchip_key, ref_key
from petid.errors import GalleryError
from petid.reasons import Reason
from petid.store import history, merges, migrations, rows
from petid.store.database import Database
from petid.store.derived import DerivedStore, LooksStore
from petid.store.keys import exact_name, name_key, search_key
from petid.store.postgres import PostgresServer, is_url
from petid.store.records import Event, Images, Pet, Photo, read_box
from petid.store.rows import STANDING, select_pets
from petid.store.schema import images, pets, photos
from petid.store.sqlite import SqliteFile

_KEY, _PHOTO = bindparam("key", type_=pets.c.id.type), bindparam("photo", type_=photos.c.id.type)
_IN_ORDER = pets.c["name_key", "id"]


def _holders_of(column: str) -> Select[*tuple[Any, ...]]:
    """The standing pets that have the key themselves, or in a record merged into them."""
    member = pets.alias()
    holder = func.coalesce(func.nullif(member.c.holder, ""), member.c.id)
    return select_pets(pets.c.id.in_(select(holder).where(member.c[column] == _KEY)))


_WITH_ID = select_pets(pets.c.id == _KEY, STANDING)
_WITH_NAME = select_pets(pets.c.name_key == _KEY, func.length(pets.c.holder) == 0)  # by that index
_WITH_MICROCHIP, _WITH_REF = _holders_of("microchip_key"), _holders_of("ref_key")
_PHOTOS = select(
    *photos.c["id", "pet_id", "sha256", "source", "x0", "y0", "x1", "y1", "added", "taken"],
    photos.c.pet_box,
    select(pets.c.species).where(pets.c.id == photos.c.pet_id).scalar_subquery(),
).order_by(photos.c.id)
_PHOTO_WITH_ID = _PHOTOS.where(photos.c.id == _PHOTO)
_PHOTOS_OF_PET = _PHOTOS.where(photos.c.pet_id == _KEY)
_PHOTOS_WITH_DIGEST = _PHOTOS.where(photos.c.sha256 == _KEY)
_PHOTO_COUNT = select(func.count()).select_from(photos)
_PICTURE, _CROP = (
    select(image).where(images.c.photo_id == _PHOTO)
    for image in (func.coalesce(images.c.picture, images.c.crop), images.c.crop)
)
_IMAGES = (
    select(images.c.crop, images.c.picture, photos.c.pet_box)
    .join_from(images, photos)
    .where(images.c.photo_id == _PHOTO)
)


type Place = str | os.PathLike[str] | None
"""A file, a PostgreSQL URL, or None for the default gallery."""


def gallery_place(place: Place = None) -> Path | str:
    """A file's path or a URL. The default is `PETID_GALLERY`, or else in the user's data folder."""
    if place is None:
        own = user_data_path("petid", appauthor=False) / "gallery.db"
        place = os.environ.get("PETID_GALLERY") or own
    return str(place) if is_url(place) else Path(place).expanduser().absolute()


class Gallery:
    """Safe to share among threads, and to open in several processes at once.

    It only reads: `registry.editing.EditableGallery` adds the changes, with their checks.
    `path` is the file, or None on a server; `name` is the path or the URL without its password.
    """

    def __init__(self, path: Place = None, *, create: bool = False) -> None:
        place = gallery_place(path)
        self.path = place if isinstance(place, Path) else None
        self.database = _open_file(self.path, create) if self.path else PostgresServer(str(place))
        self.name = self.database.name
        self.folder = self.path.parent if self.path else None  # with room for work in progress
        self.derived, self.looks = DerivedStore(self.database), LooksStore(self.database)
        try:
            if not create and not self.database.stored_version():
                raise _no_gallery(self.database.name)
            migrations.upgrade(self.database)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()

    def transaction(self) -> AbstractContextManager[object]:
        """Make the block's changes all or nothing. Other writers wait; readers do not."""
        return self.database.transaction()

    def snapshot(self) -> AbstractContextManager[object]:
        """Make the block's reads agree with each other. It may not change anything."""
        return self.database.snapshot()

    def pets(
        self,
        search: str = "",
        offset: int = 0,
        limit: int | None = None,
        *,
        species: str | None = None,
        status: str | None = None,
        public: bool = False,
    ) -> list[Pet]:
        """A page of pets by name. `search` is looked for in the ID, the fields and the details or,
        with `public`, only in the ID, name, ref and microchip, which tell nothing of an owner.
        """
        chosen = _chosen(search, species, status, public)
        page = select(pets.c.id).where(*chosen).order_by(*_IN_ORDER).offset(int(offset) or None)
        query = select_pets(pets.c.id.in_(page.limit(limit).correlate(None))).order_by(*_IN_ORDER)
        return rows.read_pets(self.database, query)

    def dogs(self, search: str = "", offset: int = 0, limit: int | None = None) -> list[Pet]:
        return self.pets(search, offset, limit, species="dog")

    def count(
        self,
        search: str = "",
        *,
        species: str | None = "dog",
        status: str | None = None,
        public: bool = False,
    ) -> int:
        chosen = _chosen(search, species, status, public)
        return self.database.value(select(func.count()).where(*chosen))

    def photo_count(self) -> int:
        return self.database.value(_PHOTO_COUNT)

    def pet(self, pet_id: str) -> Pet:
        for pet in rows.read_pets(self.database, _WITH_ID, key=pet_id):
            return pet
        if kept_id := rows.holder(self.database, pet_id):
            sentence = "{pet_id} was merged into {kept_id}"
            raise GalleryError(Reason("merged_away", sentence, pet_id=pet_id, kept_id=kept_id))
        raise GalleryError(Reason("no_pet", "there is no pet {wanted!r}", wanted=pet_id))

    def dog(self, dog_id: str) -> Pet:
        if not (pet := self.pet(dog_id)).if_dog:
            raise GalleryError(Reason("not_a_dog", "{pet} is a cat", pet=pet.label))
        return pet

    def holder(self, pet_id: str) -> Pet | None:
        """The pet with this ID, or the one that it was merged into."""
        with self.snapshot():
            holder = rows.holder(self.database, pet_id)
            return self.pet(holder) if holder else None

    def named(self, name: str) -> list[Pet]:
        """The pets with this name. Case counts: folders `max` and `Max` may hold two dogs."""
        alike = self.named_in_any_case(name)
        return [pet for pet in alike if exact_name(pet.name) == exact_name(name)]

    def named_in_any_case(self, name: str) -> list[Pet]:
        return self._with(_WITH_NAME, name_key(name))

    def former_names(self, pet_id: str) -> list[str]:
        """The names that this pet, and the records merged into it, have gone by."""
        with self.snapshot():
            entries = history.read(self.database, merges.family(self.database, pet_id))
        renamed = [name for e in entries if e.fields == ("name",) for name in (e.old, e.new)]
        return [e.detail for e in entries if e.action == "enrolled"] + list(filter(None, renamed))

    def with_microchip(self, number: str) -> list[Pet]:
        """The pets with this number, however it is spaced, or with a merged record that has it."""
        return self._with(_WITH_MICROCHIP, microchip_key(number))

    def with_ref(self, ref: str) -> Pet | None:
        """The pet with this ref, in any case, or with a merged record that has it."""
        return next(iter(self._with(_WITH_REF, ref_key(ref))), None)

    def sharing_microchips(self) -> list[list[Pet]]:
        """For each microchip that is on several records, those records."""
        key = pets.c.microchip_key
        shared = select(key).where(STANDING, key != "").group_by(key).having(func.count() > 1)
        with self.snapshot():
            found = self.database.rows(shared.order_by(key))
            return [self._with(select_pets(key == _KEY, STANDING), chip) for (chip,) in found]

    def find(self, wanted: str, *, exact: bool = False) -> Pet:
        """The one pet meant by an ID, a name, a ref or a microchip.

        A name's letter case counts only where it tells pets apart, or with `exact`.
        """
        with self.snapshot():
            if rows.holder(self.database, pet_id := wanted.strip().upper()):
                return self.pet(pet_id)
            known = [*self.named(wanted), self.with_ref(wanted), *self.with_microchip(wanted)]
            found = list({pet.id: pet for pet in known if pet}.values())
            alike = [] if found else self.named_in_any_case(wanted)
            if alike and exact:
                sentence = "no pet is named exactly {wanted!r}; did you mean {pets}?"
                labels = " or ".join(pet.label for pet in alike)
                raise GalleryError(Reason("inexact_name", sentence, wanted=wanted, pets=labels))
            if len(found := found or alike) > 1:
                sentence = "{count} pets go by {wanted!r}; give one of their IDs: {ids}"
                fields = {
                    "count": len(found),
                    "wanted": wanted,
                    "ids": ", ".join(p.id for p in found),
                }
                raise GalleryError(Reason("ambiguous_name", sentence, **fields))
            return found[0] if found else self.pet(wanted)

    def photos(self, pet_id: str) -> list[Photo]:
        with self.snapshot():
            return list(map(_photo, self.database.rows(_PHOTOS_OF_PET, key=self.pet(pet_id).id)))

    def has_nose(self, pet_id: str) -> bool:
        """Whether any of its photos has a nose print."""
        return any(photo.has_nose for photo in self.photos(pet_id))

    def covers(self, pet_ids: Iterable[str]) -> dict[str, int]:
        """The ID of the first photo of each of these pets that has one."""
        first = select(photos.c.pet_id, func.min(photos.c.id)).group_by(photos.c.pet_id)
        found = self.database.rows(first.where(photos.c.pet_id.in_(list(pet_ids))))
        return dict(found)

    def photo(self, photo_id: int) -> Photo:
        return _photo(rows.photo_row(self.database, _PHOTO_WITH_ID, photo_id))

    def has_photo(self, photo_id: int) -> bool:
        possible = 0 < photo_id <= rows.MAX_PHOTO_ID
        return possible and bool(self.database.rows(_PHOTO_WITH_ID, photo=int(photo_id)))

    def with_digest(self, sha256: str) -> list[Photo]:
        return list(map(_photo, self.database.rows(_PHOTOS_WITH_DIGEST, key=sha256)))

    def picture(self, photo_id: int) -> bytes:
        """The whole photo, or the crop if that is all there ever was."""
        return rows.photo_row(self.database, _PICTURE, photo_id)[0]

    def crop(self, photo_id: int) -> bytes:
        """The nose; empty if the photo was enrolled by its looks alone."""
        return rows.photo_row(self.database, _CROP, photo_id)[0]

    def images(self, photo_id: int) -> Images:
        crop, picture, pet_box = rows.photo_row(self.database, _IMAGES, photo_id)
        return Images(crop, picture, read_box(pet_box))

    def history(self, pet_id: str) -> list[Event]:
        """Oldest first, including the history of records merged into this one."""
        with self.snapshot():
            family = merges.family(self.database, self.pet(pet_id).id)
            return [entry.event for entry in history.read(self.database, family)]

    def is_species_a_guess(self, pet_id: str) -> bool:
        """Whether it was recognised in a photo, and no person has set it since."""
        entries = history.read(self.database, [pet_id])
        recognised = any(entry.action == history.RECOGNISED for entry in entries)
        return recognised and not any("species" in entry.fields for entry in entries)

    def merged_into(self, pet_id: str) -> list[Pet]:
        """The records that this one holds, each as it was when it was merged."""
        with self.snapshot():
            family = merges.family(self.database, pet_id)
            return [rows.stored_pet(self.database, member) for member in family[1:]]

    def last_merged(self, pet_id: str) -> Pet | None:
        """The record that undoing this pet's latest merge would bring back."""
        with self.snapshot():
            done = merges.into(self.database, pet_id)
            if done and rows.holder(self.database, pet_id) == pet_id:
                return rows.stored_pet(self.database, done[-1].pet_id)
            return None

    def _with(self, query: Select[*tuple[Any, ...]], key: str) -> list[Pet]:
        found = rows.read_pets(self.database, query, key=key) if key else []
        return sorted(found, key=lambda pet: (name_key(pet.name), pet.id))


def _no_gallery(name: str) -> GalleryError:
    return GalleryError(Reason("no_gallery", "there is no gallery at {path}", path=name))


def _open_file(path: Path, create: bool) -> Database:
    try:
        if path.is_dir():
            raise GalleryError(f"{path} is a folder; name a gallery file")
        if create:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with suppress(FileExistsError):  # SQLite gives its side files the same mode
                path.resolve().touch(mode=0o600, exist_ok=False)
        elif not path.exists():
            raise _no_gallery(str(path))
        return SqliteFile(path)
    except OSError as error:
        raise GalleryError(f"cannot open {path}: {error.strerror}; choose another place") from error


def _chosen(
    search: str, species: str | None, status: str | None, public: bool
) -> list[ColumnElement[bool]]:
    conditions = [STANDING]
    if species:
        conditions.append(pets.c.species == species)
    if status:
        conditions.append(pets.c.status == status)
    if search := search.strip():
        found = pets.c.search_key.contains(search_key(search), autoescape=True)
        if public:
            found = pets.c.name_key.contains(name_key(search), autoescape=True)
            found |= pets.c.id.contains(search.upper(), autoescape=True)
            if ref := ref_key(search):
                found |= pets.c.ref_key.contains(ref, autoescape=True)
        if digits := microchip_key(search):
            found |= pets.c.microchip_key.contains(digits, autoescape=True)
        conditions.append(found)
    return conditions


def _photo(row: Iterable[Any]) -> Photo:
    photo_id, pet_id, sha256, source, x0, y0, x1, y1, added, taken, pet_box, species = row
    nose_box = x0, y0, x1, y1
    return Photo(
        photo_id, pet_id, sha256, source, nose_box, added, taken, read_box(pet_box), species
    )
