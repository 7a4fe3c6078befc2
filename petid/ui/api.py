"""The two endpoints for other programs. Neither changes the gallery."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import gradio as gr

from petid.datasets.tables import Cell
from petid.errors import InputError, PetidError
from petid.reports.rows import MATCH_COLUMNS, SCORE_COLUMNS, match_row, score_row
from petid.ui.tabs.species import score_uploads
from petid.ui.uploads import under_own_name
from petid.ui.workspace import Workspace


def add_endpoints(workspace: Workspace) -> None:
    def identify(photo: str | None, cropped: bool = False) -> dict[str, Cell]:
        """Which enrolled pet a photo shows, as a row of `petid match --csv`."""
        with _for_clients():
            if not photo:
                raise InputError("no photo was given; send one")
            match = next(workspace.registry.match(Path(photo), cropped=cropped))
        match = replace(match, capture=under_own_name(match.capture))
        return dict(zip(MATCH_COLUMNS, match_row(match), strict=True))

    def score(photos: list[str] | None) -> list[dict[str, Cell]]:
        """Cat or dog for each photo, as rows of `petid score --csv`."""
        with _for_clients():
            scores = score_uploads(workspace, [Path(name) for name in photos or []])
        return [dict(zip(SCORE_COLUMNS, score_row(each), strict=True)) for each in scores]

    # Gradio takes an endpoint's types from components, and its trigger from an event.
    with gr.Group(visible=False):
        never, answer = gr.Button(), gr.JSON()
        never.click(identify, [gr.File(), gr.Checkbox()], answer, api_name="identify")
        never.click(score, gr.File(file_count="multiple"), answer, api_name="score")


@contextmanager
def _for_clients() -> Iterator[None]:
    try:
        yield
    except PetidError as error:
        raise gr.Error(str(error), print_exception=False) from error
