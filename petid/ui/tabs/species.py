"""Cat or dog: one photo, or many with a table to download."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import gradio as gr
from fastapi import APIRouter

from petid.errors import InputError
from petid.progress import Progress, silent
from petid.reports.rows import SCORE_COLUMNS, score_row
from petid.reports.tables import write_table
from petid.species.cascade import Score, score
from petid.ui.panel import Question, answer_panel, masthead, photo_box, show_progress
from petid.ui.render import render
from petid.ui.replies import Reply
from petid.ui.visits import Files, Visit
from petid.ui.workspace import Workspace

router = APIRouter(prefix="/species")
_MOST_SHOWN = 36


def build(workspace: Workspace) -> None:
    masthead("Cat or dog")
    with gr.Row():
        with gr.Column(scale=1, min_width=280):
            photo_box("species", "photos", "One photo or many", clear="Start again", guided=False)
        with gr.Column(scale=2, min_width=300):
            answer_panel(partial(_look, workspace))


def score_uploads(
    workspace: Workspace, paths: list[Path], progress: Progress = silent
) -> list[Score]:
    """Scores under the names that the files had on the visitor's machine."""
    scores = workspace.scores.results(
        paths, lambda new: score(new, workspace.species_model, progress)
    )
    return [replace(each, photo=Path(each.photo).name) for each in scores]


def _look(workspace: Workspace, question: Question) -> str:
    uploads = list(dict.fromkeys(question.uploads.get("photos", [])))
    scores = score_uploads(workspace, workspace.uploads.paths(uploads), show_progress)
    shown = list(zip(uploads, scores, strict=True))[:_MOST_SHOWN]
    return render("species", shown=shown, counts=Counter(each.verdict for each in scores))


@router.post("/table")
def table(workspace: Visit, photos: Files) -> Reply:
    if not (paths := workspace.uploads.paths(photos)):
        raise InputError("there are no photos to list; add them again")

    def work(progress: Progress) -> Reply:
        rows = [score_row(each) for each in score_uploads(workspace, paths, progress)]
        return workspace.downloads.file(
            "scores.csv", lambda path: write_table(path, SCORE_COLUMNS, rows)
        )

    return workspace.jobs.start(work)
