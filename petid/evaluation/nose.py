"""Measure a nose model on dogs that it has not seen, and on new photos of dogs that it has."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from petid.datasets.layouts import read_noses
from petid.datasets.splits import Survey
from petid.datasets.splits import survey as take_survey
from petid.errors import InputError
from petid.evaluation import metrics
from petid.evaluation.result import (
    MOST_MISTAKES,
    Curve,
    Evaluation,
    Figure,
    Mistake,
    cmc_curve,
    shares,
)
from petid.evaluation.tracks import (
    Searched,
    Track,
    describe_members,
    make_track,
    originals_by_dog,
    score_pairs,
    search,
)
from petid.matching.scorer import PairScore
from petid.matching.thresholds import NoseThresholds
from petid.matching.verdict import FALSE_MATCH_RATE, Limits
from petid.media.decode import photo_digest, read_photo
from petid.models.catalog import ModelChoice, open_model
from petid.models.folder import Model
from petid.parallel import map_chunks, map_each
from petid.progress import Progress, silent
from petid.traits.nose.describe import Describer, Print

_SMALL_GALLERY = 40
_MOST_IMPOSTORS = 20_000  # pairs in each bootstrap round


def photo_keys(survey: Survey, members: Sequence[int]) -> NDArray[np.uint32]:
    """Short digests, by which a model remembers its training photos."""
    digests = map_each(photo_digest, [survey.photos[member].path for member in members])
    return np.array([int(digest[:8], 16) for digest in digests], np.uint32)


def _pair_figure(statistic: Callable[..., float], same: NDArray, different: NDArray) -> Figure:
    some = different[:: max(1, len(different) // _MOST_IMPOSTORS)]
    value = statistic(same, different)
    low, high = metrics.bootstrap_interval(statistic, same, some, rounds=100)
    return Figure(value, min(low, value), max(high, value), len(same))


def _measures(found: Searched, model: Model) -> dict[str, Figure]:
    known, scores = found.right >= 0, found.scores
    places = metrics.ranks(scores[known], found.right[known])
    limits = Limits.of(model.thresholds(NoseThresholds), scores.shape[1], FALSE_MATCH_RATE)
    second, first = np.sort(np.pad(scores, ((0, 0), (1, 0)), constant_values=-np.inf))[:, -2:].T
    on_skin = found.on_skin[np.arange(len(scores)), scores.argmax(1)]
    verdicts = np.array(
        [
            limits.identify(best, next_best, on_skin=skin, clear=clear)
            for best, next_best, skin, clear in zip(
                first, second, on_skin, found.clear, strict=True
            )
        ]
    )
    right = scores.argmax(1) == found.right
    measures = shares(rank1=places == 1, rank5=places <= 5)
    mean_precision = metrics.mean_average_precision
    measures["map"] = Figure(
        mean_precision(places), *metrics.bootstrap_interval(mean_precision, places), len(places)
    )
    same, different = scores[found.own], scores[~found.own]
    if len(different):
        measures["auc"] = _pair_figure(metrics.auc, same, different)
        measures["eer"] = _pair_figure(metrics.equal_error_rate, same, different)
        strict = partial(metrics.true_accepts, false_rate=0.001)
        measures["true_accepts_at_0.1pct"] = _pair_figure(strict, same, different)
    if not known.all():
        cut = np.sort(first[~known])[::-1][(~known).sum() // 100]
        measures |= shares(found_at_1pct=(right & (first > cut))[known])
    return measures | shares(
        named_right=((verdicts == "match") & right)[known],
        named_wrong=((verdicts == "match") & ~right)[known],
        known_called_unknown=verdicts[known] == "unknown",
        strangers_named=verdicts[~known] == "match",
        strangers_called_unknown=verdicts[~known] == "unknown",
    )


def pair_measures(
    same: Sequence[PairScore], different: Sequence[PairScore], model: Model
) -> dict[str, Figure]:
    limits = Limits.of(model.thresholds(NoseThresholds), 1, FALSE_MATCH_RATE)
    own, other = (
        np.array(
            [limits.compare(p.score, on_skin=p.agreement.holds, clear=p.clear) for p in pairs], str
        )
        for pairs in (same, different)
    )
    return shares(
        same_called_same=own == "same",
        same_called_different=own == "different",
        different_called_same=other == "same",
        different_called_different=other == "different",
    )


def _mistakes(survey: Survey, found: Searched) -> list[Mistake]:
    best = found.scores.max(1)
    wrong = [row for row in np.argsort(-best) if found.scores[row].argmax() != found.right[row]]
    mistakes = []
    for row in wrong[:MOST_MISTAKES]:
        query, taken = survey.photos[found.track.queries[row]], survey.photos[found.nearest[row]]
        who = f"dog {query.dog}" if found.right[row] >= 0 else f"stranger {query.dog}"
        caption = f"{who} came nearest to dog {taken.dog}, with a score of {best[row]:.1f}"
        mistakes.append(Mistake(caption, (query.path, taken.path)))
    return mistakes


def check_measurable(dogs: Sequence[list[int]]) -> None:
    if len(dogs) < 2 or not any(len(photos) > 1 for photos in dogs):
        raise InputError("measuring needs 2 dogs or more, one with 2 different photos; add photos")


def search_tracks(
    survey: Survey,
    dogs: Sequence[list[int]],
    prints: Mapping[int, Print],
    model: Model,
    progress: Progress,
) -> dict[str, Searched]:
    """The tracks "all" and "hard"; the second only if some dog was photographed twice over."""
    check_measurable(dogs)
    tracks = {name: make_track(survey, dogs, name == "hard") for name in ("all", "hard")}
    found = {name: search(survey, track, prints, model, progress) for name, track in tracks.items()}
    usable = {name: each for name, each in found.items() if (each.right >= 0).any()}
    if not usable:
        raise InputError("too few dogs have 2 different photos to measure on; add photos")
    return usable


def summarise(survey: Survey, tracks: Mapping[str, Searched], model: Model) -> Evaluation:
    measures: dict[str, Figure] = {}
    cmc, roc, firsts = {}, {}, []
    for name, found in tracks.items():
        prefix = "" if name == "all" else f"{name}_"
        measures |= {prefix + key: figure for key, figure in _measures(found, model).items()}
        known = found.right >= 0
        places = metrics.ranks(found.scores[known], found.right[known])
        firsts.extend(places == 1)
        cmc[name] = places
        false, true = metrics.roc(found.scores[found.own], found.scores[~found.own])
        steps = np.flatnonzero((np.diff(true, prepend=0) > 0) & (false > 0))
        roc[name] = (false[steps], true[steps])
    whole = tracks["all"]
    return Evaluation(
        model,
        measures | shares(rank1_both_tracks=firsts),
        [
            cmc_curve(cmc),
            Curve("ROC", "false accepts", "true accepts", roc, log_x=True),  # type: ignore[arg-type]
        ],
        _mistakes(survey, whole),
        [f"Enrolled dogs: {whole.scores.shape[1]}; queries: {len(whole.scores)}"],
        [survey.photos[query].path for query in whole.track.queries],
    )


def _small_galleries(
    survey: Survey, dogs: Sequence[list[int]], prints: Mapping[int, Print], model: Model
) -> dict[str, Figure]:
    hits: list[bool] = []
    for start in range(0, len(dogs) - _SMALL_GALLERY + 1, _SMALL_GALLERY):
        track = make_track(survey, dogs[start : start + _SMALL_GALLERY], False, strangers=False)
        found = search(survey, track, prints, model)
        hits.extend(found.scores.argmax(1) == found.right)
    return shares(rank1_among_40=hits)


def _closed_set(
    survey: Survey, track: Track, model: Model, progress: Progress
) -> dict[str, Figure]:
    """New photos of training dogs: by the model's own classes, else against the training photos."""
    if classes := model.weights("classes"):
        describer, column = Describer(model), {dog: i for i, dog in enumerate(model.card.labels)}
        queries = [q for q in track.queries if survey.photos[q].dog in column]
        features = map_chunks(
            lambda chunk: list(
                describer.run("embedder", [read_photo(survey.photos[q].path) for q in chunk])
            ),
            queries,
        )
        weight = classes["weight"].astype(np.float32)
        scores = np.array(list(features)).reshape(-1, weight.shape[1]) @ weight.T + classes["bias"]
        right = np.array([column[survey.photos[query].dog] for query in queries], np.intp)
    else:
        prints = describe_members(survey, track.enrolled + track.queries, model, progress)
        found = search(survey, track, prints, model, progress)
        scores, right = found.scores, found.right
    places = metrics.ranks(scores, right)
    return shares(closed_set_top1=places == 1, closed_set_top5=places <= 5)


