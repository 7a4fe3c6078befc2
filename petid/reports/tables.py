"""Write result tables as CSV to a stream, or whole to a CSV or Excel file."""

import codecs
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import TextIO

from petid.atomic import check_writable, replacing
from petid.datasets.tables import Cell, table_lines
from petid.datasets.workbooks import write_workbook

_SPOOL_BYTES = 16_000_000


def write_table(
    destination: Path | TextIO,
    columns: Sequence[str],
    rows: Iterable[Sequence[Cell]],
    *,
    exact: bool = False,
) -> None:
    """Write a table for people or, with `exact`, a contest submission with its names untouched.

    A file is checked before the first row is asked for, and replaced only after the last.
    """
    lines = table_lines(columns, rows, exact=exact)
    if isinstance(destination, Path) and destination.suffix.lower() == ".xlsx":
        check_writable(destination)
        with replacing(destination) as draft, draft.open("wb") as file:
            write_workbook(file, columns, rows)
    elif isinstance(destination, Path):
        _write_file(destination, lines, may_mark=not exact)
    else:
        destination.writelines(lines)
        destination.flush()


def _write_file(path: Path, lines: Iterable[str], may_mark: bool) -> None:
    check_writable(path)
    with replacing(path) as draft, SpooledTemporaryFile(_SPOOL_BYTES) as body:
        # Excel needs a byte-order mark to read UTF-8, and plain CSV readers trip over one. So it
        # goes only where it is needed, which is not known until the last row.
        is_ascii = True
        for line in lines:
            is_ascii &= line.isascii()
            body.write(line.encode())
        body.seek(0)
        with draft.open("wb") as file:
            if may_mark and not is_ascii and draft.is_file():
                file.write(codecs.BOM_UTF8)
            shutil.copyfileobj(body, file)
