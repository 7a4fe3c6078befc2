"""Fit a nose model's thresholds on dogs that it has not seen, through the scorer that serves it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from petid.datasets.splits import Survey
from petid.evaluation.nose import search_tracks
from petid.evaluation.tracks import Searched, make_track, score_pairs, search
from petid.matching.index import EmbeddingSpace
from petid.matching.scorer import PairScore
from petid.matching.thresholds import NoseThresholds
from petid.matching.verdict import FALSE_MATCH_RATE
from petid.models.folder import Model
from petid.models.thresholds import stored_thresholds
from petid.progress import Progress
from petid.traits.nose.describe import Print

_ENOUGH_DOGS = 40  # to see the tail of the strangers' scores
_SMALL, _MOST_SMALL = 60, 8  # dogs of a small gallery with its strangers; such galleries
_PAIRS = 5000  # of different dogs, about
_PAIR_RATE = 0.4 * FALSE_MATCH_RATE  # a pair has no crowd to show what is common, so a margin
_LEAST_LIMIT = 3.0  # well above what looks alone can score, for littermates' sake
_TRUE_PAIRS_RULED_OUT = 0.035  # on the hard track
_FEW_RULED_OUT = 0.01  # of the enrolled dogs of a small gallery
_STRANGERS_RULED_OUT = 0.30  # in the whole gallery; more would rule out too many enrolled dogs
_STRANGER_PAIRS_QUESTIONED = 0.87


def _with(model: Model, thresholds: NoseThresholds) -> Model:
    rounded = {name: float(f"{value:.4g}") for name, value in stored_thresholds(thresholds).items()}
    return model.with_card(replace(model.card, thresholds=model.card.thresholds | rounded))


def _with_yardstick(model: Model, prints: Sequence[Print], dogs: Sequence[str]) -> Model:
    space, owners = EmbeddingSpace(model), np.array(dogs[:3000])
    vectors = space.plain(np.stack([each.features for each in prints[:3000]]))
    cosines = (vectors @ vectors.T)[owners[:, None] != owners]
    mean, spread = float(cosines.mean()), float(cosines.std()) + 1e-6
    return _with(model, replace(space.thresholds, stranger_mean=mean, stranger_spread=spread))


def _reached_by(scores: NDArray, rate: float) -> float:
    """The score that this share reach, read off an exponential tail. It passes over the very
    highest, which are mostly one dog under two IDs.
    """
    falling = np.sort(scores)[::-1]
    places = np.unique(np.geomspace(3, max(8, 6 * rate * len(scores)), 12).astype(int))
    places = places[places < len(scores)]
    slope, origin = np.polyfit(np.log(len(scores) / (places + 1)), falling[places], 1)
    return float(origin - slope * math.log(rate))


def _false_names(searches: Sequence[Searched]) -> NDArray:
    """For each query, the best score of a wrong dog that its ridges would let be named."""
    return np.concatenate([np.where(s.on_skin & ~s.own, s.scores, 0).max(1) for s in searches])


def _ruling_out(scores: NDArray, clear: NDArray, share: float) -> float:
    """The limit under which this share of all the cases are ruled out."""
    return float(np.quantile(scores[clear], min(1, share / clear.mean()))) if clear.any() else 0


def _best_scores(searches: Sequence[Searched], enrolled: bool) -> tuple[NDArray, NDArray]:
    """Of the enrolled dogs' queries or the strangers', and whether each may rule dogs out."""
    rows = [(each, (each.right >= 0) == enrolled) for each in searches]
    return (
        np.concatenate([each.scores.max(1)[wanted] for each, wanted in rows]),
        np.concatenate([each.clear[wanted] for each, wanted in rows]),
    )


def _columns(pairs: Sequence[PairScore]) -> tuple[NDArray, NDArray]:
    return np.array([pair.score for pair in pairs]), np.array([pair.clear for pair in pairs], bool)


def calibrate(
    model: Model,
    survey: Survey,
    dogs: Sequence[list[int]],
    prints: Mapping[int, Print],
    progress: Progress,
) -> tuple[Model, dict[str, Searched]]:
    """The model with limits laid through pairs, small galleries and the whole one, as
    matching.verdict draws them; and the searches of the whole one.
    """
    members = [photo for photos in dogs for photo in photos]
    model = _with_yardstick(
        model, [prints[photo] for photo in members], [survey.photos[photo].dog for photo in members]
    )
    limits, tracks = (
        model.thresholds(NoseThresholds),
        search_tracks(survey, dogs, prints, model, progress),
    )
    whole = list(tracks.values())
    count = whole[0].scores.shape[1]
    if count < _ENOUGH_DOGS:  # so few can show that the limits are too low, never too high
        lowest = _false_names(whole).max() - limits.slope * math.log((~whole[0].own).sum())
        return _with(model, replace(limits, origin=max(limits.origin, float(lowest)))), tracks

    hardest = whole[-1].track
    others = min(8, -(-_PAIRS // len(hardest.queries)))
    same, different = score_pairs(survey, hardest, prints, model, others, progress)
    small = [
        search(survey, make_track(survey, dogs[start:][:_SMALL], False), prints, model, progress)
        for start in range(0, max(1, len(dogs) - _SMALL + 1), _SMALL)[:_MOST_SMALL]
    ]
    few = small[0].scores.shape[1]

    alone = _reached_by(np.array([p.score * p.agreement.holds for p in different]), _PAIR_RATE)
    alone = max(alone, _LEAST_LIMIT)
    among = {few: _false_names(small), count: _false_names(whole)}
    slope = max(
        0.1,
        *((_reached_by(s, FALSE_MATCH_RATE) - alone) / math.log(n) for n, s in among.items()),
    )
    unknown_alone = _ruling_out(*_columns(same), _TRUE_PAIRS_RULED_OUT)
    unknown_most = max(
        unknown_alone, _ruling_out(*_best_scores(whole, False), _STRANGERS_RULED_OUT)
    )
    rise = (unknown_most - unknown_alone) / math.log(count / 3)
    if count > 2 * few:  # so steep that it passes under the small galleries' limit too
        unknown_few = _ruling_out(*_best_scores(small, True), _FEW_RULED_OUT)
        rise = max(rise, (unknown_most - unknown_few) / math.log(count / few))
    fitted = replace(
        limits,
        origin=alone + slope * math.log(FALSE_MATCH_RATE),
        slope=slope,
        unknown_alone=unknown_alone,
        unknown_from=count / math.exp((unknown_most - unknown_alone) / max(rise, 1e-6)),
        unknown_slope=rise,
        unknown_most=unknown_most,
        unlike=float(np.quantile(_columns(different)[0], _STRANGER_PAIRS_QUESTIONED)),
    )
    return _with(model, fitted), tracks
