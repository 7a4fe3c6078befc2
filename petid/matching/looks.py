"""Rank the pets of one species by their looks. No score here may name a pet or rule one out."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from petid.matching.adaptation import class_means
from petid.matching.index import MOST_FITTED
from petid.matching.pooling import halfway
from petid.models.projection import Projection, Vectors, unit

type Scores = NDArray[np.float32]

# What the model has learnt of pets in general weighs as much as this many of a gallery's photos.
_PRIOR_SCATTER, _PRIOR_MEAN = 100, 50
_MOST_WEIGHT = 2  # of a gallery's scatter, beside the model's


@dataclass(frozen=True)
class LooksThresholds:
    alike: float  # from this score up, two pets resemble each other
    possible: float  # from this one up, a lost pet and a found one are worth a person's look


def looks_similarity(first: NDArray, second: NDArray) -> float:
    """The cosine of two photos' features."""
    return float(unit(first.astype(np.float32)) @ unit(second.astype(np.float32)))


def within_pet_scatter(features: Vectors, pets: NDArray) -> tuple[Vectors, int]:
    """Of each photo's difference from its pet's mean; and its degrees of freedom."""
    differences = features - class_means(features, pets)
    return differences.T @ differences, len(pets) - len(np.unique(pets))


def inverse_root(matrix: Vectors) -> Vectors:
    values, vectors = np.linalg.eigh(matrix)
    return (vectors / np.sqrt(values)) @ vectors.T


def adapt_looks(features: Vectors, pets: NDArray) -> Projection:
    """Within-class whitening on top of the model's own: the more photos, the more they count."""
    scatter, freedom = within_pet_scatter(features, pets)
    scatter /= max(_PRIOR_SCATTER, freedom / _MOST_WEIGHT)
    matrix = inverse_root(np.eye(len(scatter), dtype=np.float32) + scatter)
    return Projection(features.sum(0) / (len(features) + _PRIOR_MEAN), matrix)


class LooksIndex:
    """`features` has a row for each photo, and `pets` the number of each photo's pet.

    An `earlier` index, of the first of these rows, saves work and changes no score.
    """

    _adaptation: Projection
    _by_row: Vectors

    def __init__(self, features: NDArray, pets: NDArray, earlier: LooksIndex | None = None) -> None:
        pets = np.asarray(pets)
        if earlier and len(earlier._by_row) >= MOST_FITTED:
            self._adaptation, known = earlier._adaptation, earlier._by_row
            self._by_row = np.vstack([known, self._adaptation(features[len(known) :])])
        else:
            fitted = features[:MOST_FITTED].astype(np.float32)
            self._adaptation = adapt_looks(fitted, pets[:MOST_FITTED])
            self._by_row = self._adaptation(features)
        self._rows = np.argsort(pets, kind="stable")  # so that a pet's photos lie side by side
        self.pets, self._starts, self._counts = np.unique(
            pets[self._rows], return_index=True, return_counts=True
        )

    def _scored(self, vectors: Vectors) -> tuple[Scores, NDArray[np.intp]]:
        cosines = (vectors @ self._by_row.T)[:, self._rows]  # queries × photos
        best = np.maximum.reduceat(cosines, self._starts, 1)
        by_query = (best + np.add.reduceat(cosines, self._starts, 1) / self._counts) / 2
        winners = np.flatnonzero(cosines.max(0) == np.repeat(best.max(0), self._counts))
        earned_by = winners[np.searchsorted(winners, self._starts)]
        return halfway(by_query).astype(np.float32), self._rows[earned_by]

    def scores(self, queries: NDArray) -> tuple[Scores, NDArray[np.intp]]:
        """For these photos of one pet: a score for each of `pets`, and its likest photo's row."""
        return self._scored(self._adaptation(np.atleast_2d(queries)))

    def between(self, some: NDArray, others: NDArray) -> Scores:
        """A row for each of `some` pets, searched for by all its photos among the `others`."""
        columns = np.searchsorted(self.pets, others)
        photos = (
            self._rows[self._starts[at] :][: self._counts[at]]
            for at in np.searchsorted(self.pets, some)
        )
        rows = [self._scored(self._by_row[own])[0][columns] for own in photos]
        return np.array(rows, np.float32).reshape(len(some), len(others))
