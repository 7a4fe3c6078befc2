"""Find wire, lettering and frames in a photo, and paint them out."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from petid.media.decode import Pixels, resize
from petid.models.runtime import Runner

_STRIDE = 16  # px; the network takes sides that are multiples of it
_LEAST_BLOCKED = 0.03  # share of the middle; less is mostly glints, hairs and pale backgrounds


@dataclass(frozen=True, eq=False)
class Occlusion:
    """Maps of a photo, at the size at which it was examined."""

    covered: NDArray[np.uint8]  # 1 or 0
    clarity: NDArray[np.float32]  # the share of the true fine detail that shows, 0-1

    @classmethod
    def find(cls, run: Runner, pixels: Pixels, width: int, height: int) -> Occlusion:
        size = (max(2, round(side / _STRIDE)) * _STRIDE for side in (width, height))
        logits = run(resize(pixels, *size)[None])[0]
        covered = cv2.dilate((logits[..., 0] > 0).view(np.uint8), np.ones((3, 3), np.uint8))
        return cls(np.asarray(covered, np.uint8), (1 + np.tanh(logits[..., 1] / 2)) / 2)

    @property
    def in_the_way(self) -> bool:
        """Whether enough is covered to sway a network."""
        down, across = (side // 7 for side in self.covered.shape)
        return bool(self.covered[down:-down, across:-across].mean() >= _LEAST_BLOCKED)

    def painted_out(self, pixels: Pixels) -> Pixels:
        """With what is covered filled in from around it."""
        size = pixels.shape[1::-1]
        small = resize(pixels, *self.covered.shape[::-1])
        filled = resize(np.asarray(cv2.inpaint(small, self.covered, 3, cv2.INPAINT_TELEA)), *size)
        return np.where(cv2.resize(self.covered, size)[..., None], filled, pixels)
