"""The pets to enrol in bulk, from a folder or a table."""

import os
import re
import string
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from petid.datasets.identifiers import (
    PET_ID,
    date_order,
    is_placeholder,
    iso_date,
    microchip_key,
    plain_text,
    ref_key,
)
from petid.datasets.layouts.noses import PHOTO, find_table, label_by_path
from petid.datasets.tables import Column, PhotoResolver, Row, plain_heading, read_table
from petid.errors import TableError
from petid.media.find import MEDIA_SUFFIXES, photos_in
from petid.reasons import Reason


def _column(*headings: str, bare: Sequence[str] = (), many: bool = False) -> Column:
    """The headings may have a word for the animal in front; the bare ones stand alone."""
    owners = ("", "animal ", "pet ", "dog ", "cat ", "pet's ", "dog's ")
    named = (owner + heading for owner, heading in product(owners, headings))
    return Column((*named, *bare), required=False, many=many)


def _numbered(*words: str) -> list[str]:
    return [word + end for word in words for end in ("", " ID", " number", " no", " nr", " code")]


_NAME = _column("name", bare=("dog", "pet", "cat"))
_REF = _column(*_numbered("ref", "reference"))
_ID = _column(
    "id", "ID number", bare=[*_numbered("animal")[1:], *_numbered("pet")[2:], *_numbered("dog")[2:]]
)
_POLICY = _column(bare=_numbered("policy")[1:])
_MICROCHIP = _column(*_numbered("microchip", "chip", "transponder"))
_OWNER = _column("owner", "owner name", "owner's name")
_NOTES = _column("notes", "note", "comments", "comment")
_SPECIES = _column("species", bare=("animal type", "pet type"))
_STATUS, _DATE, _PLACE = _column("status"), _column("status date"), _column("status place")
_PHOTOS = _column(*PHOTO.headings, "picture", "photo file", "image file", many=True)
PET_COLUMNS = (_REF, _POLICY, _ID, _MICROCHIP, _NAME)  # that tell which pet, the surest first
_FIELD_OF = {
    **{_NAME: "name", _REF: "ref", _ID: "ref", _POLICY: "ref", _MICROCHIP: "microchip"},
    **{_OWNER: "owner", _NOTES: "notes", _SPECIES: "species", _PHOTOS: "photo"},
    **{_STATUS: "status", _DATE: "status_date", _PLACE: "status_place"},
}
_KNOWN = {plain_heading(heading) for column in _FIELD_OF for heading in column.headings}
_DETAIL_MARK = " (detail)"
_KINDS = {"dog": "dog dogs canine puppy k9 d", "cat": "cat cats feline kitten c"}
_SPECIES_OF = {word: kind for kind, words in _KINDS.items() for word in words.split()}
_STATUSES = ("registered", "lost", "found", "reunited")
_FOOTER = re.compile(
    r"(grand |sub)?totals?\b|(generated|printed|exported|source|notes?)(:| on | by | at | from )"
    r"|page \d|end of |\(?\d+ (rows|records|animals|dogs)\b|[#*] |[`=_-]{3,}$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Enrolment:
    """One pet. `fields` has only what was given, which may not include a name."""

    fields: dict[str, str]
    photos: tuple[Path, ...] = ()
    details: dict[str, str] = field(default_factory=dict)
    row: int = 0  # its first, in a table
    pet_id: str = ""  # in a list that petid wrote

    @property
    def name(self) -> str:
        return self.fields.get("name") or self.fields.get("ref") or "Unknown"


@dataclass(frozen=True)
class Enrolments:
    pets: list[Enrolment]
    columns: dict[str, str] = field(default_factory=dict)  # a field, "photo" or "detail" by heading
    notices: tuple[Reason, ...] = ()


def read_enrolments(path: Path) -> Enrolments:
    """Read a table with a row for each pet or photo, or a folder in any of the nose layouts."""
    if table := find_table(path):
        return _from_table(table)
    photos = defaultdict(list)
    for photo, dog in label_by_path(path, videos=True):
        photos[dog, photo if is_placeholder(dog) else None].append(photo)
    return Enrolments([Enrolment({"name": key[0]}, tuple(paths)) for key, paths in photos.items()])


def detail_heading(heading: str, taken: Sequence[str]) -> str:
    """A detail's heading as petid writes it, marked if it could be taken for a field's."""
    plain = plain_heading(heading)
    is_field = plain.rstrip(string.digits) in _KNOWN or plain in map(plain_heading, taken)
    return heading + _DETAIL_MARK * is_field


def _from_table(table: Path) -> Enrolments:
    rows = read_table(table, tuple(_FIELD_OF), one_of=(_NAME, _REF, _ID, _POLICY, _MICROCHIP))
    while rows and _FOOTER.match(rows[-1].first_text):
        rows.pop()
    if not rows:
        raise TableError(f"{table} has no rows under its header; add some")
    layout = _Layout(rows, PhotoResolver(table.parent, table.parent / "images"))
    pets = _grouped([(row, layout.read(row)) for row in rows])
    return Enrolments(list(map(_joined, pets)), layout.columns, tuple(layout.notices.values()))


class _Layout:
    """What each of a table's columns holds."""

    def __init__(self, rows: Sequence[Row], resolver: PhotoResolver) -> None:
        self._resolver, self._headings = resolver, rows[0].headings
        self.notices: dict[Column, Reason] = {}
        self._date_order = date_order(row[_DATE] for row in rows)
        self._is_own_list = "enrolled" in rows[0].others and bool(PET_ID.fullmatch(rows[0][_ID]))
        # One policy may cover several pets, so it is the ref only where nothing else can be.
        refs = (_REF,) if self._is_own_list else (_REF, _ID, _POLICY)
        self._ref = next((column for column in refs if column in self._headings), _REF)
        self._spare = [column for column in refs if column != self._ref]
        self._photo_headings = [
            heading
            for heading in rows[0].others
            if (cells := [row.others[heading].lower() for row in rows if row.others[heading]])
            and all(cell.endswith(MEDIA_SUFFIXES) and "://" not in cell for cell in cells)
        ]
        self.columns = {
            **{
                heading: "detail" if column in self._spare else _FIELD_OF[column]
                for column, headings in self._headings.items()
                for heading in headings
            },
            **dict.fromkeys(rows[0].others, "detail"),
            **dict.fromkeys(self._photo_headings, "photo"),
        }

    def read(self, row: Row) -> Enrolment:
        ref, chip = row.identifier(self._ref), row.identifier(_MICROCHIP)
        fields = {
            "name": row[_NAME] if ref else row.identifier(_NAME),
            "ref": ref if ref_key(ref) else "",
            "microchip": chip if microchip_key(chip) else "",
            "owner": row[_OWNER],
            "notes": row[_NOTES],
            "species": _SPECIES_OF.get(plain_heading(row[_SPECIES]), row[_SPECIES]),
            "status": status if (status := plain_heading(row[_STATUS])) in _STATUSES else "",
            "status_date": iso_date(row[_DATE], self._date_order),
            "status_place": row[_PLACE],
        }
        if not (fields["name"] or fields["ref"]):
            fields["name"] = ref  # no ref, but "None" may be all that a dog is called
        if not (fields["name"] or fields["ref"] or fields["microchip"]):
            raise row.error("no pet is named; fill in its name, its ID or its microchip")
        # A status such as Adopted, or a date such as 01/02/2024, is kept as it is written.
        unread = [column for column in (_STATUS, _DATE) if not fields[_FIELD_OF[column]]]
        for column in (each for each in unread if row[each] and each not in self.notices):
            sentence = "column {heading!r}: values such as {text!r} (row {row}) are kept as details"
            where = {"heading": self._headings[column][0], "text": row[column], "row": row.number}
            self.notices[column] = Reason("kept_as_detail", sentence, **where)
        details = {self._headings[c][0]: row[c] for c in (*self._spare, *unread) if row[c]}
        details |= {heading: text for heading, text in row.others.items() if text}
        names = [*row.all(_PHOTOS), *(details.pop(each, "") for each in self._photo_headings)]
        if self._is_own_list:
            details.pop("enrolled", None)
            details = {head.removesuffix(_DETAIL_MARK): text for head, text in details.items()}
            names = [name for name in names if not name.isdigit()]
        return Enrolment(
            {key: text for key, text in fields.items() if text},
            tuple(photo for name in names if name for photo in self._photos(row, name)),
            details,
            row.number,
            row[_ID] if self._is_own_list else "",
        )

    def _photos(self, row: Row, name: str) -> list[Path]:
        """Some may not exist."""
        path = self._resolver.resolve(name)
        if not os.path.exists(path):  # noqa: PTH110 (a cell may be too long to be a path)
            several = [self._resolver.resolve(part.strip()) for part in re.split("[;,|\n]", name)]
            return several if all(map(os.path.isfile, several)) else [path]
        if not (photos := photos_in(path, videos=True) if path.is_dir() else [path]):
            raise row.error(f"the folder {name!r} holds no photos; add some or delete the row")
        return photos


type _Line = tuple[Row, Enrolment]


def _identity(entry: Enrolment) -> tuple[str, str]:
    """What the row's pet is known by, and the value; rows of one pet agree on both."""
    if key := entry.pet_id or ref_key(entry.fields.get("ref", "")):
        return "id", key
    if key := microchip_key(entry.fields.get("microchip", "")):
        return "microchip", key
    return (
        ("row", str(entry.row)) if is_placeholder(entry.name) else ("name", plain_text(entry.name))
    )


def _grouped(lines: Sequence[_Line]) -> list[list[_Line]]:
    """Each pet's rows. Refuses rows that may or may not be of one pet."""
    pets: dict[tuple[str, str], list[_Line]] = defaultdict(list)
    first: dict[object, tuple[int, tuple[str, str]]] = {}
    for row, entry in lines:
        pet = _identity(entry)
        if chip := microchip_key(entry.fields.get("microchip", "")):
            number, other = first.setdefault(("microchip", chip), (row.number, pet))
            if other != pet:
                raise row.error(
                    f"row {number} has the same microchip but not the same id; correct one"
                )
        if not is_placeholder(name := entry.fields.get("name", "")):
            number, other = first.setdefault(("name", plain_text(name)), (row.number, pet))
            if other != pet and "name" in (pet[0], other[0]):
                raise row.error(
                    f"{name!r} may or may not be the pet of row {number}; "
                    "fill in the id or the microchip on both rows"
                )
        for path in entry.photos:
            number, other = first.setdefault(path, (row.number, pet))
            if other != pet:
                raise row.error(f"row {number} gives {path.name} to another pet; delete one")
        pets[pet].append((row, entry))
    return list(pets.values())


def _joined(lines: Sequence[_Line]) -> Enrolment:
    entries = [entry for _, entry in lines]

    def together(texts: list[str | None], separator: str) -> str:
        return separator.join(dict.fromkeys(filter(None, texts)))

    fields = {
        key: together([entry.fields.get(key) for entry in entries], "\n")
        if key == "notes"
        else _agreed(lines, key, microchip_key if key == "microchip" else plain_text)
        for key in dict.fromkeys(key for entry in entries for key in entry.fields)
    }
    details = {
        heading: together([entry.details.get(heading) for entry in entries], "; ")
        for heading in dict.fromkeys(heading for entry in entries for heading in entry.details)
    }
    photos = tuple(dict.fromkeys(photo for entry in entries for photo in entry.photos))
    return Enrolment(fields, photos, details, entries[0].row, entries[0].pet_id)


def _agreed(lines: Sequence[_Line], key: str, plain: Callable[[str], str]) -> str:
    """The one value that a pet's rows give; it may be left out on some of them."""
    given = [(row, entry.fields[key]) for row, entry in lines if key in entry.fields]
    if key == "name":
        given = [(row, name) for row, name in given if not is_placeholder(name)] or given[:1]
    first, value = given[0]
    for row, text in given[1:]:
        if plain(text) != plain(value):
            raise row.error(
                f"the {key} is {text!r}, but {value!r} for the same pet in row {first.number}; "
                "correct one, or give each pet its own id"
            )
    return value
