"""The rows of a pet or a photo, as enrolment, merges and imports all handle them."""

import json
import secrets
from collections.abc import Iterable
from typing import Any

from sqlalchemy import ColumnElement, Executable, Row, Select, bindparam, func, select

from petid.datasets.identifiers import ID_ALPHABET, microchip_key, ref_key
from petid.errors import GalleryError
from petid.reasons import Reason
from petid.store.database import Database
from petid.store.keys import name_key, search_key
from petid.store.records import DEFAULTS, FIELDS, Looks, NewPhoto, Pet, Values, box_text, details_in
from petid.store.schema import LOOKS, NOSE, features, images, models, pets, photos, revision

MAX_PHOTO_ID = 2**63 - 1
_random = secrets.SystemRandom()

STANDING = pets.c.holder == ""  # not merged into another record
_THIS_PET = pets.c.id == bindparam("pet")


def select_pets(*conditions: ColumnElement[bool]) -> Select[*tuple[Any, ...]]:
    """A query for `read_pets`."""
    count = select(func.count()).where(photos.c.pet_id == pets.c.id).scalar_subquery()
    named = pets.c["id", "enrolled", "details", "version", *FIELDS]
    return select(*named, count.label("photos")).where(*conditions)


# Statements that run for each row of a table are built once: building costs more than running.
_PET = select_pets(_THIS_PET)
_HOLDER = select(pets.c.holder).where(_THIS_PET)
_TAKEN = select(pets.c.id).where(pets.c.id.in_(bindparam("ids", expanding=True)))
_INSERT_PET, _UPDATE_PET = pets.insert(), pets.update().where(_THIS_PET)
_COUNT_VERSION = _UPDATE_PET.values(version=pets.c.version + 1)
_LAST_PHOTO_ID = select(revision.c.last_photo_id)
_COUNT_ADDITION = revision.update().values(additions=revision.c.additions + 1)
_COUNT_REWRITE = revision.update().values(rewrites=revision.c.rewrites + 1)
_INSERT_PHOTO, _INSERT_IMAGES = photos.insert(), images.insert()
_INSERT_NOSE, _INSERT_LOOKS = (
    features.insert().values(
        trait=trait,
        fingerprint=func.coalesce(
            select(models.c.fingerprint).where(models.c.trait == trait).scalar_subquery(), ""
        ),
    )
    for trait in (NOSE, LOOKS)
)
UPDATE_PHOTO = photos.update().where(photos.c.id == bindparam("photo", type_=photos.c.id.type))


def read_pets(database: Database, query: Executable, /, **values: object) -> list[Pet]:
    found = database.rows(query, **values)
    return [Pet(**row._asdict() | {"details": json.loads(row.details)}) for row in found]


def stored_pet(database: Database, pet_id: str) -> Pet:
    """A record that is known to be there, merged away or not."""
    return read_pets(database, _PET, pet=pet_id)[0]


def holder(database: Database, pet_id: str) -> str | None:
    """The standing record that this ID leads to: its own, or the one it was merged into."""
    found = database.value(_HOLDER, pet=pet_id)
    return None if found is None else found or pet_id


def new_pet_ids(database: Database, count: int) -> list[str]:
    found: set[str] = set()
    while len(found) < count:
        drawn = ["".join(_random.choices(ID_ALPHABET, k=8)) for _ in range(count - len(found))]
        ids = [f"D-{letters}" for letters in drawn]
        found |= set(ids) - {taken for (taken,) in database.rows(_TAKEN, ids=ids)}
    return list(found)


def insert_pets(database: Database, records: Iterable[tuple[str, Values, str]]) -> None:
    """Each has an ID, its values and the time that it was enrolled."""
    new = {"holder": "", "version": 0}
    database.run_each(
        _INSERT_PET,
        [
            _columns(pet, values) | new | {"id": pet, "enrolled": time}
            for pet, values, time in records
        ],
    )


def update_pet(database: Database, pet: Pet, changes: Values) -> None:
    database.run(_UPDATE_PET, pet=pet.id, **_columns(pet.id, pet.values | changes))
    if changes.get("species", pet.species) != pet.species:
        count_rewrite(database)


def insert_photo(
    database: Database,
    photo: NewPhoto,
    *,
    pet_id: str,
    origin: str,
    added: str,
    wished_id: int = 0,
) -> None:
    """The photo gets `wished_id` if that is above every ID so far, and otherwise the next one."""
    photo_id, derived = max(wished_id, database.value(_LAST_PHOTO_ID) + 1), photo.derived
    # SQLite would store NumPy integers as blobs.
    box = dict(zip(("x0", "y0", "x1", "y1"), map(int, photo.box), strict=True))
    database.run(
        _INSERT_PHOTO,
        id=photo_id,
        pet_id=pet_id,
        origin=origin,
        added=added,
        **box,
        sha256=photo.sha256,
        source=photo.source,
        taken=photo.taken,
        signature=derived.signature,
    )
    database.run(_INSERT_IMAGES, photo_id=photo_id, crop=photo.crop, picture=photo.picture)
    if derived.features:
        nose = {"features": derived.features, "ridges": derived.ridges}
        database.run(_INSERT_NOSE, photo_id=photo_id, **nose)
    if derived.looks:
        insert_looks(database, photo_id, derived.looks)
    database.run(_COUNT_ADDITION, last_photo_id=photo_id)
    count_version(database, pet_id)


def insert_looks(database: Database, photo_id: int, looks: Looks) -> None:
    database.run(UPDATE_PHOTO, photo=photo_id, pet_box=box_text(looks.box))
    database.run(_INSERT_LOOKS, photo_id=photo_id, features=looks.features, ridges=b"")


def count_version(database: Database, pet_id: str) -> None:
    """Tell open pages that the record holds other photos or merges than they show."""
    database.run(_COUNT_VERSION, pet=pet_id)


def count_rewrite(database: Database) -> None:
    """Tell running matchers that what they have loaded is out of date."""
    database.run(_COUNT_REWRITE)


def no_photo(photo_id: int) -> GalleryError:
    sentence = "there is no photo {photo_id}; it may have been removed, so look again"
    return GalleryError(Reason("no_photo", sentence, photo_id=photo_id))


def photo_row(database: Database, query: Executable, photo_id: int) -> Row[*tuple[Any, ...]]:
    """The one row that `query` finds for the parameter `photo`."""
    if 0 < int(photo_id) <= MAX_PHOTO_ID:
        for row in database.rows(query, photo=int(photo_id)):
            return row
    raise no_photo(photo_id)


def _columns(pet_id: str, values: Values) -> dict[str, str]:
    fields = {key: values.get(key) or DEFAULTS.get(key, "") for key in FIELDS}
    searched = (text for key, text in values.items() if text and text != DEFAULTS.get(key))
    return fields | {
        "details": json.dumps(details_in(values), ensure_ascii=False),
        "name_key": name_key(fields["name"]),
        "microchip_key": microchip_key(fields["microchip"]),
        "ref_key": ref_key(fields["ref"]),
        "search_key": search_key(pet_id, *searched),
    }
