"""Adapt features to a set of dogs: play down whatever varies among the photos of one dog."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from petid.models.projection import Projection, Vectors

WIDTH = 1024
_BETWEEN_DOGS = 0.03  # weight of the spread among dogs, which is whitened a little too


def class_means(rows: Vectors, pets: Sequence[object] | NDArray) -> Vectors:
    """For each row, the mean of its pet's rows."""
    _, numbers = np.unique(np.asarray(pets), return_inverse=True)
    means = np.zeros((numbers.max() + 1, rows.shape[1]), np.float32)
    for row, number in zip(rows, numbers, strict=True):
        means[number] += row
    means /= np.bincount(numbers)[:, None]
    return means[numbers]


def _axes(rows: Vectors, most: int) -> tuple[Vectors, Vectors]:
    """The main directions of `rows` (as columns), and the sum of squares along each."""
    few = len(rows) < rows.shape[1]  # then the small Gram matrix has the same eigenvalues
    squares, directions = np.linalg.eigh(rows @ rows.T if few else rows.T @ rows)
    kept = np.flatnonzero(squares > max(squares[-1] * 1e-5, 1e-6))[-most:]
    squares, directions = squares[kept], directions[:, kept]
    return (rows.T @ directions / np.sqrt(squares) if few else directions), squares


@dataclass(frozen=True)
class WithinClassWhitening:
    """Standardise, then shrink the directions in which one dog's photos differ."""

    mean: Vectors
    spread: Vectors
    directions: Vectors  # features × k
    factors: Vectors  # k; each direction is multiplied by 1 + its factor

    @classmethod
    def fit(
        cls, features: NDArray, dogs: Sequence[object] | NDArray, most: int, shrinkage: float = 1
    ) -> WithinClassWhitening:
        """Directions with less than `shrinkage` times the mean variance are hardly damped."""
        features = np.asarray(features, np.float32)
        mean, spread = features.mean(0), features.std(0)
        # With few photos a feature's own spread is mostly chance, so it leans on the average.
        spread += (0.3 + 10 / len(features)) * np.median(spread) + 1e-6
        rows = (features - mean) / spread
        differences = rows - np.float32(1 - _BETWEEN_DOGS**0.5) * class_means(rows, dogs)
        directions, squares = _axes(differences, most)
        floor = shrinkage * squares.sum() / rows.shape[1]
        return cls(mean, spread, directions, np.sqrt(floor / (squares + floor)) - 1)

    @classmethod
    def neutral(cls, width: int) -> WithinClassWhitening:
        """For features that training has whitened already."""
        zeros = np.zeros(width, np.float32)
        return cls(zeros, zeros + 1, zeros[:, None], zeros[:1])

    def whiten(self, rows: Vectors) -> Vectors:
        return rows + ((rows @ self.directions) * self.factors) @ self.directions.T

    def __call__(self, features: NDArray) -> Vectors:
        return self.whiten((np.asarray(features, np.float32) - self.mean) / self.spread)

    @classmethod
    def of(cls, arrays: Mapping[str, NDArray]) -> WithinClassWhitening:
        return cls(**{name: array.astype(np.float32) for name, array in arrays.items()})


@dataclass(frozen=True)
class Adaptation(Projection):
    """A whitening and a projection to at most WIDTH numbers, folded into one matrix."""

    @classmethod
    def fit(
        cls, features: NDArray, dogs: Sequence[object] | NDArray, shrinkage: float = 1
    ) -> Adaptation:
        whitening = WithinClassWhitening.fit(features, dogs, len(features), shrinkage)
        axes, _ = _axes(whitening(features), WIDTH)
        return cls(whitening.mean, whitening.whiten(axes.T).T / whitening.spread[:, None])
