"""Cat or dog: one photo, or many with a table to download."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import gradio as gr

from petid.errors import PetidError
from petid.progress import Progress, silent
from petid.reports.rows import SCORE_COLUMNS, score_row
from petid.reports.tables import write_table
from petid.species.cascade import Score, score
from petid.ui.events import any_of, listen, show_progress
from petid.ui.intake import Uploads, paths_of, photo_files
from petid.ui.page import Page
from petid.ui.panel import panel
from petid.ui.render import render
from petid.ui.workspace import Workspace

_MOST_SHOWN = 36


def score_uploads(
    workspace: Workspace, paths: list[Path], progress: Progress = silent
) -> list[Score]:
    """Scores under the names that the files had on the visitor's machine."""
    scores = score(paths, workspace.species_model, progress) if paths else []
    return [replace(each, photo=Path(each.photo).name) for each in scores]


class SpeciesTab:
    def __init__(self, page: Page) -> None:
        self._page = page
        with gr.Tab("Cat or dog", id="species"), gr.Row():
            scores = gr.State([])
            with gr.Column(scale=1, min_width=280):
                files = photo_files("species-photos", "One photo or many")
            with gr.Column(scale=2, min_width=300):
                result = panel("species", "report", value=render("species", shown=[]))
        listen(any_of(files.change), self._look, [files], [scores, result], result)
        listen(result.report, self._table, [scores], [page.downloads.link])

    def _look(self, uploads: Uploads) -> tuple[list[Score], str]:
        try:
            paths = paths_of(uploads)
            scores = score_uploads(self._page.workspace, paths, show_progress)
        except PetidError as error:
            return [], render("problem", error=error)
        shown = list(zip(paths, scores, strict=True))[:_MOST_SHOWN]
        return scores, render("species", shown=shown, counts=Counter(s.verdict for s in scores))

    def _table(self, scores: list[Score]) -> str:
        return self._page.downloads.file(
            "scores.csv", lambda path: write_table(path, SCORE_COLUMNS, map(score_row, scores))
        )
