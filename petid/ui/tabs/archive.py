"""The part of the Gallery tab that exports and imports all records."""

from datetime import date

import gradio as gr

from petid.ui.events import listen, show_progress, tell
from petid.ui.intake import Uploads, paths_of
from petid.ui.page import Page
from petid.ui.wording import counted


class ArchiveSection:
    def __init__(self, page: Page) -> None:
        self._page, self._registry = page, page.workspace.registry
        with gr.Accordion("Export and import the whole gallery", open=False):
            export = gr.Button("Export everything as a zip")
            archive = gr.File(
                label="Import an exported zip", elem_id="archive", elem_classes="drop-zone"
            )
        listen(export.click, self._export, [], [page.downloads.link], archive)
        self.imported = listen(archive.upload, self._import, [archive], [archive], archive)

    def _export(self) -> str:
        return self._page.downloads.file(
            f"petid-gallery-{date.today()}.zip",
            lambda path: self._registry.export_to(path, progress=show_progress),
        )

    def _import(self, upload: Uploads) -> None:
        for archive in paths_of(upload):
            came = self._registry.import_from(archive, progress=show_progress)
            dogs, photos = counted(came.dogs_added, "dog"), counted(came.photos_added, "photo")
            present = f" Here already: {counted(came.dogs_present, 'dog')}."
            tell(f"Imported {dogs} and {photos}.{present if came.dogs_present else ''}")
