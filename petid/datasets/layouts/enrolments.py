"""The dogs to enrol in bulk, from a folder or a table."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from petid.datasets.layouts.noses import ID, NAME, find_table, label_by_path, read_dog_rows
from petid.datasets.tables import Column, Row

_MICROCHIP = Column(
    ("microchip", "microchip number", "microchip no", "microchip ID", "chip", "chip number"),
    required=False,
)
_OWNER = Column(("owner", "owner name", "owner's name"), required=False)
_NOTES = Column(("notes", "note", "comments", "comment"), required=False)


@dataclass(frozen=True)
class Enrolment:
    """One dog. `key` is what tells it from the others: its ID, else microchip, else name."""

    key: str
    name: str
    photos: tuple[Path, ...]
    microchip: str = ""
    owner: str = ""
    notes: str = ""


def read_enrolments(path: Path) -> list[Enrolment]:
    """Read a table with a row per photo, or a folder in any of the nose layouts."""
    if table := find_table(path):
        return _from_table(table)
    photos = defaultdict(list)
    for photo, dog in label_by_path(path):
        photos[dog].append(photo)
    return [Enrolment(dog, dog, tuple(paths)) for dog, paths in photos.items()]


def _from_table(table: Path) -> list[Enrolment]:
    rows: dict[tuple[str, str], list[Row]] = defaultdict(list)
    photos: dict[tuple[str, str], dict[Path, None]] = defaultdict(dict)
    first_with_photo: dict[Path, Row] = {}
    first_with_chip: dict[str, Row] = {}
    first_with_name: dict[str, Row] = {}
    for row, paths in read_dog_rows(table, (_MICROCHIP, _OWNER, _NOTES)):
        dog = _identity(row)
        if chip := _plain_chip(row.identifier(_MICROCHIP)):
            other = first_with_chip.setdefault(chip, row)
            if _identity(other) != dog:
                raise row.error(
                    f"row {other.number} has the same microchip but not the same id; correct one"
                )
        other = first_with_name.setdefault(_plain_name(row[NAME]), row)
        if row[NAME] and _identity(other) != dog and "name" in (dog[0], _identity(other)[0]):
            raise row.error(
                f"{row[NAME]!r} may or may not be the dog of row {other.number}; "
                "fill in the id or the microchip on both rows"
            )
        for path in paths:
            other = first_with_photo.setdefault(path, row)
            if _identity(other) != dog:
                raise row.error(f"row {other.number} gives {path.name} to another dog; delete one")
            photos[dog][path] = None
        rows[dog].append(row)
    return [_enrolment(rows[dog], tuple(photos[dog])) for dog in rows]


def _identity(row: Row) -> tuple[str, str]:
    """What the row's dog is known by, and the value; rows of one dog agree on both."""
    if row[ID]:
        return "id", row[ID]
    if chip := _plain_chip(row[_MICROCHIP]):
        return "microchip", chip
    return "name", _plain_name(row[NAME])


def _enrolment(rows: Sequence[Row], photos: tuple[Path, ...]) -> Enrolment:
    first = rows[0]
    microchip = _agreed(rows, _MICROCHIP, _plain_chip)
    name = _agreed(rows, NAME, _plain_name) or first[ID]
    return Enrolment(
        key=first[ID] or microchip or name,
        name=name,
        photos=photos,
        microchip=microchip,
        owner=_agreed(rows, _OWNER, _plain_name),
        notes="\n".join(dict.fromkeys(row[_NOTES] for row in rows if row[_NOTES])),
    )


def _agreed(rows: Sequence[Row], column: Column, plain: Callable[[str], str]) -> str:
    """The one value that a dog's rows give; it may be left out on some of them."""
    filled = [row for row in rows if plain(row[column])]
    for row in filled:
        if plain(row[column]) != plain(filled[0][column]):
            raise row.error(
                f"the {column.headings[0]} is {row[column]!r}, but {filled[0][column]!r} for the "
                f"same dog in row {filled[0].number}; correct one, or give each dog its own id"
            )
    return filled[0][column] if filled else ""


def _plain_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def _plain_chip(microchip: str) -> str:
    """The code without its spacing. Placeholders such as "none", "n/a" and "0" identify no dog."""
    return re.sub(r"[\W_]", "", microchip).upper() if re.search(r"[^\D0]", microchip) else ""
