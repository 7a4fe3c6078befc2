"""Fold one record into another, and take it out again."""

import json
from dataclasses import astuple, dataclass, replace

from petid.store import history, rows
from petid.store.database import Database
from petid.store.records import Dog, Record


@dataclass(frozen=True)
class Merge:
    """The record that was folded into `kept_id`, and the text it added to that dog's fields."""

    kept_id: str
    dog_id: str
    name: str
    microchip: str
    owner: str
    notes: str
    enrolled: str
    gave_microchip: str
    gave_owner: str
    gave_notes: str

    @property
    def record(self) -> Record:
        return Record(self.name, self.microchip, self.owner, self.notes)


_COLUMNS = ", ".join(Merge.__annotations__)


def family(database: Database, dog_id: str) -> list[str]:
    """This ID and those of all records merged into it, directly or through others."""
    found = database.rows(
        "WITH RECURSIVE family(id) AS (VALUES (?) UNION"
        " SELECT dog_id FROM merges JOIN family ON kept_id = family.id) SELECT id FROM family",
        dog_id,
    )
    return [member for (member,) in found]


def latest(database: Database, kept_id: str) -> Merge | None:
    sql = f"SELECT {_COLUMNS} FROM merges WHERE kept_id = ? ORDER BY id DESC LIMIT 1"
    return next((Merge(*row) for row in database.rows(sql, kept_id)), None)


def every(database: Database) -> list[Merge]:
    """All merges that can still be undone, oldest first."""
    return [Merge(*row) for row in database.rows(f"SELECT {_COLUMNS} FROM merges ORDER BY id")]


def insert(database: Database, merge: Merge) -> None:
    values = astuple(merge)
    database.run(
        f"INSERT INTO merges ({_COLUMNS}) VALUES ({', '.join('?' * len(values))})", *values
    )


def apply(database: Database, keep: Dog, other: Dog) -> None:
    """Empty fields of `keep` are filled from `other`; whatever else differs goes into its notes."""
    microchip = "" if keep.microchip else other.microchip
    owner = "" if keep.owner else other.owner
    filled = Record(keep.name, keep.microchip + microchip, keep.owner + owner, keep.notes)
    left_over = "; ".join(
        f"{field}: {value}"
        for field, value in vars(other.record).items()
        if value not in ("", getattr(filled, field))
    )
    notes = f"Merged from {other.id}, {left_over}" if left_over else ""
    if notes and keep.notes:
        notes = "\n" + notes
    snapshot = other.id, other.name, other.microchip, other.owner, other.notes, other.enrolled
    insert(database, Merge(keep.id, *snapshot, microchip, owner, notes))
    rows.update_dog(database, keep.id, replace(filled, notes=keep.notes + notes))
    database.run("UPDATE photos SET dog_id = ? WHERE dog_id = ?", keep.id, other.id)
    database.run("DELETE FROM dogs WHERE id = ?", other.id)
    # IDs only: should the two part again and one be removed, the other must not keep its details.
    history.log(database, keep.id, "merged", f"took in {other.id}")
    history.log(database, other.id, "merged", f"{other.id} went into {keep.id}")
    rows.count_rewrite(database)


def undo(database: Database, keep: Dog, merge: Merge) -> None:
    """Take back what the merge gave; text edited and photos added since then stay with `keep`."""
    given = merge.gave_notes if merge.gave_notes in keep.notes else merge.gave_notes.lstrip("\n")
    remaining = Record(
        keep.name,
        "" if keep.microchip == merge.gave_microchip else keep.microchip,
        "" if keep.owner == merge.gave_owner else keep.owner,
        "".join(keep.notes.rsplit(given, 1)) if given else keep.notes,
    )
    rows.update_dog(database, keep.id, remaining)
    database.run("DELETE FROM merges WHERE dog_id = ?", merge.dog_id)
    rows.insert_dog(database, merge.dog_id, merge.record, merge.enrolled)
    database.run(
        "UPDATE photos SET dog_id = ?"
        " WHERE dog_id = ? AND origin IN (SELECT value FROM json_each(?))",
        *(merge.dog_id, keep.id, json.dumps(family(database, merge.dog_id))),
    )
    history.log(database, keep.id, "unmerged", f"gave back {merge.dog_id}")
    history.log(database, merge.dog_id, "unmerged", f"{merge.dog_id} came out of {keep.id}")
    rows.count_rewrite(database)
