"""How alike a nose looks to each of a set of prints, before any ridge is compared."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from petid.matching.adaptation import Adaptation, WithinClassWhitening
from petid.matching.thresholds import NoseThresholds
from petid.models.folder import Model
from petid.models.projection import Vectors, unit
from petid.traits.nose.describe import Print

# Among a few dogs, one breed in one room looks alike; so looks alone must never reach a name.
_MOST_BY_LOOKS = 1.6
_LOOKALIKES = 20  # photos of other dogs by which a photo's hubness is judged
MOST_FITTED = 4000  # photos; more cost time and teach the adaptation little

type FetchRidges = Callable[[Sequence[int]], Sequence[NDArray[np.int8]]]


def highest(values: NDArray, count: int) -> NDArray[np.intp]:
    """Their places, from the highest down."""
    near = np.argpartition(-values, min(count, len(values)) - 1)[:count]
    return near[np.argsort(-values[near], kind="stable")]


class EmbeddingSpace:
    """How a model's features become vectors.

    One with a prior adapts to each gallery on top. The others' features are vectors already.
    """

    def __init__(self, model: Model, shrinkage: float = 1) -> None:
        self.thresholds, self._shrinkage = model.thresholds(NoseThresholds), shrinkage
        arrays = model.weights("prior")
        self._prior = WithinClassWhitening.of(arrays) if arrays else None
        self.adapts = self._prior is not None

    def plain(self, features: NDArray) -> Vectors:
        return unit(self._prior(features) if self._prior else features.astype(np.float32))

    def leans_on_prior(self, dogs: int) -> bool:
        return self.adapts and dogs < self.thresholds.crowd

    def among_strangers(self, cosines: Vectors) -> Vectors:
        """Plain cosines in standard deviations above those that strangers were measured to have."""
        return (cosines - self.thresholds.stranger_mean) / self.thresholds.stranger_spread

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

    def cosines(self, features: NDArray) -> Vectors:
        return self.vectors @ self.space.vectors(features, self.adaptation)

    def _z_normalised(self, cosines: Vectors, ignored: NDArray[np.bool_]) -> Vectors:
        """In standard deviations above the cosines of the other dogs than the nearest."""
        nearest = self.dogs[np.where(ignored, -1, cosines).argmax()]
        crowd = cosines[(self.dogs != nearest) & ~ignored]
        if len(crowd) < 2:
            return np.zeros_like(cosines)
        return (cosines - crowd.mean()) / (crowd.std() + 1e-6)

    def hubness(self, rows: NDArray) -> Vectors:
        """How like its nearest strangers each of these photos is, beyond the average of them.

        A blurred or ordinary nose resembles every query a little, and would come first too often.
        """
        crowd = slice(None, None, -(-len(self.dogs) // MOST_FITTED))
        cosines = self.vectors[rows] @ self.vectors[crowd].T
        cosines[self.dogs[rows, None] == self.dogs[crowd]] = -1
        nearest = np.partition(cosines, -_LOOKALIKES)[:, -_LOOKALIKES:].mean(1)
        return nearest - nearest.mean()

    def _standardised(self, features: NDArray, cosines: Vectors, ignored: NDArray) -> Vectors:
        """A few dogs are no yardstick, so the model's own figures for strangers stand in, and
        give way as the gallery grows to a crowd.
        """
        if not self.space.adapts:
            return self.space.among_strangers(cosines)
        measured = self._z_normalised(cosines, ignored)
        if self.plain is None:
            return measured
        expected = self.space.among_strangers(self.plain @ self.space.plain(features))
        expected = _MOST_BY_LOOKS * np.tanh(expected / _MOST_BY_LOOKS)
        trust = max(0.0, math.log(self.dog_count / 4, self.space.thresholds.crowd / 4))
        return trust * measured + (1 - trust) * expected

    def likeness(
        self,
        features: NDArray,
        shortlist: int,
        ignored: NDArray[np.bool_] | None = None,
        cosines: Vectors | None = None,
    ) -> tuple[Vectors, NDArray[np.intp]]:
        """How unusually alike each photo is, and the rows of the likest, in order."""
        ignored = np.zeros(len(self.dogs), bool) if ignored is None else ignored
        cosines = self.cosines(features) if cosines is None else cosines.copy()
        count = min(shortlist, int((~ignored).sum()))
        crowded = self.dog_count >= self.space.thresholds.crowd
        if crowded and count:
            nearest = highest(np.where(ignored, -np.inf, cosines), count)
            cosines[nearest] -= self.hubness(nearest)
        scores = np.where(ignored, -np.inf, self._standardised(features, cosines, ignored))
        return scores, nearest if crowded and count else highest(scores, count)