def evaluate_nose(data: Path, model: ModelChoice = None, progress: Progress = silent) -> Evaluation:
    """`data` holds nose crops. Dogs that the model trained on count for the closed set alone."""
    model = open_model("nose", model)
    survey = take_survey(read_noses(Path(data)), progress)
    everyone = range(len(survey.photos))
    seen = np.isin(photo_keys(survey, everyone), model.weights("seen").get("photos", []))
    dogs = list(originals_by_dog(survey, everyone).values())
    fresh = [photos for photos in dogs if not seen[photos].any()]
    familiar = [photo for photos in dogs if seen[photos].any() for photo in photos]
    closed = Track([p for p in familiar if seen[p]], [p for p in familiar if not seen[p]])
    if familiar and not fresh and not closed.queries:
        raise InputError(f"the model was trained on all the photos in {data}; measure it on others")
    evaluation = Evaluation(model, {}, photos=[survey.photos[p].path for p in closed.queries])
    if fresh or not closed.queries:
        prints = describe_members(survey, [p for dog in fresh for p in dog], model, progress)
        tracks = search_tracks(survey, fresh, prints, model, progress)
        evaluation = summarise(survey, tracks, model)
        pairs = score_pairs(survey, tracks["all"].track, prints, model, progress=progress)
        evaluation.measures.update(pair_measures(*pairs, model))
        evaluation.measures.update(_small_galleries(survey, fresh, prints, model))
    if closed.queries:
        evaluation.measures.update(_closed_set(survey, closed, model, progress))
    evaluation.notes.extend(survey.findings())
    if familiar:
        evaluation.notes.append(
            f"The model trained on {len(dogs) - len(fresh)} of these dogs; only their new photos "
            "count, and only for the closed set"
        )
    return evaluation
