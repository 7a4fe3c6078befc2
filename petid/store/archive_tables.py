"""The CSV tables of an archive: their columns, their text, and whether they agree."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, fields
from datetime import datetime
from typing import Any

from petid.datasets.identifiers import PET_ID
from petid.datasets.tables import table_text
from petid.store import version_1
from petid.store.dismissals import Pair
from petid.store.history import Entry
from petid.store.merges import Merge
from petid.store.records import (
    FIELDS,
    NO_NOSE_BOX,
    SPECIES,
    STATUSES,
    Values,
    details_in,
    flat,
    read_box,
)

type Cells = dict[str, str]

_MAX_NUMBER = 10**12
_RECORD = ("name", "microchip", "owner", "notes", "enrolled")
_MORE = ("ref", "status", "status_date", "status_place", "details")
_GAVE = ("microchip", "owner", "notes")
_PHOTO = ("photo_id", "dog_id", "origin", "sha256", "source", "x0", "y0", "x1", "y1", "added")

# The columns of version 1, and those that each later version put after them.
_COLUMNS: dict[str, tuple[tuple[str, ...], ...]] = {
    "dogs": (("dog_id", *_RECORD), _MORE),
    "cats": ((), ("cat_id", *_RECORD, *_MORE)),
    "photos": ((*_PHOTO, "crop", "picture"), ("taken",), ("pet_box",)),
    "history": (
        ("origin", "when", "action", "detail"),
        ("actor", "uid", "fields", "old", "new", "subject"),
    ),
    "merges": (
        ("kept_id", "dog_id", *_RECORD, *(f"gave_{key}" for key in _GAVE)),
        (*_MORE, "species", "cat_id", "gave_more"),
    ),
    "erased": ((), ("id_digest", "when")),
    "dismissed": ((), ("first_id", "second_id", "kind", "subject", "when", "actor")),
}


@dataclass(frozen=True)
class RecordRow:
    id: str
    values: Values
    enrolled: str


@dataclass(frozen=True)
class PhotoRow:
    """`crop` and `picture` name entries of the zip; one of them may be empty."""

    photo_id: int
    origin: str
    sha256: str
    source: str
    x0: int
    y0: int
    x1: int
    y1: int
    added: str
    crop: str
    picture: str
    taken: str
    pet_box: str


@dataclass(frozen=True)
class Tables:
    """Everything in a gallery but the images and what is derived from them."""

    records: list[RecordRow]  # those merged away too
    photos: list[PhotoRow]
    history: list[Entry]
    merges: list[Merge]
    erased: dict[str, str]
    dismissed: dict[Pair, tuple[str, str]]

    def holders(self) -> dict[str, str]:
        """For each record's ID, merged away or not, the pet that holds it now."""
        kept = {merge.pet_id: merge.kept_id for merge in self.merges}
        holders = {}
        for record in self.records:
            chain = [record.id]
            while chain[-1] in kept:
                if kept[chain[-1]] in chain:
                    raise ValueError(f"{record.id} was merged into itself")
                chain.append(kept[chain[-1]])
            holders[record.id] = chain[-1]
        return holders


def encode(tables: Tables) -> dict[str, bytes]:
    """Each table's file, with the byte-order mark by which Excel knows UTF-8."""
    holders, records = tables.holders(), {row.id: _record_cells(row) for row in tables.records}
    standing = [cells for pet_id, cells in records.items() if holders[pet_id] == pet_id]
    contents: dict[str, Iterable[dict[str, Any]]] = {
        **{f"{kind}s": [row for row in standing if row["species"] == kind] for kind in SPECIES},
        "photos": (
            asdict(row) | {"dog_id": records[holders[row.origin]].get("dog_id")}
            for row in tables.photos
        ),
        "history": (
            vars(entry) | vars(entry.event) | {"fields": _json(entry.fields)}
            for entry in tables.history
        ),
        "merges": (records[merge.pet_id] | _merge_cells(merge) for merge in tables.merges),
        "erased": ({"id_digest": key, "when": when} for key, when in tables.erased.items()),
        "dismissed": (
            vars(pair) | {"when": when, "actor": actor}
            for pair, (when, actor) in tables.dismissed.items()
        ),
    }
    files = {}
    for name, rows in contents.items():
        columns = [column for part in _COLUMNS[name] for column in part]
        text = table_text(columns, ([row.get(column) for column in columns] for row in rows))
        files[f"{name}.csv"] = text.encode("utf-8-sig")
    return files


def decode(read: Callable[[str], bytes], version: int) -> Tables:
    """The tables, given a way to read their files. A ValueError says what is wrong with them."""

    def table[T](name: str, convert: Callable[[Cells], T]) -> list[T]:
        columns = [column for part in _COLUMNS[name][:version] for column in part]
        return _parse(f"{name}.csv", read(f"{name}.csv"), columns, convert) if columns else []

    if version == 1:
        history = version_1.entries(table("history", lambda cells: list(cells.values())))
    else:
        history = table("history", _entry)
    tables = Tables(
        records=[row for name in ("dogs", "cats", "merges") for row in table(name, _record)],
        photos=table("photos", _photo),
        history=history,
        merges=table("merges", _merge),
        erased=dict(table("erased", lambda cells: (cells["id_digest"], cells["when"]))),
        dismissed=dict(table("dismissed", _dismissal)),
    )
    _check(tables)
    return tables


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) if value else ""


