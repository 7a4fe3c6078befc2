"""Questions about photos. None changes the gallery."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from petid.errors import InputError
from petid.matching.verdict import FALSE_MATCH_RATE
from petid.registry import comparing
from petid.reports import objects
from petid.reports.answers import Answer
from petid.server.v1.inputs import (
    AS_FORM,
    MOST_SCORED,
    Noses,
    Photos,
    Pointing,
    Rate,
    Species,
    capture,
    read_uploads,
)
from petid.species import cascade
from petid.ui.visits import Visit

router = APIRouter(tags=["answers"])


class Question(Noses, Pointing):
    false_match_rate: Rate = FALSE_MATCH_RATE


class MatchQuestion(Question):
    species: Species | None = Field(None, description="In place of the one recognised")
    top: int = Field(5, ge=1, le=100, description="Candidates to list")


@router.post("/match")
def match(workspace: Visit, form: Annotated[MatchQuestion, AS_FORM]) -> objects.MatchObject:
    """Which enrolled pet these photos of one pet show."""
    registry = workspace.registry
    uploads, rate = read_uploads(form.photos), form.false_match_rate
    captures = capture(
        registry, uploads, form.cropped, species=form.species or "", which=form.which
    )
    matches = registry.match(captures, together=True, false_match_rate=rate, top=form.top)
    return objects.answer_object(Answer(list(matches)))


@router.post("/verify")
def verify(workspace: Visit, form: Annotated[Question, AS_FORM]) -> objects.ComparisonObject:
    """Whether two photos show one dog."""
    if len(form.photos) != 2:
        raise InputError(f"send two files under `photos`, not {len(form.photos)}")
    registry = workspace.registry
    first, second = capture(
        registry, read_uploads(form.photos), form.cropped, True, which=form.which
    )
    return objects.comparison_object(
        comparing.verify(
            first, second, model=registry.model, false_match_rate=form.false_match_rate
        )
    )


@router.post("/score")
def score(workspace: Visit, form: Annotated[Photos, AS_FORM]) -> list[objects.ScoreObject]:
    """Cat or dog, for each photo."""
    uploads = read_uploads(form.photos, MOST_SCORED)
    scores = cascade.score([each.content for each in uploads], workspace.species_model)
    return [
        objects.score_object(replace(each, photo=sent.name))
        for each, sent in zip(scores, uploads, strict=True)
    ]
