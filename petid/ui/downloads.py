"""Hand a file to the browser in one click."""

import secrets
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

import gradio as gr

from petid.reports.html import write_page

FILE_ROUTE = "/gradio_api/file="
_FOLLOW_LINK = """watch("value", () => {
  Object.assign(document.createElement("a"), { href: props.value, download: "" }).click();
});"""


class Downloads:
    """A handler starts a download by giving `link` what `file` or `page` returns."""

    def __init__(self, shared: Path) -> None:
        self._shared = shared
        self.link = gr.HTML(html_template="", js_on_load=_FOLLOW_LINK, elem_id="download")

    def file(self, name: str, write: Callable[[Path], object]) -> str:
        """`name` is the app's own choice, never a visitor's text."""
        path = self._shared / secrets.token_hex(16) / name
        write(path)
        return FILE_ROUTE + quote(path.as_posix())

    def page(self, name: str, text: str) -> str:
        return self.file(name, lambda path: write_page(path, text))
