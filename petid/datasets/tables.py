"""Tables that name photos: read as spreadsheets save them, written so that they read back."""

import csv
import io
import os
import re
import string
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from petid.datasets.identifiers import is_rounded, unwrapped
from petid.datasets.workbooks import read_sheets
from petid.errors import InputError, TableError

type Cell = str | int | float | None
type _Places = dict[Column, list[int]]
type _Finder = Callable[[Sequence[str]], _Places]

MAX_TABLE_BYTES = 50_000_000
MAX_TABLE_CELLS = 20_000_000
_HEADER_WITHIN_LINES = 50
_SEPARATORS = ",;\t|"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # among all, a short Western table passes for cp1250

# Leading apostrophes are looked past, so that guarding can always be undone.
_UNSAFE = re.compile(r"\A'*[=+\-@\s]|\s\Z")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?(e[+-]?\d+)?", re.ASCII)


@dataclass(frozen=True, eq=False)
class Column:
    """A column to read. It goes by its first heading; case, spaces and punctuation are ignored."""

    headings: tuple[str, ...]
    required: bool = True
    many: bool = False  # it may be there several times, numbered or not


@dataclass(frozen=True)
class Row:
    """One row's text by column, "" where there is none. `number` is what a spreadsheet shows."""

    table: Path
    number: int
    cells: dict[Column, list[str]] = field(default_factory=dict)
    others: dict[str, str] = field(default_factory=dict)  # the columns not asked for, by heading
    headings: dict[Column, list[str]] = field(default_factory=dict)  # as the table spells them
    header: tuple[str, ...] = ()  # of every column, in order
    texts: tuple[str, ...] = ()  # under those

    @property
    def first_text(self) -> str:
        return next(filter(None, self.texts), "")

    def __getitem__(self, column: Column) -> str:
        return self.cells.get(column, [""])[0]

    def all(self, column: Column) -> list[str]:
        return self.cells.get(column, [])

    def identifier(self, column: Column) -> str:
        """The cell, unless it has been reformatted as a number, which can make two IDs one."""
        if is_rounded(text := self[column]):
            raise self.error(
                f"a spreadsheet has turned the {column.headings[0]} into the number {text}; "
                "format the column as Text and enter it again"
            )
        return unwrapped(text)

    def error(self, problem: str) -> TableError:
        return TableError(f"{self.table}, row {self.number}: {problem}")


@dataclass(frozen=True)
class PhotoPair:
    """Two photos to compare, with their names as the table spells them."""

    name_a: str
    name_b: str
    path_a: Path
    path_b: Path


class PhotoResolver:
    """Finds the file that a table's cell names, in the first of some folders that has it."""

    def __init__(self, *folders: Path) -> None:
        self._folders = folders
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def resolve(self, name: str) -> Path:
        """The file or folder so named or, failing that, a path that does not exist."""
        relative = Path(name.replace("\\", "/"))
        exact = (folder / relative for folder in self._folders)
        respelt = (self._respell(folder, relative) for folder in self._folders)
        return next(filter(os.path.exists, chain(exact, respelt)), self._folders[0] / relative)

    def _respell(self, folder: Path, relative: Path) -> Path:
        path = folder
        for part in relative.parts:
            alike = self._listing(path).get(self._fold(part), [])
            path /= alike[0] if len(alike) == 1 else part
        return path

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        if folder not in self._listings:
            listing = self._listings[folder] = defaultdict(list)
            with suppress(OSError, ValueError):  # then the photo is simply not found
                for entry in folder.iterdir():
                    listing[self._fold(entry.name)].append(entry.name)
        return self._listings[folder]

    @staticmethod
    def _fold(name: str) -> str:
        """Windows unpacks * as _ and ignores case; macOS stores accents apart from letters."""
        return unicodedata.normalize("NFC", name).casefold().replace("*", "_")


def read_pairs(table: Path, images: Path) -> list[PhotoPair]:
    """The pairs of an `imageA,imageB` table, in its order. A photo may turn out not to exist."""
    a = Column(("imageA", "photoA", "image1", "photo1"))
    b = Column(("imageB", "photoB", "image2", "photo2"))
    rows = read_table(table, (a, b))
    if not images.is_dir():
        raise InputError(f"{images} is not a folder; name the folder that holds the photos")
    resolve = PhotoResolver(images, images / "images").resolve
    return [PhotoPair(row[a], row[b], resolve(row[a]), resolve(row[b])) for row in rows]


