"""Compare two ridge maps: spots that find each other, and whose neighbours agree."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_RIM, _STEP = 2, 2  # cells left out at the edge; cells between the spots that are looked for


@dataclass(frozen=True)
class Agreement:
    """Arrays over the first nose's spots; places are (x, y) as fractions of the view."""

    here: NDArray[np.float32]
    there: NDArray[np.float32]
    weights: NDArray[np.float32]

    @property
    def firm(self) -> NDArray[np.bool_]:
        return self.weights > 0.5

    @property
    def strength(self) -> float:
        return float(np.sqrt(self.weights.mean()))


def compare_ridges(first: NDArray[np.int8], second: NDArray[np.int8]) -> Agreement:
    side, _, width = second.shape
    grid = slice(_RIM, side - _RIM, _STEP)
    here = np.dstack(np.meshgrid(np.arange(side)[grid], np.arange(side)[grid]))
    spots = first[grid, grid].reshape(-1, width).astype(np.float32)
    similarity = spots @ second.reshape(-1, width).astype(np.float32).T
    best = similarity.argmax(1).reshape(here.shape[:2])
    there = np.dstack([best % side, best // side])
    shift = there - here
    around = np.lib.stride_tricks.sliding_window_view(
        np.pad(shift, ((1, 1), (1, 1), (0, 0)), constant_values=4 * side), (3, 3), (0, 1)
    )
    support = ((np.abs(around - shift[..., None, None]).max(2) <= 1).sum((2, 3)) - 1) / 8
    return Agreement(here.reshape(-1, 2) / side, there.reshape(-1, 2) / side, support.ravel() ** 2)
