"""The rows of a dog or a photo, as enrolment, merges and imports all handle them."""

import re
import secrets
from dataclasses import astuple
from typing import Any

from petid.errors import GalleryError
from petid.store.database import Database
from petid.store.keys import microchip_key, name_key, search_key
from petid.store.records import NewPhoto, Record

_ID_ALPHABET = "23456789ABCDEFGHJKMNPQRSTVWXYZ"  # nothing that reads as 0 or 1
DOG_ID = re.compile(f"D-[{_ID_ALPHABET}]{{8}}")


def is_taken(database: Database, dog_id: str) -> bool:
    """Whether a dog has this ID, or would get it back if a merge were undone."""
    sql = "SELECT 1 FROM dogs WHERE id = ? UNION ALL SELECT 1 FROM merges WHERE dog_id = ?"
    return bool(database.rows(sql, dog_id, dog_id))


def new_dog_id(database: Database) -> str:
    while True:
        dog_id = "D-" + "".join(secrets.choice(_ID_ALPHABET) for _ in range(8))
        if not is_taken(database, dog_id):
            return dog_id


def insert_dog(database: Database, dog_id: str, record: Record, enrolled: str) -> None:
    database.run(
        "INSERT INTO dogs (name, microchip, owner, notes, name_key, microchip_key, search_key,"
        " id, enrolled) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *(*_fields_and_keys(dog_id, record), dog_id, enrolled),
    )


def update_dog(database: Database, dog_id: str, record: Record) -> None:
    database.run(
        "UPDATE dogs SET (name, microchip, owner, notes, name_key, microchip_key, search_key)"
        " = (?, ?, ?, ?, ?, ?, ?) WHERE id = ?",
        *(*_fields_and_keys(dog_id, record), dog_id),
    )


def insert_photo(
    database: Database,
    photo: NewPhoto,
    *,
    dog_id: str,
    origin: str,
    added: str,
    wished_id: int = 0,
) -> None:
    """The photo gets `wished_id` if that is above every ID so far, and otherwise the next one."""
    [(last_id,)] = database.rows(
        "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'photos'"
    )
    photo_id, derived = max(wished_id, last_id + 1), photo.derived
    database.run(
        "INSERT INTO photos (id, dog_id, origin, sha256, source, added, x0, y0, x1, y1, signature)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *(photo_id, dog_id, origin, photo.sha256, photo.source, added),
        *(*map(int, photo.box), derived.signature),  # SQLite would store NumPy integers as blobs
    )
    database.run("INSERT INTO images VALUES (?, ?, ?)", photo_id, photo.crop, photo.picture)
    database.run(
        "INSERT INTO descriptions VALUES (?, ?, ?)", photo_id, derived.features, derived.ridges
    )
    database.run("UPDATE revision SET additions = additions + 1")


def count_rewrite(database: Database) -> None:
    """Tell running matchers that what they have loaded is out of date."""
    database.run("UPDATE revision SET rewrites = rewrites + 1")


def photo_row(database: Database, sql: str, photo_id: int) -> tuple[Any, ...]:
    """The one row that `sql` finds for a photo."""
    for row in database.rows(sql, int(photo_id)):
        return row
    raise GalleryError(f"there is no photo {photo_id}; it may have been removed, so look again")


def _fields_and_keys(dog_id: str, record: Record) -> tuple[str, ...]:
    fields = astuple(record)
    keys = name_key(record.name), microchip_key(record.microchip), search_key(dog_id, *fields)
    return *fields, *keys
