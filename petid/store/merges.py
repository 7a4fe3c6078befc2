"""Fold one record into another, and take it out again. The folded record keeps its row."""

import json
from dataclasses import dataclass, replace

from sqlalchemy import bindparam, select

from petid.datasets.identifiers import ref_key
from petid.store import history, rows
from petid.store.database import Database
from petid.store.records import DEFAULTS, Pet, Values, caption
from petid.store.schema import merges, pets, photos

_ALL = select(*merges.c["kept_id", "pet_id", "gave"]).order_by(merges.c.id)
_INTO = _ALL.where(merges.c.kept_id == bindparam("pet"))
_OF = _ALL.where(merges.c.pet_id == bindparam("pet"))
_STATUS = ("status", "status_date", "status_place")


@dataclass(frozen=True)
class Merge:
    """`pet_id` was folded into `kept_id`, and added this text to its fields."""

    kept_id: str
    pet_id: str
    gave: Values


def every(database: Database) -> list[Merge]:
    """All merges that can still be undone, oldest first."""
    return [Merge(kept, pet, json.loads(gave)) for kept, pet, gave in database.rows(_ALL)]


def into(database: Database, kept_id: str) -> list[Merge]:
    """Oldest first."""
    found = database.rows(_INTO, pet=kept_id)
    return [Merge(kept_id, pet_id, json.loads(gave)) for _, pet_id, gave in found]


def family(database: Database, pet_id: str) -> list[str]:
    """This ID and those of all records merged into it, directly or through others."""
    members = [pet_id]
    for member in members:
        members += [merge.pet_id for merge in into(database, member)]
    return members


def insert(database: Database, merge: Merge) -> None:
    database.run(merges.insert(), **vars(merge) | {"gave": _json(merge.gave)})


def set_gave(database: Database, pet_id: str, gave: Values) -> None:
    database.run(merges.update().where(merges.c.pet_id == pet_id), gave=_json(gave))


def delete(database: Database, pet_id: str) -> None:
    database.run(merges.delete().where(merges.c.pet_id == pet_id))


def regroup(database: Database, pet_id: str) -> None:
    """Bring this record's family, and their photos, in line with the table of merges."""
    while kept_id := database.value(_OF, pet=pet_id):
        pet_id = kept_id
    members = family(database, pet_id)
    database.run(pets.update().where(pets.c.id.in_(members[1:])), holder=pet_id)
    database.run(pets.update().where(pets.c.id == pet_id), holder="")
    database.run(photos.update().where(photos.c.origin.in_(members)), pet_id=pet_id)
    rows.count_version(database, pet_id)
    rows.count_rewrite(database)


def quoted(key: str, text: str) -> str:
    """A field as a merge adds it to the kept record's notes."""
    return f"{caption(key)}: {text}"


def apply(database: Database, keep: Pet, other: Pet) -> None:
    """Empty fields of `keep` are filled from `other`; whatever else differs goes into its notes."""
    ours, theirs = keep.record.values, other.record.values
    closed = {"name", "notes", "species"}
    if any(ours[key] for key in _STATUS):  # one record's date must not go with the other's status
        closed.update(_STATUS)
    gave = {k: text for k, text in theirs.items() if text and not ours.get(k) and k not in closed}
    filled = keep.values | gave
    left_over = [
        quoted(key, text) for key, text in theirs.items() if text not in ("", filled.get(key))
    ]
    if left_over:
        gave["notes"] = "\n" * bool(keep.notes) + f"Merged from {other.id}, {'; '.join(left_over)}"
    insert(database, Merge(keep.id, other.id, gave))
    rows.update_pet(database, keep, gave | {"notes": keep.notes + gave.get("notes", "")})
    regroup(database, keep.id)
    # IDs only: should the two part again and one be removed, the other must not keep its details.
    took, went = f"took in {other.id}", f"{other.id} went into {keep.id}"
    history.log(database, keep.id, "merged", took, fields=tuple(gave), subject=other.id)
    history.log(database, other.id, "merged", went, subject=keep.id)


def undo(database: Database, keep: Pet, merge: Merge) -> None:
    """Take back what the merge gave; text edited and photos added since then stay with `keep`."""

    def without_gift(key: str, text: str) -> str:
        if not (gift := merge.gave.get(key)):
            return text
        if key == "notes":
            return "".join(text.rsplit(gift if gift in text else gift.lstrip("\n"), 1))
        return DEFAULTS.get(key, "") if text == gift else text

    held, other = keep.values, rows.stored_pet(database, merge.pet_id)
    left = {key: without_gift(key, text) for key, text in held.items()}
    if ref_key(keep.ref) in map(ref_key, _refs(database, other.id)):
        left["ref"] = ""
    rows.update_pet(database, keep, left)
    for entry in history.read(database, [keep.id]):
        if entry.old or entry.new:
            old, new = (without_gift(entry.fields[0], text) for text in (entry.old, entry.new))
            if (old, new) != (entry.old, entry.new):
                history.rewrite(database, replace(entry, old=old, new=new))
    delete(database, other.id)
    regroup(database, other.id)
    regroup(database, keep.id)
    changed = tuple(key for key in held if left[key] != held[key])
    gave, came = f"gave back {other.id}", f"{other.id} came out of {keep.id}"
    history.log(database, keep.id, "unmerged", gave, fields=changed, subject=other.id)
    history.log(database, other.id, "unmerged", came, subject=keep.id)


def _refs(database: Database, pet_id: str) -> list[str]:
    return [rows.stored_pet(database, member).ref for member in family(database, pet_id)]


def _json(values: Values) -> str:
    return json.dumps(values, ensure_ascii=False)
