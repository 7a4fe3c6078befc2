"""Identify: which enrolled pet is this?"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Annotated

import gradio as gr
from fastapi import APIRouter, Form

from petid.errors import DoubtError, InputError
from petid.progress import Progress, silent
from petid.registry.capture import Capture
from petid.registry.registry import Registry
from petid.registry.results import Candidate
from petid.registry.samples import sample_queries
from petid.reports.answers import Answer, next_step
from petid.reports.evidence import draw_boxes
from petid.reports.html import embed_pixels
from petid.reports.pages import answer_page, show_evidence
from petid.reports.words import counted
from petid.store.records import SPECIES
from petid.ui.hints import bare_names
from petid.ui.panel import (
    FIRST_CANDIDATES,
    MOST_CANDIDATES,
    Question,
    answer_panel,
    masthead,
    photo_box,
    show_progress,
)
from petid.ui.render import render
from petid.ui.replies import Reply, done, shown, stamp
from petid.ui.visits import Files, Text, Visit
from petid.ui.wording import enrolment_outcome
from petid.ui.workspace import Workspace

router = APIRouter(prefix="/identify")
_CHANGED = Reply(go="./", say="Not done: the answer has changed. Check the new one first.")

_MORE = 10  # candidates
_QUERY_SIDE = 640  # px


@dataclass(frozen=True)
class _View:
    """What a candidate's card shows: whole photos beside the query, or else a small portrait."""

    whole: list[int]  # the IDs of its photos that show more than a nose, the closest first
    query: str
    portrait: bytes
    next_step: str


def build(workspace: Workspace) -> None:
    masthead("Identify")
    with gr.Row():
        with gr.Column(scale=1, min_width=280):
            photo_box("identify", "photos", "Photos of one pet", clear="Next pet")
        with gr.Column(scale=2, min_width=300):
            answer_panel(partial(_look, workspace))


def _search(
    registry: Registry, captures: Sequence[Capture], top: int, progress: Progress = silent
) -> Answer:
    """Anew each time: it is quick, and the gallery may have changed."""
    if not captures:
        raise InputError("there is no photo yet; add one that shows the pet")
    return Answer(list(registry.match(captures, together=True, top=top, progress=progress)))


def _stamp(answer: Answer) -> str:
    rows = [(row.capture.sha256, row.verdict) for row in answer.matches]
    return stamp(rows, [each.pet.id for each in answer.named], answer.heading)


def _views(registry: Registry, candidates: Sequence[Candidate]) -> dict[str, _View]:
    gallery, views = registry.gallery, {}
    query = cache(lambda capture: embed_pixels(draw_boxes(capture), _QUERY_SIDE))
    for each in candidates:
        photos = sorted(gallery.photos(each.pet.id), key=lambda photo: photo.id != each.photo_id)
        whole = [photo.id for photo in photos if photo.pet_box]
        views[each.pet.id] = _View(
            whole,
            query(each.query) if whole else "",
            b"" if whole else gallery.thumbnail(each.photo_id),
            next_step(each.pet, gallery.has_nose(each.pet.id)),
        )
    return views


def _look(workspace: Workspace, question: Question) -> str:
    registry, samples = workspace.registry, sample_queries() if question.sample else {}
    sample = question.sample if question.sample in samples else next(iter(samples), "")
    uploads, top = [] if sample else question.uploads.get("photos", []), question.top
    if sample:
        registry = workspace.samples(show_progress)
        captures = registry.capture(samples[sample])
    elif uploads:
        captures = workspace.uploads.captures(registry, uploads, show_progress)
    else:
        return render(
            "welcome", counts={kind: registry.gallery.count(species=kind) for kind in SPECIES}
        )
    answer = _search(registry, captures, top, show_progress)
    candidates, first_new = answer.candidates, top - _MORE
    focus = answer.in_focus(question.pet_id)
    evidence = (
        focus
        and focus.basis == "nose"
        and show_evidence(registry.evidence(focus), focus.score, answer.limits_of(focus))
    )
    return render(
        "identify",
        answer=answer,
        shown=_stamp(answer),
        views=_views(registry, candidates),
        uploads=bare_names(uploads),
        top=top,
        more=top + _MORE if len(candidates) == top <= MOST_CANDIDATES - _MORE else 0,
        first_new=candidates[min(first_new, len(candidates) - 1)]
        if first_new > 0 and candidates
        else None,
        chosen=question.pet_id,
        focus=focus,
        evidence=evidence,
        sample=sample,
        samples=list(samples),
    )


def _still(
    workspace: Workspace, photos: list[str], seen: str, top: int = FIRST_CANDIDATES
) -> Answer | None:
    """The answer that a click was about, unless the photos or the gallery have changed it."""
    registry = workspace.registry
    answer = _search(registry, workspace.uploads.captures(registry, photos), top)
    return answer if _stamp(answer) == seen else None


@router.post("/confirm")
def confirm(
    workspace: Visit, photos: Files, seen: Text, pet_id: Text, sure: Text = "", consent: Text = ""
) -> Reply:
    if not (answer := _still(workspace, photos, seen)):
        return _CHANGED
    pet, captures = workspace.gallery.pet(pet_id), answer.photos_of(pet_id)
    if not captures:
        raise InputError(f"none of these photos can be added to {pet.label}")
    if not sure and pet_id not in [each.pet.id for each in answer.named]:
        return shown("weak_likeness", pet=pet)
    try:
        enrolled = workspace.registry.enroll(pet.name, captures, pet_id=pet_id, consent=consent)
    except DoubtError as doubt:
        return shown("doubts", doubt=doubt, go_ahead=f"Add to {pet.name}", sends={"sure": "yes"})
    said = enrolment_outcome(enrolled)
    if others := len(answer.matches) - len(captures):
        said += (
            f" Left out {counted(others, 'photo')} that did not show this {pet.species} clearly."
        )
    return done("./", said)


@router.post("/report")
def report(
    workspace: Visit,
    photos: Files,
    seen: Text,
    pet_id: Text = "",
    top: Annotated[int, Form(ge=1, le=MOST_CANDIDATES)] = FIRST_CANDIDATES,
) -> Reply:
    if not (answer := _still(workspace, photos, seen, top)):
        return _CHANGED
    text = answer_page(workspace.registry, answer, pet_id)
    return workspace.downloads.page("petid-match.html", text)