def read_table(table: Path, columns: Sequence[Column], one_of: Sequence[Column] = ()) -> list[Row]:
    """The rows, but for blank ones, under the header that has the required columns and `one_of`."""
    known = {plain_heading(heading): column for column in columns for heading in column.headings}

    def find(header: Sequence[str]) -> _Places:
        return _find_columns(header, known, one_of)

    records, separator = _records(table, find)
    if (at := _header_row(records, find)) is None:
        needed = [column for column in columns if column.required] or one_of[:1]
        wanted = " and ".join(repr(column.headings[0]) for column in needed)
        raise TableError(f"{table} has no header row with {wanted}; add one above the first row")
    header, places = records[at], find(records[at])
    _refuse_repeats(Row(table, at + 1), header, places)
    width = max(place for place, heading in enumerate(header) if heading.strip()) + 1
    headings = {column: [header[at].strip() for at in found] for column, found in places.items()}
    others = _other_columns(header[:width], places)
    whole_header = tuple(
        _unguard(text) or f"Column {at}" for at, text in enumerate(header[:width], 1)
    )
    rows = []
    for number, cells in enumerate(records[at + 1 :], start=at + 2):
        if cells == header or not "".join(cells).strip():
            continue
        texts = [*map(_unguard, cells), *[""] * (width - len(cells))]
        row = Row(
            table,
            number,
            {column: [texts[at] for at in found] for column, found in places.items()},
            {heading: texts[at] for heading, at in others.items()},
            headings,
            whole_header,
            tuple(texts[:width]),
        )
        if "".join(cells[width:]).strip():
            quote = f", or quote text that holds {separator!r}" if separator else ""
            raise row.error(f"more cells than headings; add a heading{quote}")
        for column in columns:
            if column.required and not row[column]:
                raise row.error(f"the {column.headings[0]} is empty; fill it in or delete the row")
        rows.append(row)
    if not rows:
        raise TableError(f"{table} has no rows under its header; add some")
    return rows


def read_text(path: Path) -> str:
    """The text of a table or label file, as Excel or Notepad saves it."""
    from charset_normalizer import from_bytes

    text = from_bytes(_read_bytes(path), cp_isolation=_ENCODINGS, threshold=1.0).best()
    if text is None or "\0" in str(text):
        raise TableError(
            f'{path} is not text; in your spreadsheet, choose Save As and "CSV UTF-8" or .xlsx'
        )
    return str(text)


def _read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size > MAX_TABLE_BYTES:
                raise TableError(f"{path} is larger than {MAX_TABLE_BYTES // 10**6} MB; split it")
            return file.read()
    except OSError as error:
        raise TableError(f"cannot read {path}: {error.strerror}; check the path") from error


def table_text(
    columns: Sequence[str], rows: Iterable[Sequence[Cell]], *, exact: bool = False
) -> str:
    """A whole CSV table, without a byte-order mark. See `table_lines`."""
    return "".join(table_lines(columns, rows, exact=exact))


def table_lines(
    columns: Sequence[str], rows: Iterable[Sequence[Cell]], *, exact: bool = False
) -> Iterator[str]:
    """Yield the header and then each row as CSV.

    Unless `exact`, text that a spreadsheet would run as a formula, or that a reader would trim,
    gets an apostrophe in front, which `read_table` takes off again.
    """
    for row in chain([columns], rows):
        texts = ["" if cell is None else str(cell) for cell in row]
        line = io.StringIO()
        # Only with its own CRLF ending does the writer quote both kinds of line break.
        csv.writer(line).writerow(texts if exact else map(_guard, texts))
        ended = line.getvalue().removesuffix("\r\n") + "\n"
        yield ended.encode(errors="backslashreplace").decode()  # file names may not be Unicode


def _needs_guard(text: str) -> bool:
    return bool(_UNSAFE.search(text)) and not _NEGATIVE_NUMBER.fullmatch(text)


def _guard(text: str) -> str:
    return f"'{text}" if _needs_guard(text) else text


def _unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _needs_guard(cell[1:]) else cell.strip()


