"""From features to vectors of unit length, which are compared by their cosine."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Vectors = NDArray[Any]  # float32


def unit(vectors: NDArray) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), np.float32)


@dataclass(frozen=True)
class Projection:
    mean: Vectors
    matrix: Vectors

    @classmethod
    def of(cls, arrays: Mapping[str, NDArray]) -> Projection:
        return cls(**{name: array.astype(np.float32) for name, array in arrays.items()})

    def unscaled(self, features: NDArray) -> Vectors:
        return (np.asarray(features, np.float32) - self.mean) @ self.matrix

    def __call__(self, features: NDArray) -> Vectors:
        return unit(self.unscaled(features))
