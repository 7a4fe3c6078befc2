"""Compare: are these two photos of one dog?"""

from functools import partial

import gradio as gr
from fastapi import APIRouter

from petid.errors import InputError
from petid.registry.comparing import verify
from petid.registry.results import Comparison
from petid.reports.answers import pair_heading, pair_remarks
from petid.reports.pages import comparisons_page, show_comparison
from petid.ui.hints import bare
from petid.ui.panel import Question, answer_panel, masthead, photo_box
from petid.ui.render import render
from petid.ui.replies import Reply
from petid.ui.visits import Files, Visit
from petid.ui.workspace import Workspace

router = APIRouter(prefix="/compare")
_BOXES = ("first", "second")


def build(workspace: Workspace) -> None:
    masthead("Compare")
    with gr.Row():
        for name in _BOXES:
            with gr.Column(min_width=280):
                photo_box("compare", name, f"{name.title()} photo", several=False)
    answer_panel(partial(_look, workspace))


def _compare(workspace: Workspace, *boxes: list[str]) -> Comparison | None:
    if not all(boxes):
        return None
    registry = workspace.registry
    first, second = (workspace.uploads.captures(registry, box)[0] for box in boxes)
    return verify(first, second, model=registry.model)


def _look(workspace: Workspace, question: Question) -> str:
    comparison = _compare(workspace, *(question.uploads.get(name, []) for name in _BOXES))
    if not comparison:
        return render("compare", comparison=None)
    return render(
        "compare",
        comparison=comparison,
        uploads=[bare(question.uploads[name][0]) for name in _BOXES],
        heading=pair_heading(comparison),
        remarks=pair_remarks(comparison),
        evidence=show_comparison(comparison, workspace.registry.model),
    )


@router.post("/report")
def report(workspace: Visit, first: Files, second: Files) -> Reply:
    if not (comparison := _compare(workspace, first, second)):
        raise InputError("a photo is missing; add both")
    text = comparisons_page([comparison], workspace.registry.model)
    return workspace.downloads.page("petid-comparison.html", text)
