"""Rank the pets of one species by their looks. No score here may name a pet or rule one out."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from petid.matching.pooling import halfway
from petid.models.projection import unit

type Scores = NDArray[np.float32]


@dataclass(frozen=True)
class LooksThresholds:
    alike: float  # from this score up, two pets are worth a person's look


def looks_similarity(first: NDArray, second: NDArray) -> float:
    """The cosine of two photos' features."""
    return float(unit(first.astype(np.float32)) @ unit(second.astype(np.float32)))


class LooksIndex:
    """`features` has a row for each photo, and `pets` the number of each photo's pet."""

    def __init__(self, features: NDArray, pets: NDArray) -> None:
        self._rows = np.argsort(pets, kind="stable")  # so that a pet's photos lie side by side
        self.pets, self._starts, self._counts = np.unique(
            np.asarray(pets)[self._rows], return_index=True, return_counts=True
        )
        self._vectors = unit(features[self._rows].astype(np.float32))

    def _scored(self, vectors: NDArray) -> tuple[Scores, NDArray[np.intp]]:
        cosines = vectors @ self._vectors.T  # queries × photos
        best = np.maximum.reduceat(cosines, self._starts, 1)
        by_query = (best + np.add.reduceat(cosines, self._starts, 1) / self._counts) / 2
        winners = np.flatnonzero(cosines.max(0) == np.repeat(best.max(0), self._counts))
        earned_by = winners[np.searchsorted(winners, self._starts)]
        return halfway(by_query).astype(np.float32), self._rows[earned_by]

    def scores(self, queries: NDArray) -> tuple[Scores, NDArray[np.intp]]:
        """For these photos of one pet: a score for each of `pets`, and its likest photo's row."""
        return self._scored(unit(np.atleast_2d(queries).astype(np.float32)))

    def between(self, some: NDArray, others: NDArray) -> Scores:
        """A row for each of `some` pets, searched for by all its photos among the `others`."""
        columns = np.searchsorted(self.pets, others)
        rows = [
            self._scored(self._vectors[self._starts[at] :][: self._counts[at]])[0][columns]
            for at in np.searchsorted(self.pets, some)
        ]
        return np.array(rows, np.float32).reshape(len(some), len(others))