def _records(table: Path, find: _Finder) -> tuple[list[list[str]], str]:
    """Every row as text, and the separator, which a workbook has not."""
    if table.is_file() and _read_bytes(table).startswith(b"PK\3\4"):
        sheets = read_sheets(table)
        fit = [title for title, rows in sheets.items() if _header_row(rows, find) is not None]
        if len(fit) > 1:
            raise TableError(
                f"the sheets {fit[0]!r} and {fit[1]!r} of {table} could each be the table; "
                "hide or delete one"
            )
        return sheets[fit[0]] if fit else [], ""
    text = read_text(table)
    lines = re.split(r"\r\n?|\n", text, maxsplit=_HEADER_WITHIN_LINES)[:_HEADER_WITHIN_LINES]
    # The separator is the one that makes some early line the best header.
    splits = [(line[:100_000].split(each), each) for line in lines for each in _SEPARATORS]
    header, separator = max(splits, key=lambda split: len(find(split[0])))
    return (_parse(table, text, separator) if find(header) else []), separator


def _header_row(records: Sequence[Sequence[str]], find: _Finder) -> int | None:
    """The early row with the most known headings: a title above it may have one too."""
    counts = [len(find(cells)) for cells in records[:_HEADER_WITHIN_LINES]]
    return counts.index(max(counts)) if any(counts) else None


def plain_heading(heading: str) -> str:
    heading = unicodedata.normalize("NFKC", heading)
    return re.sub(r"[\W_]", "", re.sub(r"(?<=\w)\s*#", "number", heading)).casefold()


def _find_columns(
    header: Sequence[str], known: dict[str, Column], one_of: Sequence[Column]
) -> _Places:
    """Where each column is; empty unless this row can be the header."""
    places: _Places = {}
    plain = [plain_heading(heading) for heading in header]
    for place, heading in enumerate(plain):
        series = known.get(heading.rstrip(string.digits))
        if column := known.get(heading) or (series if series and series.many else None):
            places.setdefault(column, []).append(place)
    if any(column.required and column not in places for column in known.values()):
        return {}
    if one_of:
        named = [plain[at] for found in places.values() for at in found]
        is_species = named in (["dog"], ["cat"]) and sum(map(bool, plain)) > 1  # a row of data
        if is_species or not any(column in places for column in one_of):
            return {}
    return places


def _other_columns(header: Sequence[str], places: _Places) -> dict[str, int]:
    """Where the remaining columns are, each under a heading of its own."""
    taken = {at for found in places.values() for at in found}
    others: dict[str, int] = {}
    for at in (at for at in range(len(header)) if at not in taken):
        heading = " ".join(_unguard(header[at]).split()) or f"Column {at + 1}"
        others[f"{heading} (column {at + 1})" if heading in others else heading] = at
    return others


def _parse(table: Path, text: str, separator: str) -> list[list[str]]:
    """Every row as text, padded to one width."""
    import pandas as pd

    lines = io.StringIO(text, newline="").readlines()
    width = max(line.count(separator) for line in lines) + 1
    if width * len(lines) > MAX_TABLE_CELLS:
        raise TableError(f"{table} has over {MAX_TABLE_CELLS // 10**6} million cells; split it")
    # pandas sizes the table by its first rows and reads ahead in them, so it gets empty ones.
    lead = 3
    padded = (separator * width + "\n") * lead + text

    def first(count: int | None) -> list[list[str]] | None:
        try:
            frame = pd.read_csv(
                io.StringIO(padded, newline=""),
                sep=separator,
                header=None,
                nrows=None if count is None else lead + count,
                dtype=object,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                engine="python",  # the C engine lets a stray quote swallow the rows after it
            )
        except pd.errors.ParserError, csv.Error:
            return None
        return [[cell or "" for cell in cells] for cells in frame.to_numpy()[lead:]]

    if (records := first(None)) is None:
        number = bisect_left(range(len(lines)), True, key=lambda count: first(count) is None)
        raise Row(table, number, {}).error(
            "a quotation mark is not closed, or text follows it; remove it or quote the whole cell"
        )
    return records


def _refuse_repeats(row: Row, header: Sequence[str], places: _Places) -> None:
    for column, found in places.items():
        if len(found) > 1 and not column.many:
            both = " and ".join(repr(header[place]) for place in found)
            raise row.error(f"{both} could each be the {column.headings[0]}; rename one")
