"""A table of claims: a photo and a policy's pet in each row, beside columns of the user's own."""

import os
from dataclasses import dataclass
from pathlib import Path

from petid.datasets.identifiers import is_rounded, unwrapped
from petid.datasets.layouts.enrolments import PET_COLUMNS
from petid.datasets.layouts.noses import PHOTO
from petid.datasets.tables import Column, PhotoResolver, Row, read_table
from petid.errors import TableError
from petid.reasons import Reason

_PHOTO = Column((*PHOTO.headings, "picture", "photo file", "image file"), required=False)
_CASES = [
    Column(
        tuple(word + end for end in ("", " ID", " number", " no", " nr", " ref")), required=False
    )
    for word in ("claim", "case")
]
_POLICY = Column(("policy",), required=False)


@dataclass(frozen=True)
class ClaimRow:
    cells: tuple[str, ...]
    photo: Path
    pet: str
    case: str
    problem: Reason | None  # why it cannot be checked


@dataclass(frozen=True)
class ClaimTable:
    columns: tuple[str, ...]
    rows: list[ClaimRow]


def read_claims(table: Path, within: Path | None = None) -> ClaimTable:
    """Photos are found beside the table and, if `within` is given, in no other folder than that."""
    pets = (*PET_COLUMNS[:2], _POLICY, *PET_COLUMNS[2:])
    rows = read_table(table, (_PHOTO, *_CASES, *pets), one_of=[_PHOTO])
    if not any(column in rows[0].headings for column in pets):
        raise TableError(f"{table} does not say whose each claim is; add a column 'ref'")
    resolver = PhotoResolver(table.parent, table.parent / "photos", table.parent / "images")

    def read(row: Row) -> ClaimRow:
        pet, case = (next(filter(None, (row[c] for c in each)), "") for each in (pets, _CASES))
        photo, problem = resolver.resolve(row[_PHOTO].replace("\0", "")), ""
        if not (row[_PHOTO] and pet):
            problem = f"the {'ref' if row[_PHOTO] else 'photo'} is empty"
        elif rounded := [text for text in (pet, case) if is_rounded(text)]:
            problem = f"a spreadsheet has turned an ID into {rounded[0]}; format its column as Text"
        elif within and not Path(os.path.realpath(photo)).is_relative_to(within.resolve()):
            problem = "the photo is not among the files that came with the table"
        reason = Reason("bad_row", problem) if problem else None
        return ClaimRow(row.texts, photo, unwrapped(pet), unwrapped(case), reason)

    return ClaimTable(rows[0].header, list(map(read, rows)))
