"""The columns of each result table, and how a result becomes a row."""

from collections import Counter
from pathlib import PurePosixPath

from petid.datasets.tables import Cell
from petid.evaluation.result import Figure
from petid.registry.results import Comparison, Finding, Match
from petid.species.cascade import Score
from petid.traits.nose.locate import Location

type Row = tuple[Cell, ...]
_TOP = 5  # candidate columns that every match table has


def match_columns(top: int = _TOP) -> tuple[str, ...]:
    ranks = (f"top{rank}" for rank in range(1, max(top, _TOP) + 1))
    return (
        "photo",
        "verdict",
        "dog",
        "score",
        *ranks,
        "reason",
        "dog_id",
        "ref",
        "species",
        "basis",
        "reused",
    )


SCORE_COLUMNS = ("id", "label", "verdict", "photo", "reason")
MATCH_COLUMNS = match_columns()
MATCH_SUMMARY_COLUMNS = ("photo", "verdict", "dog", "candidates and scores", "reason")
VERIFY_COLUMNS = ("imageA", "imageB", "prediction")
VERIFY_DETAILS_COLUMNS = (*VERIFY_COLUMNS, "verdict", "reason")
LOCATE_COLUMNS = ("photo", "x0", "y0", "x1", "y1", "confidence", "reason")
AUDIT_COLUMNS = (
    *("finding", "dogA", "dogB", "score", "photoA", "photoB", "reason"),
    *("dogA_id", "dogB_id", "photoA_id", "photoB_id"),
)
AUDIT_SUMMARY_COLUMNS = ("finding", "dogs", "photo IDs", "score", "reason")
FIGURE_COLUMNS = ("figure", "value", "low", "high", "cases")


def score_row(score: Score) -> Row:
    label = None if score.dog_probability is None else round(score.dog_probability, 6)
    return PurePosixPath(score.photo).stem, label, score.verdict, score.photo, score.reason


def match_row(match: Match, top: int = _TOP) -> Row:
    width = max(top, _TOP)
    names = [candidate.dog.name for candidate in match.candidates[:width]]
    names += [""] * (width - len(names))
    dog = match.dog
    name, *record = (dog.name, dog.id, dog.ref, dog.species) if dog else ("",) * 4
    basis, reused = (
        "nose" if match.candidates else "",
        match.copy_of.source if match.copy_of else "",
    )
    return (
        match.photo,
        match.verdict,
        name,
        match.score,
        *names,
        match.reason,
        *record,
        basis,
        reused,
    )


def match_summary_row(match: Match) -> Row:
    """For a screen, which is too narrow for a column a candidate."""
    names = Counter(candidate.dog.name for candidate in match.candidates)
    candidates = "\n".join(
        f"{c.dog.name}{f' ({c.dog.id})' if names[c.dog.name] > 1 else ''}: {c.score:.1f}"
        for c in match.candidates
    )
    return match.photo, match.verdict, match.dog.name if match.dog else "", candidates, match.reason


def verify_row(
    comparison: Comparison, names: tuple[str, str] | None = None, details: bool = False
) -> Row:
    """`names` are the photos as the user's table spells them."""
    row = (*(names or (comparison.first.photo, comparison.second.photo)), comparison.prediction)
    return (*row, comparison.verdict, comparison.reason) if details else row


def locate_rows(location: Location) -> list[Row]:
    """A row a nose, or one with an empty box."""
    rows: list[Row] = [
        (location.photo, *nose.box, round(nose.confidence, 3), location.reason)
        for nose in location.noses
    ]
    return rows or [(location.photo, None, None, None, None, None, location.reason)]


def audit_row(finding: Finding) -> Row:
    dogs, photos = finding.dogs, finding.photos
    return (
        finding.kind,
        *(dog.name for dog in dogs),
        finding.score,
        *([photo.source for photo in photos] if photos else ("", "")),
        finding.reason,
        *(dog.id for dog in dogs),
        *((photos[0].id, photos[1].id) if photos else (None, None)),
    )


def audit_summary_row(finding: Finding) -> Row:
    """For a screen: what `gallery merge` and `gallery remove --photo` need."""
    dogs = "\n".join(f"{dog.name} ({dog.id})" for dog in finding.dogs)
    photos = "\n".join(str(photo.id) for photo in finding.photos)
    return finding.kind, dogs, photos, finding.score, finding.reason


def figure_row(name: str, figure: Figure) -> Row:
    values = (round(float(value), 4) for value in (figure.value, figure.low, figure.high))
    return name, *values, figure.cases
