"""Add and change records and photos, with their history. The registry checks, then calls these.

Each needs an open transaction, and trusts the IDs that it is given.
"""

from collections.abc import Sequence

from sqlalchemy import bindparam, select

from petid.store import erasure, history, rows
from petid.store.database import Database
from petid.store.records import DEFAULTS, NewPhoto, Pet, Photo, Values
from petid.store.schema import photos

_DIGESTS = select(photos.c.sha256).where(photos.c.pet_id == bindparam("pet"))


def add_pets(database: Database, records: Sequence[Values]) -> list[str]:
    """Gives the new records' IDs."""
    new = dict(zip(rows.new_pet_ids(database, len(records)), records, strict=True))
    rows.insert_pets(database, ((pet_id, values, history.now()) for pet_id, values in new.items()))
    history.insert(
        database, (history.entry(pet_id, "enrolled", new[pet_id]["name"]) for pet_id in new)
    )
    return list(new)


def add_pet(database: Database, values: Values) -> str:
    return add_pets(database, [values])[0]


def add_photos(database: Database, pet_id: str, new: Sequence[NewPhoto]) -> int:
    """Add the photos that the pet does not have yet, and say how many those were."""
    digests = {digest for (digest,) in database.rows(_DIGESTS, pet=pet_id)} if new else set()
    before = len(digests)
    for photo in new:
        if photo.sha256 not in digests:
            digests.add(photo.sha256)
            rows.insert_photo(database, photo, pet_id=pet_id, origin=pet_id, added=history.now())
            subject = history.photo_subject(photo.sha256)
            history.log(database, pet_id, "photo added", photo.source, subject=subject)
    return len(digests) - before


def edit(database: Database, pet: Pet, values: Values) -> None:
    """Set these fields. Empty text clears one, and erases its old values."""
    held = pet.values
    values = {key: text or DEFAULTS.get(key, "") for key, text in values.items()}
    if changes := {key: text for key, text in values.items() if text and text != held.get(key)}:
        rows.update_pet(database, pet, changes)
    for key, text in changes.items():
        history.log(database, pet.id, "edited", fields=(key,), old=held.get(key, ""), new=text)
    for key in (key for key, text in values.items() if not text):
        erasure.forget(database, pet.id, key)


def refile_photo(database: Database, photo: Photo, origin: str) -> None:
    """Put a photo under another record, which may be one that was merged away."""
    pet_id = rows.holder(database, origin) or origin
    database.run(photos.update().where(photos.c.id == photo.id), pet_id=pet_id, origin=origin)
    rows.count_version(database, photo.pet_id)
    rows.count_version(database, pet_id)
    rows.count_rewrite(database)


def move_photo(database: Database, photo: Photo, to_id: str) -> None:
    origin = database.value(select(photos.c.origin).where(photos.c.id == photo.id))
    refile_photo(database, photo, to_id)
    subject = history.photo_subject(photo.sha256)
    history.log(database, origin, "photo moved out", f"{photo.source} to {to_id}", subject=subject)
    detail = f"{photo.source} from {photo.pet_id}"
    history.log(database, to_id, "photo moved in", detail, subject=subject)
