"""The command line. Commands import the core when they run, so that --help need not wait for it."""

import io
import sys
from collections.abc import Sequence

from petid.cli.app import app


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A table is UTF-8 wherever it is sent; a screen shows what it can.
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    # On Windows, Typer would take a note or "photo [1].jpg" for a pattern of file names.
    app(arguments, prog_name="petid", windows_expand_args=False)
