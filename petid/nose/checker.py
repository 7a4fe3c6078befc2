"""A second opinion on the detector's finds, from networks that have seen more than pets."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from petid.models.folder import Model
from petid.models.head import head_logits
from petid.nose.windows import Sighting, checker_view, render
from petid.photos.decode import Pixels

_HEAD_AND_SHOULDERS = 7  # nose widths
_PLAINLY_A_PET = 0.25  # share of an ImageNet classifier's belief; about 9 pets in 10 get more


class Checker:
    def __init__(self, model: Model) -> None:
        self._model, self._head = model, model.weights("checker.head")

    def _pet_around(self, pixels: Pixels, seen: Sighting) -> float:
        size, (height, width) = self._model.card.networks["context"].size, pixels.shape[:2]
        span = min(_HEAD_AND_SHOULDERS * max(seen.side, 4), height, width)
        x, y = np.clip([seen.x, seen.y], span / 2, [width - span / 2, height - span / 2])
        view = render(pixels, x, y, size / span, size, size)
        return float(self._model.runner("context")(view[None])[0, -1])

    def odds(self, pixels: Pixels, sightings: Sequence[Sighting], fills: Sequence[bool]) -> NDArray:
        """By how much to multiply each find's odds: does it look like a nose, and on a pet?"""
        square = max(pixels.shape[:2]) < 1.05 * min(pixels.shape[:2])
        limits = self._model.card.thresholds
        odds = np.full(len(sightings), limits["crop_odds" if square else "close_up_odds"])
        for place in np.flatnonzero(np.logical_not(fills)).tolist():
            odds[place] = min(1, self._pet_around(pixels, sightings[place]) / _PLAINLY_A_PET) ** 2
        if worth_it := np.flatnonzero(odds > 0.01).tolist():
            views = np.stack([checker_view(pixels, sightings[place]) for place in worth_it])
            odds[worth_it] *= np.exp(head_logits(self._model.runner("checker")(views), self._head))
        return odds
