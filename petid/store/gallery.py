"""The gallery: enrolled dogs with their photos and history, in one SQLite file."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from platformdirs import user_data_path

from petid.errors import GalleryError
from petid.store import history, merges, rows, schema
from petid.store.database import Database
from petid.store.derived import DerivedStore
from petid.store.keys import exact_name, microchip_key, name_key, search_key
from petid.store.records import Dog, Event, NewPhoto, Photo, Record

_SELECT_DOGS = (
    "SELECT id, name, microchip, owner, notes,"
    " (SELECT count(*) FROM photos WHERE dog_id = dogs.id), enrolled FROM dogs"
)
_SELECT_PHOTOS = "SELECT id, dog_id, sha256, source, x0, y0, x1, y1, added FROM photos"


def default_gallery_path() -> Path:
    """`PETID_GALLERY`, or else a file in the user's data folder."""
    chosen = os.environ.get("PETID_GALLERY")
    if chosen:
        return Path(chosen).expanduser()
    return user_data_path("petid", appauthor=False) / "gallery.db"


class Gallery:
    """Safe to share among threads, and to open in several processes at once.

    Each method is one transaction, or part of the one that the calling thread has open.
    """

    def __init__(self, path: str | os.PathLike[str] | None = None, *, create: bool = False) -> None:
        self.path = (default_gallery_path() if path is None else Path(path).expanduser()).absolute()
        self.database = Database(self.path)
        self.derived = DerivedStore(self.database)
        try:
            self._open(create)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()

    def transaction(self) -> AbstractContextManager[None]:
        """Make the block's changes all or nothing. Other writers wait; readers do not."""
        return self.database.transaction()

    def snapshot(self) -> AbstractContextManager[object]:
        """Make the block's reads agree with each other. It may not change anything."""
        return self.database.snapshot()

    def dogs(self, search: str = "", offset: int = 0, limit: int | None = None) -> list[Dog]:
        """A page of dogs by name; `search` is looked for, in any case, in the ID and all fields."""
        page = -1 if limit is None else int(limit), int(offset)
        if not search:
            choice, values = "ORDER BY name_key, id", []
        else:  # the + has SQLite scan the table, which is quicker than hopping in from the index
            choice, values = (
                "WHERE instr(search_key, ?) ORDER BY +name_key, id",
                [search_key(search)],
            )
        return self._dogs(
            f"rowid IN (SELECT rowid FROM dogs {choice} LIMIT ? OFFSET ?)", *values, *page
        )

    def count(self, search: str = "") -> int:
        if not search:
            return self._number("SELECT count(*) FROM dogs")
        sql = "SELECT count(*) FROM dogs WHERE instr(search_key, ?)"
        return self._number(sql, search_key(search))

    def photo_count(self) -> int:
        return self._number("SELECT count(*) FROM photos")

    def dog(self, dog_id: str) -> Dog:
        for dog in self._dogs("id = ?", dog_id):
            return dog
        for (kept_id,) in self.database.rows("SELECT kept_id FROM merges WHERE dog_id = ?", dog_id):
            raise GalleryError(f"{dog_id} was merged into {kept_id}; use that ID")
        raise GalleryError(
            f"there is no dog {dog_id!r}; `petid gallery list` shows who is enrolled"
        )

    def named(self, name: str) -> list[Dog]:
        """The dogs with this name. Case counts: folders `max` and `Max` may hold two dogs."""
        alike = self.named_in_any_case(name)
        return [dog for dog in alike if exact_name(dog.name) == exact_name(name)]

    def named_in_any_case(self, name: str) -> list[Dog]:
        return self._dogs("name_key = ?", name_key(name))

    def former_names(self, dog_id: str) -> list[str]:
        """The names under which this dog, and the records merged into it, were enrolled."""
        return [event.detail for event in self.history(dog_id) if event.action == "enrolled"]

    def with_microchip(self, number: str) -> list[Dog]:
        """The dogs with this number, however it is spaced or punctuated."""
        key = microchip_key(number)
        return self._dogs("microchip_key = ?", key) if key else []

    def find(self, name_or_id: str) -> Dog:
        """The one dog meant by an ID or a name; case counts only where it tells dogs apart."""
        with self.snapshot():
            dog_id = name_or_id.strip().upper()
            if rows.is_taken(self.database, dog_id):
                return self.dog(dog_id)
            found = self.named(name_or_id) or self.named_in_any_case(name_or_id)
            if len(found) > 1:
                choices = ", ".join(dog.id for dog in found)
                raise GalleryError(
                    f"{len(found)} dogs are named {name_or_id!r}; give one of their IDs: {choices}"
                )
            return found[0] if found else self.dog(name_or_id)

    def photos(self, dog_id: str) -> list[Photo]:
        with self.snapshot():
            return self._photos("dog_id = ?", self.dog(dog_id).id)

    def photo(self, photo_id: int) -> Photo:
        return _photo(rows.photo_row(self.database, f"{_SELECT_PHOTOS} WHERE id = ?", photo_id))

    def has_photo(self, photo_id: int) -> bool:
        return bool(self._photos("id = ?", photo_id))

    def with_digest(self, sha256: str) -> list[Photo]:
        return self._photos("sha256 = ?", sha256)

    def picture(self, photo_id: int) -> bytes:
        """The whole photo, or the crop if that is all there ever was."""
        sql = "SELECT coalesce(picture, crop) FROM images WHERE photo_id = ?"
        return rows.photo_row(self.database, sql, photo_id)[0]

    def crop(self, photo_id: int) -> bytes:
        sql = "SELECT crop FROM images WHERE photo_id = ?"
        return rows.photo_row(self.database, sql, photo_id)[0]

    def history(self, dog_id: str) -> list[Event]:
        """Oldest first, including the history of records merged into this one."""
        with self.snapshot():
            return history.read(self.database, merges.family(self.database, self.dog(dog_id).id))

    def add_dog(self, record: Record, photos: Sequence[NewPhoto]) -> Dog:
        with self.transaction():
            dog_id = rows.new_dog_id(self.database)
            rows.insert_dog(self.database, dog_id, record, history.now())
            history.log(self.database, dog_id, "enrolled", record.name)
            self.add_photos(dog_id, photos)
            return self.dog(dog_id)

    def add_photos(self, dog_id: str, photos: Sequence[NewPhoto]) -> int:
        """Add the photos that the dog does not have yet, and say how many those were."""
        with self.transaction():
            digests = {photo.sha256 for photo in self.photos(dog_id)}
            before = len(digests)
            for photo in photos:
                if photo.sha256 not in digests:
                    digests.add(photo.sha256)
                    rows.insert_photo(
                        self.database, photo, dog_id=dog_id, origin=dog_id, added=history.now()
                    )
                    history.log(self.database, dog_id, "photo added", photo.source)
            return len(digests) - before

    def edit(
        self,
        dog_id: str,
        *,
        name: str | None = None,
        microchip: str | None = None,
        owner: str | None = None,
        notes: str | None = None,
    ) -> Dog:
        """Change the fields that are given; an empty string clears one."""
        given = {"name": name, "microchip": microchip, "owner": owner, "notes": notes}
        with self.transaction():
            old = self.dog(dog_id).record
            new = replace(old, **{field: text for field, text in given.items() if text is not None})
            if new != old:
                rows.update_dog(self.database, dog_id, new)
                history.log(self.database, dog_id, "edited", history.describe_edit(old, new))
            return self.dog(dog_id)

    def remove_photo(self, photo_id: int) -> None:
        """Erase a photo. Its file name stays in the history."""
        with self.transaction():
            sql = "SELECT origin, source FROM photos WHERE id = ?"
            origin, source = rows.photo_row(self.database, sql, photo_id)
            self.database.run("DELETE FROM photos WHERE id = ?", int(photo_id))
            history.log(self.database, origin, "photo removed", source)
            rows.count_rewrite(self.database)
            self.database.erase_on_commit()

    def remove(self, dog_id: str) -> None:
        """Erase a dog with its photos, its history and the records merged into it."""
        with self.transaction():
            for member in merges.family(self.database, self.dog(dog_id).id):
                self.database.run("DELETE FROM events WHERE origin = ?", member)
                self.database.run("DELETE FROM merges WHERE dog_id = ?", member)
            self.database.run("DELETE FROM photos WHERE dog_id = ?", dog_id)
            self.database.run("DELETE FROM dogs WHERE id = ?", dog_id)
            rows.count_rewrite(self.database)
            self.database.erase_on_commit("dogs", "events", "merges")

    def merge(self, keep_id: str, other_id: str) -> Dog:
        """Move the other record's photos, history and fields into the one to keep."""
        if keep_id == other_id:
            raise GalleryError(f"{keep_id} cannot be merged with itself; choose two records")
        with self.transaction():
            merges.apply(self.database, self.dog(keep_id), self.dog(other_id))
            return self.dog(keep_id)

    def can_unmerge(self, dog_id: str) -> bool:
        with self.snapshot():
            enrolled = bool(self._dogs("id = ?", dog_id))
            return enrolled and merges.latest(self.database, dog_id) is not None

    def unmerge(self, dog_id: str) -> Dog:
        """Undo this dog's latest merge, and return the dog that it brings back."""
        with self.transaction():
            keep, merge = self.dog(dog_id), merges.latest(self.database, dog_id)
            if merge is None:
                raise GalleryError(f"no record was merged into {dog_id}; there is nothing to undo")
            merges.undo(self.database, keep, merge)
            return self.dog(merge.dog_id)

    def _open(self, create: bool) -> None:
        try:
            if self.path.is_dir():
                raise GalleryError(f"{self.path} is a folder; name a gallery file")
            if create:
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with suppress(FileExistsError):  # SQLite gives its side files the same mode
                    self.path.resolve().touch(mode=0o600, exist_ok=False)
            elif not self.path.exists() or schema.stored_version(self.database) == 0:
                raise GalleryError(
                    f"there is no gallery at {self.path}; start one with `petid enroll NAME PHOTO`"
                )
        except OSError as error:
            raise GalleryError(
                f"cannot open {self.path}: {error.strerror}; choose another place"
            ) from error
        schema.upgrade(self.database)

    def _dogs(self, condition: str, *values: object) -> list[Dog]:
        sql = f"{_SELECT_DOGS} WHERE {condition} ORDER BY +name_key, id"
        return [Dog(*row) for row in self.database.rows(sql, *values)]

    def _photos(self, condition: str, value: str | int) -> list[Photo]:
        sql = f"{_SELECT_PHOTOS} WHERE {condition} ORDER BY id"
        return [_photo(row) for row in self.database.rows(sql, value)]

    def _number(self, sql: str, *values: object) -> int:
        return self.database.rows(sql, *values)[0][0]


def _photo(row: tuple[Any, ...]) -> Photo:
    photo_id, dog_id, sha256, source, x0, y0, x1, y1, added = row
    return Photo(photo_id, dog_id, sha256, source, (x0, y0, x1, y1), added)
