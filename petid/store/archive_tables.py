"""The CSV tables of an archive: their columns, their text, and whether they agree."""

import csv
import io
from collections.abc import Callable, Iterable
from dataclasses import astuple, dataclass, fields
from datetime import datetime
from typing import Any

from petid.datasets.tables import table_text
from petid.store.merges import Merge
from petid.store.records import Record
from petid.store.rows import DOG_ID

_MAX_NUMBER = 10**12


@dataclass(frozen=True)
class DogRow:
    dog_id: str
    name: str
    microchip: str
    owner: str
    notes: str
    enrolled: str

    @property
    def record(self) -> Record:
        return Record(self.name, self.microchip, self.owner, self.notes)


@dataclass(frozen=True)
class PhotoRow:
    """`crop` and `picture` name entries of the zip; `picture` may be empty."""

    photo_id: int
    dog_id: str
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


@dataclass(frozen=True)
class EventRow:
    origin: str
    when: str
    action: str
    detail: str


@dataclass(frozen=True)
class Tables:
    """Everything in a gallery but the images and what is derived from them."""

    dogs: list[DogRow]
    photos: list[PhotoRow]
    history: list[EventRow]
    merges: list[Merge]

    def holders(self) -> dict[str, str]:
        """For each record's ID, merged away or not, the dog that holds it now."""
        holders = {dog.dog_id: dog.dog_id for dog in self.dogs}
        for merge in reversed(self.merges):
            if merge.kept_id in holders:
                holders[merge.dog_id] = holders[merge.kept_id]
        return holders


_ROW_TYPES = {"dogs": DogRow, "photos": PhotoRow, "history": EventRow, "merges": Merge}


def encode(tables: Tables) -> dict[str, bytes]:
    """Each table's file, with the byte-order mark by which Excel knows UTF-8."""
    return {
        f"{name}.csv": table_text(
            [column.name for column in fields(row_type)], map(astuple, getattr(tables, name))
        ).encode("utf-8-sig")
        for name, row_type in _ROW_TYPES.items()
    }


def decode(read: Callable[[str], bytes]) -> Tables:
    """The tables, given a way to read their files. A ValueError says what is wrong with them."""
    tables = Tables(
        **{name: _parse(f"{name}.csv", read, row_type) for name, row_type in _ROW_TYPES.items()}
    )
    _check(tables)
    return tables


def _parse(name: str, read: Callable[[str], bytes], row_type: type) -> list[Any]:
    # Not read_table: its guesses and limits suit hand-made tables, and a backup must always load.
    data, columns = read(name), fields(row_type)
    csv.field_size_limit(max(csv.field_size_limit(), len(data)))
    rows = []
    try:
        lines = csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""), strict=True)
        header = next(lines, [])
        if header == [column.name for column in columns]:
            for cells in filter(None, lines):
                pairs = zip(columns, cells, strict=True)
                rows.append(row_type(*(_value(column.type, cell) for column, cell in pairs)))
            return rows
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{name} is unreadable at or after row {len(rows) + 2}") from error
    raise ValueError(f"{name} has other columns than petid writes")


def _value(kind: object, cell: str) -> int | str:
    if kind is int:
        if abs(int(cell)) > _MAX_NUMBER:
            raise ValueError(cell)
        return int(cell)
    # An apostrophe is a guard against formulas exactly where the writer would have added one.
    guarded = cell[:1] == "'" and table_text([cell[1:]], []) == table_text([cell], [], exact=True)
    return cell[1:] if guarded else cell


def _check(tables: Tables) -> None:
    records: list[DogRow | Merge] = [*tables.dogs, *tables.merges]
    holders = tables.holders()
    _refuse_repeats(record.dog_id for record in records)
    _refuse_repeats(name for row in tables.photos for name in (row.crop, row.picture) if name)
    for record in records:
        if not (DOG_ID.fullmatch(record.dog_id) and record.name.strip()):
            raise ValueError(f"the record {record.dog_id!r} lacks a valid ID or a name")
        if record.dog_id not in holders:
            raise ValueError(f"{record.dog_id} was merged into a dog that is not listed")
        datetime.fromisoformat(record.enrolled)
    for photo in tables.photos:
        if holders.get(photo.origin) != photo.dog_id:
            raise ValueError(f"photo {photo.photo_id} belongs to a dog that is not listed")
        datetime.fromisoformat(photo.added)
    for event in tables.history:
        if event.origin not in holders:
            raise ValueError(f"the history tells of {event.origin!r}, who is not listed")
        datetime.fromisoformat(event.when)


def _refuse_repeats(names: Iterable[str]) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise ValueError(f"{name!r} is listed twice")
        seen.add(name)
