"""Where a command's results go, and what they may never replace."""

import codecs
import os
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from petid import shards
from petid.atomic import check_writable, replacing
from petid.cli.messages import printable, say
from petid.cli.screen import show_table
from petid.errors import OutputError

if TYPE_CHECKING:
    from petid.datasets.tables import Cell

STDOUT = "-"
as_json = ContextVar("as_json", default=False)  # whether the running command was given --json


def _is_same(target: Path, other: Path) -> bool:
    with suppress(OSError, ValueError):
        return target.samefile(other)
    return False


def _is_irreplaceable(target: Path) -> bool:
    """`-o *.jpg`, or a gallery that this command does not open, is a slip all the same."""
    from petid.media.find import MEDIA_SUFFIXES
    from petid.models.folder import CARD, WEIGHTS

    with suppress(OSError), target.open("rb") as file:
        if file.read(16) == b"SQLite format 3\0":
            return True
    return target.name in (CARD, WEIGHTS) or target.name.lower().endswith(
        (*MEDIA_SUFFIXES, "-wal", "-shm")
    )


def _can_hold_table(target: Path) -> bool:
    """Whether a table may replace this file: an archive or a document is no earlier result."""
    with suppress(OSError), target.open("rb") as file:
        start = file.read(4096)
        if start.startswith(b"PK"):
            return target.suffix.lower() == ".xlsx" or b"\0" not in start
        is_utf16 = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return is_utf16 or not (b"\0" in start or start.startswith(b"%PDF"))
    return True


def check_output(target: Path, inputs: Iterable[Path] = ()) -> None:
    check_writable(target)
    if not target.is_file():
        return
    if any(_is_same(target, path) for path in inputs):
        raise OutputError(f"{target} is one of the inputs; write to another file")
    if _is_irreplaceable(target):
        raise OutputError(f"{target} is a photo, a gallery or a model; write to another file")


@dataclass(frozen=True)
class Outputs:
    """`csv` is a file's name, STDOUT, or None for a table on the screen."""

    csv: str | None
    report: Path | None = None
    json: bool = False  # lines of it, in place of CSV

    @classmethod
    def choose(
        cls,
        csv: bool,
        output: str | None = None,
        default: str = STDOUT,
        report: Path | None = None,
        inputs: Iterable[Path] = (),
    ) -> Outputs:
        """Read the options, and refuse a bad place before any work is done."""
        if json := as_json.get():
            csv, default = True, STDOUT
            if output and output.lower().endswith((".csv", ".xlsx")):
                raise OutputError(f"{output} is no name for lines of JSON; name a FILE.jsonl")
        chosen = cls(default if csv and output is None else output, report, json)
        table = None if chosen.csv in (None, STDOUT) else Path(chosen.csv or "")
        if shards.leads():
            inputs = list(inputs)
            for target in filter(None, (table, report)):
                check_output(target, inputs)
            if table and table.is_file() and not _can_hold_table(table):
                raise OutputError(f"{table} exists and is not a table; write to another file")
            if table and report and os.path.realpath(table) == os.path.realpath(report):
                raise OutputError(f"{report} cannot be both the table and the report; rename one")
            if report and report.is_file() and report.suffix.lower() not in (".html", ".htm"):
                raise OutputError(f"{report} exists and is not a page; name a FILE.html")
        return chosen

    def table(
        self,
        columns: Sequence[str],
        rows: Iterable[Sequence[Cell]],
        exact: bool = False,
        own_headings: bool = False,
    ) -> None:
        """`own_headings` are the user's, which JSON leaves as they are."""
        from petid.datasets.tables import table_text
        from petid.reports.tables import write_table

        if not shards.leads():
            for _ in rows:  # running through them does this process's share of the work
                pass
        elif self.json:
            from petid.reports.objects import as_object

            self.objects(
                dict(zip(columns, row, strict=True)) if own_headings else as_object(columns, row)
                for row in rows
            )
        elif self.csv is None:
            show_table(columns, rows)
        elif self.csv != STDOUT:
            write_table(Path(self.csv), columns, rows, exact=exact)
            say(f"Wrote {self.csv}.")
        elif sys.stdout.isatty():
            print(printable(table_text(columns, rows, exact=exact), keep="\n"), end="")
        else:
            rows = iter(rows)
            first = [row] if (row := next(rows, None)) else []  # no header if it cannot start
            write_table(sys.stdout, columns, chain(first, rows), exact=exact)

    def objects(self, values: Iterable[Mapping[str, object]]) -> None:
        from petid.reports.objects import json_line

        lines = (json_line(value) for value in values if shards.leads())
        if self.csv == STDOUT or not shards.leads():
            sys.stdout.writelines(lines)
            sys.stdout.flush()
            return
        with replacing(Path(self.csv or "")) as draft, draft.open("w", encoding="ascii") as file:
            file.writelines(lines)
        say(f"Wrote {self.csv}.")

    def page(self, html: str) -> None:
        from petid.reports.html import write_page

        assert self.report
        write_page(self.report, html)
        say(f"Wrote {self.report}.")


def show_counts(csv: bool, **counts: int) -> None:
    """JSON counts the cats and the dogs together, as pets."""
    if (outputs := Outputs.choose(csv)).json:
        together: Counter[str] = Counter()
        for name, count in counts.items():
            together[name.replace("cats", "dogs")] += count
        counts = together
    if csv:
        outputs.table(list(counts), [list(counts.values())])
