"""A nose crop made ready to be described: uncovered, upright, and with its skin marked."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from petid.media.decode import Pixels, resize
from petid.models.catalog import open_model
from petid.models.folder import Model
from petid.traits.boxes import cut
from petid.traits.nose.inset import find_inset
from petid.traits.nose.occlusion import Occlusion
from petid.traits.nose.ridges import SIDE

_LEAST_TILT = 10  # degrees; less is not worth the blur of a turn
_SIDEWAYS = 50  # degrees
_AS_GIVEN = 0.4  # the vote for a photo being upright as it comes; each network has about 1
_LEAST_SKIN = -3.5  # logit; at 0 the outline runs inside the nose, as the training labels did


@cache
def bundled_helpers(device: str) -> Model:
    return open_model("nose", "bundled", device)


def helpers_of(model: Model) -> Model:
    """The model whose occlusion, skin and upright networks serve this one: itself if it can."""
    return model if "occlusion" in model.card.networks else bundled_helpers(model.device)


def turn[Image: NDArray](image: Image, degrees: float, border: int = cv2.BORDER_REPLICATE) -> Image:
    """Anticlockwise about the centre."""
    height, width = image.shape[:2]
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, 1)
    return cv2.warpAffine(image, matrix, (width, height), flags=cv2.INTER_CUBIC, borderMode=border)  # type: ignore[return-value]


def _uncovered(crop: Pixels, helpers: Model) -> tuple[Pixels, Occlusion]:
    occlusion = Occlusion.find(helpers.runner("occlusion"), crop, SIDE, SIDE)
    page = np.ones(crop.shape[:2], np.uint8)
    cut(page, find_inset(crop))[:] = 0
    occlusion.covered[cv2.dilate(cv2.resize(page, (SIDE, SIDE)), np.ones((5, 5))) > 0] = 1
    return occlusion.painted_out(crop) if occlusion.in_the_way or page.any() else crop, occlusion


def _tilt(seen: NDArray, rough: complex) -> float:
    """The upright network, which has `seen` each quarter turn, is exact near upright but blind to
    upside down. The skin network's `rough` direction is the opposite. So both choose the quarter
    turn, and the first reads it.
    """
    directions = (seen[:, 0] + 1j * seen[:, 1]) * (-1j) ** np.arange(4)
    agreed = directions.mean() + rough + _AS_GIVEN
    exact = directions[round(-np.angle(agreed, deg=True) / 90) % 4]
    return float(np.angle(exact if abs(np.angle(exact / agreed)) < 1 else agreed, deg=True))


@dataclass(frozen=True, eq=False)
class NoseView:
    """The maps are SIDE × SIDE, and lie as the crop does."""

    crop: Pixels  # as it was taken
    uncovered: Pixels
    tilt: float  # degrees anticlockwise from having the nostrils level
    skin: NDArray[np.bool_]  # nose, and not fur or tongue, whether covered or not
    covered: NDArray[np.bool_]
    clarity: NDArray[np.float32]

    @property
    def upright(self) -> Pixels:
        """By quarter turns only: the blur and filled corners of any other spoil the features."""
        turns = round(self.tilt / 90) if abs(self.tilt) > _SIDEWAYS else 0
        return np.ascontiguousarray(np.rot90(self.uncovered, -turns))

    def level(self, pixels: Pixels) -> Pixels:
        """The crop or its uncovered copy, square and turned exactly level."""
        view = resize(pixels, *2 * [max(SIDE, min(2 * SIDE, *pixels.shape[:2]))])
        return turn(view, -self.tilt) if abs(self.tilt) > _LEAST_TILT else view

    @property
    def bare(self) -> NDArray[np.bool_]:
        """Where the level view shows the skin itself."""
        bare = (self.skin & ~self.covered).view(np.uint8)
        if abs(self.tilt) > _LEAST_TILT:
            bare = turn(bare * 255, -self.tilt, cv2.BORDER_CONSTANT) // 128
        return bare > 0


def nose_views(crops: Sequence[Pixels], helpers: Model) -> list[NoseView]:
    if not crops:
        return []
    uncovered, occlusions = zip(*(_uncovered(crop, helpers) for crop in crops), strict=True)

    def inputs(network: str) -> NDArray[np.uint8]:
        size = helpers.card.networks[network].size
        return np.stack([resize(pixels, size, size) for pixels in uncovered])

    small = inputs("upright")
    turned = np.concatenate([np.rot90(small, turns, (1, 2)) for turns in range(4)])
    directions = helpers.runner("upright")(turned).reshape(4, len(crops), 2)
    return [
        NoseView(
            crops[at],
            uncovered[at],
            _tilt(directions[:, at], complex(*cells[..., 1:].mean((0, 1)))),
            cv2.resize(cells[..., 0], (SIDE, SIDE), interpolation=cv2.INTER_CUBIC) > _LEAST_SKIN,
            occlusions[at].covered > 0,
            occlusions[at].clarity,
        )
        for at, cells in enumerate(helpers.runner("skin")(inputs("skin")))
    ]
