"""Search a set of prints: a quick look at all of them, then the ridges of a shortlist."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from petid.matching.adaptation import Adaptation, WithinClassWhitening
from petid.models.folder import Model
from petid.models.projection import Vectors, unit
from petid.parallel import map_each
from petid.traits.nose.describe import Print
from petid.traits.nose.ridges import RidgeProbe

SHORTLIST = 16  # photos whose ridges are compared
# Among a few dogs, one breed in one room looks alike; so looks alone must never reach a name.
_MOST_BY_LOOKS = 1.6
_LOOKALIKES = 20  # photos of other dogs by which a photo's hubness is judged
MOST_FITTED = 4000  # photos; more cost time and teach the adaptation little

type FetchRidges = Callable[[Sequence[int]], Sequence[NDArray[np.int8]]]


@dataclass(frozen=True)
class Ranking:
    """For each dog, by its number: its score, and the row of the photo that earned it."""

    scores: NDArray[np.float32]
    rows: NDArray[np.intp]

    def best(self, count: int) -> NDArray[np.intp]:
        near = np.argpartition(-self.scores, min(count, len(self.scores)) - 1)[:count]
        return near[np.argsort(-self.scores[near], kind="stable")]


class EmbeddingSpace:
    """How a model's features become vectors. A trained model's are vectors already.

    The default model has a prior, learnt from no user's dog, and adapts to each gallery on top.
    """

    def __init__(self, model: Model, shrinkage: float = 1) -> None:
        self.thresholds, self._shrinkage = model.card.thresholds, shrinkage
        arrays = model.weights("prior")
        self._prior = WithinClassWhitening.of(arrays) if arrays else None
        self.adapts = self._prior is not None

    def plain(self, features: NDArray) -> Vectors:
        return unit(self._prior(features) if self._prior else features.astype(np.float32))

    def leans_on_prior(self, dogs: int) -> bool:
        return self.adapts and dogs < self.thresholds["crowd"]

    def among_strangers(self, cosines: Vectors) -> Vectors:
        """Plain cosines in standard deviations above those that strangers were measured to have."""
        return (cosines - self.thresholds["stranger_mean"]) / self.thresholds["stranger_spread"]

    def fit(self, features: NDArray, dogs: NDArray) -> Adaptation | None:
        enough = self.adapts and len(set(dogs)) > 2
        return Adaptation.fit(features, dogs, self._shrinkage) if enough else None

    def vectors(self, features: NDArray, adaptation: Adaptation | None) -> Vectors:
        return adaptation(features) if adaptation else self.plain(features)


@dataclass(frozen=True)
class Index:
    space: EmbeddingSpace
    dogs: NDArray[np.intp]  # each photo's dog, numbered from 0 with no gaps
    vectors: Vectors
    adaptation: Adaptation | None
    fetch_ridges: FetchRidges
    plain: Vectors | None = None  # unadapted vectors too, while the dogs are few

    @classmethod
    def fit(
        cls, space: EmbeddingSpace, features: NDArray, dogs: NDArray, fetch: FetchRidges
    ) -> Index:
        step = -(-len(dogs) // MOST_FITTED)
        sample = dogs % step == 0
        adaptation = space.fit(features[sample], dogs[sample])
        vectors = space.vectors(features, adaptation)
        few = space.leans_on_prior(dogs.max() + 1)
        plain = (space.plain(features) if adaptation else vectors) if few else None
        return cls(space, dogs, vectors, adaptation, fetch, plain)

    @classmethod
    def of_prints(
        cls, space: EmbeddingSpace, prints: Sequence[Print], dogs: Sequence[object]
    ) -> Index:
        features = np.stack([each.features for each in prints])
        numbers = np.unique(np.asarray(dogs), return_inverse=True)[1]
        return cls.fit(space, features, numbers, lambda rows: [prints[row].ridges for row in rows])

    @property
    def dog_count(self) -> int:
        return int(self.dogs.max()) + 1

    def z_normalised(self, similarity: Vectors, ignored: NDArray | None = None) -> Vectors:
        """Cosines in standard deviations above those of the other dogs than the nearest."""
        if ignored is not None:
            similarity = np.where(ignored, -1, similarity)
        others = self.dogs != self.dogs[similarity.argmax()]
        crowd = similarity[others if ignored is None else others & ~ignored]
        if len(crowd) < 2:
            return np.zeros_like(similarity)
        return (similarity - crowd.mean()) / (crowd.std() + 1e-6)

    def resemblance(
        self, features: NDArray, ignored: NDArray | None = None, similarity: Vectors | None = None
    ) -> Vectors:
        """How unusually alike each photo is. A few dogs are no yardstick, so the model's own
        figures for strangers stand in, and give way as the gallery grows to a crowd.
        """
        if similarity is None:
            similarity = self.vectors @ self.space.vectors(features, self.adaptation)
        if not self.space.adapts:
            return self.space.among_strangers(similarity)
        z_normalised = self.z_normalised(similarity, ignored)
        if self.plain is None:
            return z_normalised
        limits = self.space.thresholds
        expected = self.space.among_strangers(self.plain @ self.space.plain(features))
        expected = _MOST_BY_LOOKS * np.tanh(expected / _MOST_BY_LOOKS)
        trust = max(0.0, float(np.log(self.dog_count / 4) / np.log(limits["crowd"] / 4)))
        return trust * z_normalised + (1 - trust) * expected

    def hubness(self, rows: NDArray) -> Vectors:
        """How like its nearest strangers each of these photos is, beyond the average of them.

        A blurred or ordinary nose resembles every query a little, and would come first too often.
        """
        crowd = slice(None, None, -(-len(self.dogs) // MOST_FITTED))
        cosines = self.vectors[rows] @ self.vectors[crowd].T
        cosines[self.dogs[rows, None] == self.dogs[crowd]] = -1
        nearest = np.partition(cosines, -_LOOKALIKES)[:, -_LOOKALIKES:].mean(1)
        return nearest - nearest.mean()

    def verified(self, query: Print, rows: Sequence[int]) -> NDArray:
        """What the ridges of these photos add to their scores; never less than 0."""
        probe = RidgeProbe(query.ridges)
        strengths = map_each(lambda ridges: probe.compare(ridges).strength, self.fetch_ridges(rows))
        limits = self.space.thresholds
        beyond_chance = np.maximum(np.fromiter(strengths, np.float32) - limits["ridge_chance"], 0)
        return limits["ridge_weight"] * beyond_chance

    def search(self, query: Print, also: Sequence[int] = ()) -> Ranking:
        """`also` are rows to put on the shortlist however little they resemble the query."""
        similarity = self.vectors @ self.space.vectors(query.features, self.adaptation)
        scores = self.resemblance(query.features, similarity=similarity)
        nearest = np.argpartition(-scores, min(SHORTLIST, len(scores)) - 1)[:SHORTLIST]
        shortlist = np.union1d(nearest, np.array(also, np.intp))
        if self.dog_count >= self.space.thresholds["crowd"]:
            similarity[shortlist] -= self.hubness(shortlist)
            scores = self.resemblance(query.features, similarity=similarity)
        scores[shortlist] += self.verified(query, shortlist.tolist())
        best = np.full(self.dog_count, -np.inf, np.float32)
        np.maximum.at(best, self.dogs, scores)
        winners = np.flatnonzero(scores == best[self.dogs])
        rows = np.empty(self.dog_count, np.intp)
        rows[self.dogs[winners]] = winners
        return Ranking(best, rows)


def pool(rankings: Sequence[Ranking]) -> tuple[Ranking, NDArray[np.intp]]:
    """One ranking from several photos of one dog, and which photo did best for each candidate.

    Halfway between the best and the mean: a poor photo cannot sink a dog, nor one fluke name it.
    """
    scores = np.stack([ranking.scores for ranking in rankings])
    best = scores.argmax(0)
    rows = np.stack([ranking.rows for ranking in rankings])[best, np.arange(scores.shape[1])]
    return Ranking((scores.max(0) + scores.mean(0)) / 2, rows), best