def _texts(cell: str | None) -> dict[str, str]:
    found = json.loads(cell or "{}")
    if not (isinstance(found, dict) and all(isinstance(text, str) for text in found.values())):
        raise ValueError(cell)
    return found


def _record_cells(row: RecordRow) -> Cells:
    more = {f"{row.values['species']}_id": row.id, "details": _json(details_in(row.values))}
    return row.values | more | {"enrolled": row.enrolled}


def _record(cells: Cells) -> RecordRow:
    known = {key: cells.get(key, "") for key in FIELDS}
    known["species"] = "cat" if cells.get("cat_id") else "dog"
    known["status"] = known["status"] or STATUSES[0]
    values = flat(known, _texts(cells.get("details")))
    return RecordRow(cells[f"{known['species']}_id"], values, cells["enrolled"])


def _merge_cells(merge: Merge) -> Cells:
    more = {key: text for key, text in merge.gave.items() if key not in _GAVE}
    gave = {f"gave_{key}": merge.gave.get(key, "") for key in _GAVE}
    return gave | {"kept_id": merge.kept_id, "gave_more": _json(more)}


def _merge(cells: Cells) -> Merge:
    gave = version_1.gave(cells) | _texts(cells.get("gave_more"))
    return Merge(cells["kept_id"], cells.get("cat_id") or cells["dog_id"], gave)


def _photo(cells: Cells) -> PhotoRow:
    found: dict[str, Any] = {field.name: cells.get(field.name, "") for field in fields(PhotoRow)}
    for name in (field.name for field in fields(PhotoRow) if field.type is int):
        found[name] = int(found[name])
        if abs(found[name]) > _MAX_NUMBER:
            raise ValueError(name)
    row = PhotoRow(**found)
    has_nose = (row.x0, row.y0, row.x1, row.y1) != NO_NOSE_BOX
    if has_nose != bool(row.crop) or not (row.picture if read_box(row.pet_box) else row.crop):
        raise ValueError(row.photo_id)
    return row


def _entry(cells: Cells) -> Entry:
    changed = tuple(map(str, json.loads(cells["fields"] or "[]")))
    is_edit = bool(cells["old"] or cells["new"])  # whose detail is made from those
    if (is_edit or cells["action"] == "edited") and not changed:
        raise ValueError(cells["uid"])
    same = {
        key: cells[key] for key in ("uid", "origin", "action", "actor", "old", "new", "subject")
    }
    return Entry(**same, time=cells["when"], detail=cells["detail"] * (not is_edit), fields=changed)


def _dismissal(cells: Cells) -> tuple[Pair, tuple[str, str]]:
    return Pair(*(cells[field.name] for field in fields(Pair))), (cells["when"], cells["actor"])


def _parse[T](
    name: str, data: bytes, columns: Sequence[str], convert: Callable[[Cells], T]
) -> list[T]:
    # Not read_table: its guesses and limits suit hand-made tables, and a backup must always load.
    csv.field_size_limit(max(csv.field_size_limit(), len(data)))
    rows: list[T] = []
    try:
        lines = csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""), strict=True)
        if next(lines, []) == columns:
            for cells in filter(None, lines):
                rows.append(convert(dict(zip(columns, map(_text, cells), strict=True))))
            return rows
    except (ValueError, TypeError, KeyError, csv.Error) as error:
        raise ValueError(f"{name} is unreadable at or after row {len(rows) + 2}") from error
    raise ValueError(f"{name} has other columns than petid writes")


def _text(cell: str) -> str:
    # An apostrophe is a guard against formulas exactly where the writer would have added one.
    guarded = cell[:1] == "'" and table_text([cell[1:]], []) == table_text([cell], [], exact=True)
    return cell[1:] if guarded else cell


def _check(tables: Tables) -> None:
    _refuse_repeats(record.id for record in tables.records)
    _refuse_repeats(name for row in tables.photos for name in (row.crop, row.picture) if name)
    holders = tables.holders()
    for record in tables.records:
        if not (PET_ID.fullmatch(record.id) and record.values["name"].strip()):
            raise ValueError(f"the record {record.id!r} lacks a valid ID or a name")
        if record.values["status"] not in STATUSES:
            raise ValueError(f"the record {record.id} has an unknown status")
        if holders[record.id] not in holders:
            raise ValueError(f"{record.id} was merged into a dog that is not listed")
        datetime.fromisoformat(record.enrolled)
    for photo in tables.photos:
        if photo.origin not in holders:
            raise ValueError(f"photo {photo.photo_id} belongs to a dog that is not listed")
        datetime.fromisoformat(photo.added)
    for entry in tables.history:
        if entry.origin not in holders:
            raise ValueError(f"the history tells of {entry.origin!r}, who is not listed")
        datetime.fromisoformat(entry.time)


def _refuse_repeats(names: Iterable[str]) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise ValueError(f"{name!r} is listed twice")
        seen.add(name)
