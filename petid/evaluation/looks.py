"""Measure a looks model on pets that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from petid.datasets.layouts import read_noses
from petid.datasets.splits import Survey
from petid.datasets.splits import survey as take_survey
from petid.errors import InputError
from petid.evaluation import metrics
from petid.evaluation.nose import photo_keys
from petid.evaluation.result import MOST_MISTAKES, Evaluation, Mistake, cmc_curve, shares
from petid.evaluation.tracks import make_track, originals_by_dog
from petid.matching.looks import LooksIndex, LooksThresholds
from petid.media.decode import read_photo, shrink
from petid.models.catalog import ModelChoice, open_model
from petid.models.folder import Model
from petid.parallel import map_each
from petid.progress import Progress, silent
from petid.traits.looks.describe import LooksDescriber
from petid.traits.looks.find import PetFinder
from petid.traits.nose.locate import SEARCHED_SIDE


@dataclass(frozen=True)
class Shortlists:
    """A row for each query and a column for each enrolled pet. Where there was nothing to compare,
    as between a cat and a dog, the score is -inf.
    """

    queries: list[int]  # places among a survey's photos
    pets: list[str]
    scores: NDArray[np.float32]
    right: NDArray[np.intp]  # each query's own column

    @property
    def own(self) -> NDArray[np.bool_]:
        return np.arange(len(self.pets)) == self.right[:, None]

    @property
    def strangers(self) -> NDArray[np.float32]:
        return self.scores[~self.own & np.isfinite(self.scores)]


def search_by_looks(
    survey: Survey, pets: Sequence[list[int]], model: Model, progress: Progress
) -> Shortlists:
    """One photo of each pet is searched for among the rest; burst frames of it are left out."""
    finder, describer = PetFinder(model), LooksDescriber(model)

    def look(photo: int) -> tuple[str, NDArray] | None:
        picture = shrink(read_photo(survey.photos[photo].path), SEARCHED_SIDE)
        found = finder.find(picture)
        return (found[0].species, describer.describe(picture, found[0])) if found else None

    track = make_track(survey, pets, hard=True, strangers=False)
    if len(pets) < 2 or not track.queries:
        raise InputError("measuring needs 2 pets or more, one with 2 different photos; add photos")
    members = track.enrolled + track.queries
    seen = dict(zip(members, map_each(look, members, "Describing looks", progress), strict=True))
    column = {survey.photos[photos[0]].dog: at for at, photos in enumerate(pets)}
    scores = np.full((len(track.queries), len(pets)), -np.inf, np.float32)
    for species in ("dog", "cat"):
        looks = {photo: each[1] for photo, each in seen.items() if each and each[0] == species}
        if enrolled := [photo for photo in track.enrolled if photo in looks]:
            owners = np.array([column[survey.photos[photo].dog] for photo in enrolled])
            index = LooksIndex(np.stack([looks[photo] for photo in enrolled]), owners)
            for row, query in zip(scores, track.queries, strict=True):
                if query in looks:
                    row[index.pets] = index.scores(looks[query])[0]
    right = np.array([column[survey.photos[query].dog] for query in track.queries], np.intp)
    return Shortlists(track.queries, list(column), scores, right)


def summarise(survey: Survey, found: Shortlists, model: Model) -> Evaluation:
    own, alike = found.scores[found.own], model.thresholds(LooksThresholds).alike
    places = np.where(np.isfinite(own), metrics.ranks(found.scores, found.right), np.inf)
    measures = shares(
        rank1=places == 1,
        rank5=places <= 5,
        unanswered=~np.isfinite(found.scores).any(1),
        own_called_alike=own >= alike,
        others_called_alike=found.strangers >= alike,
    )
    best, mistakes = found.scores.max(1), []
    for row in [row for row in np.argsort(-best) if places[row] > 1][:MOST_MISTAKES]:
        query, first = survey.photos[found.queries[row]], found.pets[found.scores[row].argmax()]
        fate = f"came nearest to {first}" if np.isfinite(best[row]) else "was compared with no pet"
        mistakes.append(Mistake(f"{query.dog} {fate}", (query.path,)))
    return Evaluation(
        model,
        measures,
        [cmc_curve({"all": places})],
        mistakes,
        [f"Enrolled pets: {len(found.pets)}; queries: {len(found.queries)}"],
        [survey.photos[query].path for query in found.queries],
    )


def evaluate_looks(
    data: Path, model: ModelChoice = None, progress: Progress = silent
) -> Evaluation:
    """`data` holds a folder of photos for each pet. Those that it trained on are left out."""
    model = open_model("looks", model)
    survey = take_survey(read_noses(Path(data)), progress)
    everyone = range(len(survey.photos))
    seen = np.isin(photo_keys(survey, everyone), model.weights("seen").get("photos", []))
    pets = list(originals_by_dog(survey, everyone).values())
    if not (fresh := [photos for photos in pets if not seen[photos].any()]):
        raise InputError(f"the model was trained on all the pets in {data}; measure it on others")
    evaluation = summarise(survey, search_by_looks(survey, fresh, model, progress), model)
    if familiar := len(pets) - len(fresh):
        evaluation.notes.append(f"Left out, as the model trained on them: {familiar} pets")
    return evaluation
