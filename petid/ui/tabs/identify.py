"""Identify: which enrolled dog is this?"""

from collections.abc import Sequence
from functools import partial

import gradio as gr
from fastapi import APIRouter

from petid.errors import DoubtError, InputError
from petid.progress import Progress, silent
from petid.registry.capture import Capture
from petid.registry.registry import Registry
from petid.registry.samples import sample_queries
from petid.reports.answers import Answer
from petid.reports.pages import answer_page, show_evidence
from petid.ui.panel import Question, answer_panel, masthead, photo_box, show_progress
from petid.ui.render import render
from petid.ui.replies import Reply, done, shown, stamp
from petid.ui.visits import Files, Text, Visit
from petid.ui.wording import counted, enrolment_outcome
from petid.ui.workspace import Workspace

router = APIRouter(prefix="/identify")
_CHANGED = Reply(go="./", say="Not done: the answer has changed. Check the new one first.")


def build(workspace: Workspace) -> None:
    masthead("Identify")
    with gr.Row():
        with gr.Column(scale=1, min_width=280):
            photo_box("identify", "photos", "Photos of one dog", clear="Next dog")
        with gr.Column(scale=2, min_width=300):
            answer_panel(partial(_look, workspace))


def _search(registry: Registry, captures: Sequence[Capture], progress: Progress = silent) -> Answer:
    """Anew each time: it is quick, and the gallery may have changed."""
    if not captures:
        raise InputError("there is no photo yet; add one that shows the dog's nose")
    return Answer(list(registry.match(captures, together=True, progress=progress)))


def _stamp(answer: Answer) -> str:
    rows = [(row.capture.sha256, row.verdict) for row in answer.matches]
    return stamp(rows, [each.pet.id for each in answer.named], answer.heading)


def _look(workspace: Workspace, question: Question) -> str:
    registry, samples = workspace.registry, sample_queries() if question.sample else {}
    sample = question.sample if question.sample in samples else next(iter(samples), "")
    if sample:
        registry = workspace.samples(show_progress)
        captures = registry.capture(samples[sample])
    elif uploads := question.uploads.get("photos"):
        captures = workspace.uploads.captures(registry, uploads, show_progress)
    else:
        return render("welcome", dogs=registry.gallery.count())
    answer = _search(registry, captures, show_progress)
    focus = answer.in_focus(question.dog)
    evidence = (
        focus
        and focus.basis == "nose"
        and show_evidence(registry.evidence(focus), focus.score, answer.limits_of(focus))
    )
    return render(
        "identify",
        answer=answer,
        shown=_stamp(answer),
        portraits={c.pet.id: registry.gallery.thumbnail(c.photo_id) for c in answer.candidates},
        chosen=question.dog,
        focus=focus,
        evidence=evidence,
        sample=sample,
        samples=list(samples),
    )


def _still(workspace: Workspace, photos: list[str], seen: str) -> Answer | None:
    """The answer that a click was about, unless the photos or the gallery have changed it."""
    answer = _search(workspace.registry, workspace.uploads.captures(workspace.registry, photos))
    return answer if _stamp(answer) == seen else None


@router.post("/confirm")
def confirm(
    workspace: Visit, photos: Files, seen: Text, dog: Text, sure: Text = "", consent: Text = ""
) -> Reply:
    if not (answer := _still(workspace, photos, seen)):
        return _CHANGED
    pet, captures = workspace.gallery.pet(dog), answer.photos_of(dog)
    if not captures:
        raise InputError(f"none of these photos can be added to {pet.label}")
    if not sure and dog not in [each.pet.id for each in answer.named]:
        return shown("weak_likeness", pet=pet)
    try:
        enrolled = workspace.registry.enroll(pet.name, captures, dog_id=dog, consent=consent)
    except DoubtError as doubt:
        return shown("doubts", doubt=doubt, go_ahead=f"Add to {pet.name}", sends={"sure": "yes"})
    said = enrolment_outcome(enrolled)
    if others := len(answer.matches) - len(captures):
        said += f" Left out {counted(others, 'photo')} that did not show this dog's nose print."
    return done("./", said)


@router.post("/report")
def report(workspace: Visit, photos: Files, seen: Text, dog: Text = "") -> Reply:
    if not (answer := _still(workspace, photos, seen)):
        return _CHANGED
    text = answer_page(workspace.registry, answer, dog)
    return workspace.downloads.page("petid-match.html", text)
