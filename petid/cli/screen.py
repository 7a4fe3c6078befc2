"""Tables for the eye. Every cell is shown as text, whatever is in it."""

import sys
from collections.abc import Iterable, Sequence

from petid.cli.messages import printable

_UNLIMITED = 10_000  # columns of text: in a pipe, folded rows would defeat grep


def show_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Columns with nothing in them are left out, to make room."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    cells = [list(row) for row in rows]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    shown = []
    for place, column in enumerate(columns):
        if values := [row[place] for row in cells if row[place] not in (None, "")]:
            side = "left" if isinstance(values[0], str) else "right"
            table.add_column(column, justify=side, overflow="fold")  # type: ignore[arg-type]
            shown.append(place)
    for row in cells:
        texts = ("" if row[place] is None else str(row[place]) for place in shown)
        table.add_row(*(Text(printable(text, keep="\n")) for text in texts))
    console = Console(width=None if sys.stdout.isatty() else _UNLIMITED)
    with console.capture() as captured:  # Rich would answer a closed pipe with its own exit code
        console.print(table)
    if shown:
        print(captured.get(), end="", flush=True)
