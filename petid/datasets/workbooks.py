"""Excel workbooks as rows of text."""

import re
import warnings
import zipfile
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time
from itertools import chain
from pathlib import Path
from typing import IO, Any

from petid.errors import TableError

_MAX_UNPACKED_BYTES = 500_000_000
_MAX_ROWS = 1_048_576
_EXACT_BELOW = 10**15  # Excel keeps 15 digits
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def read_sheets(path: Path) -> dict[str, list[list[str]]]:
    """The rows of each visible sheet, by its title."""
    try:
        with zipfile.ZipFile(path) as parts:
            if sum(part.file_size for part in parts.infolist()) > _MAX_UNPACKED_BYTES:
                raise TableError(
                    f"{path} unpacks to over {_MAX_UNPACKED_BYTES // 10**6} MB; split it"
                )
        sheets = _cells(path, results=False)
        if any(cell.data_type == "f" for rows in sheets.values() for row in rows for cell in row):
            for title, rows in _cells(path, results=True).items():
                sheets[title] = [
                    [_worked_out(path, *pair) for pair in zip(*both, strict=True)]
                    for both in zip(sheets[title], rows, strict=True)
                ]
    except TableError:
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise
        raise TableError(
            f"{path} is not an Excel workbook, or is damaged; save it again"
        ) from error
    return {title: [list(map(_text, row)) for row in rows] for title, rows in sheets.items()}


def write_workbook(file: IO[bytes], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Text stays text: it is never a formula, and keeps its leading zeros."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    table = list(chain([columns], rows))  # first, as a workbook left open leaves a temporary file
    if len(table) > _MAX_ROWS:
        raise TableError(f"{len(table)} rows do not fit in a workbook; write CSV instead")
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.freeze_panes = "A2"

    def cell(value: Any) -> Any:
        if not (isinstance(value, str) and value):
            return None if value == "" else value
        text = WriteOnlyCell(sheet, _NOT_IN_XML.sub("\ufffd", value))
        text.data_type, text.number_format = "s", "@"
        return text

    for row in table:
        sheet.append(list(map(cell, row)))
    book.save(file)


def _cells(path: Path, results: bool) -> dict[str, list[Sequence[Any]]]:
    from openpyxl import load_workbook

    with path.open("rb") as file, warnings.catch_warnings(action="ignore", category=UserWarning):
        sheets = {}
        for sheet in load_workbook(file, read_only=True, data_only=results).worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # some programs state too small a size
                sheets[sheet.title] = list(sheet.iter_rows())
        return sheets


def _worked_out(path: Path, written: Any, result: Any) -> Any:
    if written.data_type != "f" or result.value is not None or result.data_type != "n":
        return result
    if re.fullmatch('="[^"]*"', str(written.value)):
        return written
    raise TableError(
        f"{path}, cell {written.coordinate}: the formula has no result; "
        "open the workbook in a spreadsheet and save it"
    )


def _text(cell: Any) -> str:
    match cell.value:
        case None:
            return ""
        case bool(value):
            return str(value).upper()
        case int(value) | float(value) if abs(value) >= _EXACT_BELOW:
            return f"{value:.14E}"
        case int(value) | float(value) if value == int(value):
            padded = re.fullmatch("0+", cell.number_format or "")  # shown with leading zeros
            return str(int(value)).zfill(len(padded[0]) if padded else 0)
        case datetime() as value if value.time() == time():
            return value.date().isoformat()
        case date() as value:
            return value.isoformat().replace("T", " ")
        case value:
            return str(value)
