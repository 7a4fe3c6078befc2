"""The columns of each result table, and how a result becomes a row."""

from collections import Counter
from pathlib import PurePosixPath

from petid.datasets.tables import Cell
from petid.evaluation.result import Figure
from petid.registry.results import Candidate, Comparison, Finding, Match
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


def of_species(columns: tuple[str, ...], species: str) -> tuple[str, ...]:
    """The dogs' columns, under this species' name."""
    return tuple(column.replace("dog", species) for column in columns)


def score_row(score: Score) -> Row:
    label = None if score.dog_probability is None else round(score.dog_probability, 6)
    return PurePosixPath(score.photo).stem, label, score.verdict, score.photo, score.reason


def match_row(match: Match, top: int = _TOP) -> Row:
    width = max(top, _TOP)
    names = [candidate.pet.name for candidate in match.candidates[:width]]
    names += [""] * (width - len(names))
    dog = match.dog
    name, *record = (dog.name, dog.id, dog.ref, dog.species) if dog else ("", "", "", match.species)
    reused = match.copy_of.source if match.copy_of else ""
    found = match.photo, match.verdict, name, match.score, *names, match.reason
    return *found, *record, match.basis or "", reused


def match_summary_row(match: Match) -> Row:
    """For a screen, which is too narrow for a column a candidate."""
    names = Counter(candidate.pet.name for candidate in match.candidates)

    def line(candidate: Candidate) -> str:
        pet, by_looks = candidate.pet, candidate.basis == "looks"
        known_by = [pet.id] * (names[pet.name] > 1)
        known_by += [pet.ref, pet.microchip and f"chip {pet.microchip}"] * by_looks
        known_by += [pet.status] * (pet.status in ("lost", "found"))
        said = ", ".join(filter(None, known_by))
        score = f"{candidate.score:.2f} by looks" if by_looks else f"{candidate.score:.1f}"
        return f"{pet.name}{said and f' ({said})'}: {score}"

    candidates = "\n".join(map(line, match.candidates))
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
    pets, photos = finding.pets, finding.photos
    return (
        finding.kind,
        *(pet.name for pet in pets),
        finding.score,
        *([photo.source for photo in photos] if photos else ("", "")),
        finding.reason,
        *(pet.id for pet in pets),
        *((photos[0].id, photos[1].id) if photos else (None, None)),
    )


def audit_summary_row(finding: Finding) -> Row:
    """For a screen: what `gallery merge` and `gallery remove --photo` need."""
    pets = "\n".join(pet.label for pet in finding.pets)
    photos = "\n".join(str(photo.id) for photo in finding.photos)
    return finding.kind, pets, photos, finding.score, finding.reason


def figure_row(name: str, figure: Figure) -> Row:
    values = (round(float(value), 4) for value in (figure.value, figure.low, figure.high))
    return name, *values, figure.cases
