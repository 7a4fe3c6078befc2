"""Results as JSON objects: the same from the commands and over HTTP. They say `pet`, not `dog`."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, TypedDict, cast

from petid.datasets.tables import Cell
from petid.registry.capture import Capture
from petid.registry.results import Comparison, Match
from petid.reports import rows
from petid.reports.answers import Answer
from petid.species.cascade import Score
from petid.store.records import FIELDS, Pet

_SPECIES = re.compile(r"\A(dog|cat)(?=s?(_|\Z)|[AB])")


class PetObject(TypedDict):
    id: str
    name: str
    microchip: str
    owner: str
    notes: str
    ref: str
    species: str
    status: str
    status_date: str
    status_place: str
    details: dict[str, str]
    photos: int
    enrolled: str


class CandidateObject(TypedDict):
    pet: str
    pet_id: str
    ref: str
    score: float
    photo_id: int
    basis: Literal["nose", "looks"]
    species: str
    status: str
    microchip: str


class SightingObject(TypedDict):
    photo: str
    which: int  # from 1, on the left
    species: str
    box: list[int]  # x0, y0, x1, y1 in px of the upright photo
    searched: bool


class MatchObject(TypedDict):
    photo: str
    verdict: Literal["match", "review", "unknown", "retake", "error"]
    pet: str
    score: float | None
    top1: str
    top2: str
    top3: str
    top4: str
    top5: str
    reason: str
    pet_id: str
    ref: str
    species: str
    basis: str
    reused: str
    candidates: list[CandidateObject]
    in_view: list[SightingObject]


class ComparisonObject(TypedDict):
    imageA: str
    imageB: str
    prediction: float | None
    verdict: Literal["same", "different", "inconclusive", "error"]
    reason: str


class ScoreObject(TypedDict):
    id: str
    label: float | None
    verdict: Literal["cat", "dog", "neither", "error"]
    photo: str
    reason: str


def as_object(columns: Sequence[str], row: Sequence[Cell]) -> Any:
    """A row under petid's own columns."""
    return dict(zip((_SPECIES.sub("pet", column) for column in columns), row, strict=True))


def json_line(value: Mapping[str, object]) -> str:
    """ASCII, so that it can be shown and sent whatever is in a name."""
    return json.dumps(value) + "\n"


def pet_object(pet: Pet) -> PetObject:
    names = ("id", *FIELDS, "details", "photos", "enrolled")
    return cast(PetObject, {name: getattr(pet, name) for name in names})


def sighting_objects(capture: Capture) -> list[SightingObject]:
    in_view = capture.in_view
    return [
        SightingObject(
            photo=capture.photo,
            which=place + 1,
            species=in_view.sightings[place].species,
            box=list(box),
            searched=place in in_view.subjects,
        )
        for place, box in enumerate(capture.pet_boxes)
    ]


def match_object(match: Match) -> MatchObject:
    candidates = [
        CandidateObject(
            pet=c.pet.name,
            pet_id=c.pet.id,
            ref=c.pet.ref,
            score=c.score,
            photo_id=c.photo_id,
            basis=c.basis,
            species=c.pet.species,
            status=c.pet.status,
            microchip=c.pet.microchip,
        )
        for c in match.candidates
    ]
    more = {"candidates": candidates, "in_view": sighting_objects(match.capture)}
    return as_object(rows.MATCH_COLUMNS, rows.match_row(match)) | more


def answer_object(answer: Answer) -> MatchObject:
    """One object for several photos. If they seem to show different pets, it names none."""
    lead, copies = answer.lead, [each for each in answer.matches if each.copy_of]
    if copies and not lead.copy_of:
        reuse = tuple(each for each in copies[0].reasons if each.code == "reused_photo")
        lead = replace(lead, copy_of=copies[0].copy_of, reasons=(*reuse, *lead.reasons))
    if answer.several_pets:
        lead = replace(lead, verdict="review", candidates=tuple(answer.candidates))
    found = match_object(lead)
    found["in_view"] = [each for row in answer.matches for each in sighting_objects(row.capture)]
    return found


def comparison_object(comparison: Comparison) -> ComparisonObject:
    return as_object(rows.VERIFY_DETAILS_COLUMNS, rows.verify_row(comparison, details=True))


def score_object(score: Score) -> ScoreObject:
    return as_object(rows.SCORE_COLUMNS, rows.score_row(score))
