"""The one scorer, under match, verify, enrolment, the audit and evaluation.

A score is how unusually alike two noses look, plus how far their ridges agree beyond chance.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from petid.matching.index import EmbeddingSpace, Index, highest
from petid.models.projection import Vectors
from petid.parallel import map_each
from petid.traits.nose.describe import Print
from petid.traits.nose.quality import FAINT
from petid.traits.nose.ridges import USUAL_STRENGTH, Agreement, RidgeProbe, firmer, quality_of

SHORTLIST = 16  # photos whose ridges are compared
_MOST_RECORDS = 2  # that one dog is likely to have; what more dogs share is no evidence
_COHORT = 5  # dogs on the shortlist from which their median is a stranger's
_CLOSE_CANDIDATES = 3


@dataclass(frozen=True)
class Ranking:
    """For each dog, by its number: its score, and the row of the photo that earned it."""

    scores: NDArray[np.float32]
    rows: NDArray[np.intp]
    agreements: dict[int, Agreement]  # by row, for the shortlist; the likeliest to look at first
    clear: bool  # whether the photos are good enough that a true match would have shown

    def best(self, count: int) -> list[int]:
        return highest(self.scores, count).tolist()

    def agreement(self, dog: int) -> Agreement | None:
        return self.agreements.get(int(self.rows[dog]))

    def on_skin(self, dog: int) -> bool:
        """Whether this dog's score rests on ridges, and not on looks alone."""
        return bool((agreement := self.agreement(dog)) and agreement.holds)


def _less_what_is_common(agreements: Sequence[Agreement], dogs: NDArray) -> list[Agreement]:
    """A patch that agrees with several dogs shows something that they share, and not a print."""
    if len(distinct := np.unique(dogs)) <= _MOST_RECORDS:
        return list(agreements)
    patches = np.stack([agreement.correlations for agreement in agreements])
    by_dog = np.stack([patches[dogs == dog].max(0) for dog in distinct])
    common = np.sort(by_dog, 0)[-_MOST_RECORDS - 1]
    return [agreement.without(common) for agreement in agreements]


def _chance_excess(strengths: NDArray, dogs: NDArray) -> float:
    """T-normalisation: how much more than usual this photo's ridges agree with any dog's."""
    firsts = np.unique(dogs, return_index=True)[1]
    return float(np.median(strengths[firsts])) - USUAL_STRENGTH if len(firsts) >= _COHORT else 0


def rank(
    index: Index,
    query: Print,
    *,
    also: Sequence[int] = (),
    ignored: NDArray[np.bool_] | None = None,
    shortlist: int = SHORTLIST,
    cosines: Vectors | None = None,
) -> Ranking:
    """Score every dog. The rows in `also` have their ridges compared however unlike they look,
    and those `ignored` are as if not enrolled. `cosines` are the query's, if already known.
    """
    limits = index.space.thresholds
    scores, nearest = index.likeness(query.features, shortlist, ignored, cosines)
    rows = list(dict.fromkeys([*nearest.tolist(), *also]))
    stored = index.fetch_ridges(rows)
    agreements = list(map_each(RidgeProbe(query.ridges).compare, stored))
    agreements = _less_what_is_common(agreements, index.dogs[rows])
    strengths = np.array([agreement.strength for agreement in agreements], np.float32)
    strengths -= _chance_excess(strengths, index.dogs[rows])
    scores[rows] += limits.ridge_weight * np.maximum(strengths - limits.ridge_chance, 0)

    best = np.full(index.dog_count, -np.inf, np.float32)
    np.maximum.at(best, index.dogs, scores)
    winners = np.flatnonzero(scores == best[index.dogs])
    earned_by = np.empty(index.dog_count, np.intp)
    earned_by[index.dogs[winners]] = winners

    # A likely dog that is known by blurred photos alone cannot be ruled out either.
    known_by: dict[int, float] = {}
    for dog, ridges in zip(index.dogs[rows].tolist(), stored, strict=True):
        known_by[dog] = max(known_by.get(dog, 0), quality_of(ridges))
    clear = quality_of(query.ridges) >= limits.clear and all(
        quality >= FAINT for quality in list(known_by.values())[:_CLOSE_CANDIDATES]
    )
    return Ranking(best, earned_by, dict(zip(rows, agreements, strict=True)), clear)


@dataclass(frozen=True)
class PairScore:
    """Of two photos alone: no other photo has a say in it."""

    score: float
    agreement: Agreement  # of the first with the second
    clear: bool


def score_pair(space: EmbeddingSpace, first: Print, second: Print) -> PairScore:
    """Each is searched for in a gallery of the other, so their order does not matter."""
    there, back = (
        rank(Index.of_prints(space, [other], [0]), query)
        for query, other in ((first, second), (second, first))
    )
    agreement = firmer(there.agreements[0], back.agreements[0])
    score = round(float(there.scores[0] + back.scores[0]) / 2, 4)
    return PairScore(score, agreement, there.clear and back.clear)
