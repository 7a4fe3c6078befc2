"""Make a file for the browser to save."""

import secrets
from collections.abc import Callable
from pathlib import Path

from petid.reports.html import write_page
from petid.ui.replies import Reply


class Downloads:
    def __init__(self, shared: Path) -> None:
        self.folder = shared / "downloads"

    def file(self, name: str, write: Callable[[Path], object]) -> Reply:
        """`name` is the app's own choice, never a visitor's text."""
        place = f"{secrets.token_hex(16)}/{name}"
        write(self.folder / place)
        return Reply(download=f"downloads/{place}")

    def page(self, name: str, text: str) -> Reply:
        return self.file(name, lambda path: write_page(path, text))
