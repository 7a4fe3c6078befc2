"""Measure a model on a user's own gallery and queries, by `enroll` and `match` themselves."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from petid.datasets.layouts import read_noses
from petid.datasets.tables import Column, PhotoResolver, read_table
from petid.errors import InputError
from petid.evaluation.result import MOST_MISTAKES, Evaluation, Figure, Mistake, shares
from petid.models.catalog import ModelChoice
from petid.progress import Progress, silent
from petid.registry.registry import Registry
from petid.registry.results import Match

_PHOTO, _DOG = Column(("photo",)), Column(("dog", "cat", "pet", "name"), required=False)


@dataclass(frozen=True)
class _Answer:
    """What the figures need of a match, whose pictures would fill the memory."""

    photo: Path
    verdict: str
    first: str  # the first candidate's name
    score: float
    enrolled: bool  # whether the photo's dog is
    place: float  # of the right dog among the candidates, from 1
    reused: bool

    @classmethod
    def of(cls, photo: Path, dog: str, match: Match, enrolled: set[str]) -> _Answer:
        names = [candidate.pet.name for candidate in match.candidates]
        keys, own = list(map(str.casefold, names)), dog.casefold()
        return cls(
            photo,
            match.verdict,
            names[0] if names else "",
            -np.inf if match.score is None else match.score,
            own in enrolled,
            keys.index(own) + 1 if own in keys else np.inf,
            match.copy_of is not None,
        )


def _truth(queries: Path) -> dict[Path, str]:
    """Each query's dog: from truth.csv in or beside the folder, else as nose sets are laid out."""
    for table in (queries / "truth.csv", queries.resolve().parent / "truth.csv"):
        if table.is_file():
            resolver, rows = (
                PhotoResolver(queries, queries.parent),
                read_table(table, (_PHOTO, _DOG)),
            )
            truth = {resolver.resolve(row[_PHOTO]): row[_DOG] for row in rows}
            if any(photo.is_relative_to(queries) and photo.exists() for photo in truth):
                return truth  # else the table is of another folder
    return {photo.path: photo.dog for photo in read_noses(queries)}


@contextmanager
def _enrolled(
    gallery: Path | str, models: Mapping[str, Any], cropped: bool, progress: Progress
) -> Iterator[tuple[Registry, list[str], Sequence[str]]]:
    """The registry, the dogs that ought to be in it, and what could not be enrolled."""
    if not Path(gallery).is_dir():
        with Registry(gallery, create=False, **models) as registry:
            yield registry, [pet.name for pet in registry.gallery.pets()], ()
        return
    with (
        TemporaryDirectory(prefix="petid-") as folder,
        Registry(Path(folder, "gallery.db"), **models) as registry,
    ):
        problems = registry.enroll_from(gallery, cropped=cropped, progress=progress).problems
        yield registry, [photo.dog for photo in read_noses(Path(gallery))], problems


def _measures(known: Sequence[_Answer], strangers: Sequence[_Answer]) -> dict[str, Figure]:
    scores = sorted((each.score for each in strangers if each.first), reverse=True)
    cut = scores[len(scores) // 100] if scores else -np.inf
    return shares(
        rank1=[each.place == 1 for each in known],
        rank5=[each.place <= 5 for each in known],
        found_at_1pct=[each.place == 1 and each.score > cut for each in known if strangers],
        named_right=[each.verdict == "match" and each.place == 1 for each in known],
        named_wrong=[each.verdict == "match" and each.place != 1 for each in known],
        known_called_unknown=[each.verdict == "unknown" for each in known],
        strangers_named=[each.verdict == "match" for each in strangers],
        strangers_called_unknown=[each.verdict == "unknown" for each in strangers],
        unanswered=[each.verdict in ("retake", "error") for each in (*known, *strangers)],
    )


def evaluate_gallery(
    gallery: Path | str,
    queries: Path,
    model: ModelChoice = None,
    progress: Progress = silent,
    *,
    cropped: bool = False,
    trait: str = "nose",
) -> Evaluation:
    """`gallery` is a folder of pets, or a gallery, and `model` one for the `trait`, "nose" or
    "looks". A query that gets no answer is a miss.
    """
    if trait not in ("nose", "looks"):
        raise InputError(f"the trait is nose or looks, not {trait!r}")
    models = {"looks" if trait == "looks" else "model": model}
    truth = _truth(Path(queries))
    with _enrolled(gallery, models, cropped, progress) as (registry, dogs, problems):
        enrolled = set(map(str.casefold, dogs))
        if not enrolled & set(map(str.casefold, truth.values())):
            raise InputError(f"no pet of {queries} is in the gallery; give them the same names")
        matches = registry.match(list(truth), cropped=cropped, progress=progress)
        answers = [
            _Answer.of(photo, dog, match, enrolled)
            for (photo, dog), match in zip(truth.items(), matches, strict=True)
        ]
        used = registry.looks_model if trait == "looks" else registry.model
    known = [each for each in answers if each.enrolled]
    strangers = [each for each in answers if not each.enrolled]
    notes = [
        f"Enrolled pets: {len(enrolled)}; queries of them: {len(known)}; "
        f"of strangers: {len(strangers)}",
        *problems,
    ]
    if reused := sum(each.reused for each in answers):
        notes.append(f"Queries that are copies of enrolled photos, and flatter it: {reused}")
    wrong = [each for each in known if each.first and each.place != 1]
    wrong += [each for each in strangers if each.verdict == "match"]
    mistakes = [
        Mistake(
            f"{truth[each.photo] or 'a stranger'} came nearest to {each.first}, "
            f"with a score of {each.score:.1f}: {each.verdict}",
            (each.photo,),
        )
        for each in sorted(wrong, key=lambda each: -each.score)[:MOST_MISTAKES]
    ]
    return Evaluation(used, _measures(known, strangers), mistakes=mistakes, notes=notes)
