"""From a nose crop to its print: one vector for the whole, and a map of its ridges."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from petid.media.decode import Pixels, resize
from petid.models.folder import Model
from petid.models.projection import Projection, unit
from petid.traits.nose.ridges import ridge_map

HELPERS = ("upright", "ridges")  # every other network of a nose model describes the whole


@dataclass(frozen=True, eq=False)
class Print:
    features: NDArray[np.float16]
    ridges: NDArray[np.int8]  # as `ridge_map` packs them


def turn(crop: Pixels, degrees: float) -> Pixels:
    """Anticlockwise about the centre."""
    height, width = crop.shape[:2]
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, 1)
    turned = cv2.warpAffine(
        crop, matrix, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    return np.asarray(turned, np.uint8)


def _stood_up(crop: Pixels, tilt: float) -> Pixels:
    """By quarter turns only: the blur and filled corners of any other turn spoil the features."""
    return np.ascontiguousarray(np.rot90(crop, -round(tilt / 90))) if abs(tilt) > 50 else crop


def _straightened(crop: Pixels, tilt: float) -> Pixels:
    view = resize(crop, *2 * [max(224, min(448, *crop.shape[:2]))])
    return turn(view, -tilt) if abs(tilt) > 10 else view


class Describer:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.networks = [name for name in model.card.networks if name not in HELPERS]
        self._learnt = {
            name: Projection(**{key: array.astype(np.float32) for key, array in arrays.items()})
            for name in self.networks
            if (arrays := model.weights(f"{name}.adaptation"))
        }

    def run(self, name: str, crops: Sequence[Pixels]) -> NDArray[np.float32]:
        size = self.model.card.networks[name].size
        return self.model.runner(name)(np.stack([resize(crop, size, size) for crop in crops]))

    def tilts(self, crops: Sequence[Pixels]) -> list[float]:
        """Degrees anticlockwise from having the nostrils level."""
        if "upright" not in self.model.card.networks:
            return [0.0] * len(crops)
        cosine, sine = self.run("upright", crops).T
        return np.degrees(np.arctan2(sine, cosine)).tolist()

    def stand_up(self, crops: Sequence[Pixels]) -> list[Pixels]:
        return list(map(_stood_up, crops, self.tilts(crops), strict=True))

    def straighten(self, crops: Sequence[Pixels]) -> list[Pixels]:
        return list(map(_straightened, crops, self.tilts(crops), strict=True))

    def features(self, views: Sequence[Pixels]) -> NDArray[np.float16]:
        parts = []
        for name in self.networks:
            part = self.run(name, views)
            if name in self._learnt:
                part = self._learnt[name](part)
            if share := self.model.card.thresholds.get(f"{name}.share"):
                part = unit(part) * share**0.5
            parts.append(part)
        return np.hstack(parts).astype(np.float16)

    def ridges(self, views: Sequence[Pixels]) -> NDArray[np.int8]:
        return np.stack(list(map(ridge_map, views, self.run("ridges", views), strict=True)))

    def describe(self, crops: Sequence[Pixels]) -> list[Print]:
        if not crops:
            return []
        tilts = self.tilts(crops)
        features = self.features(list(map(_stood_up, crops, tilts, strict=True)))
        return list(
            map(
                Print,
                features,
                self.ridges(list(map(_straightened, crops, tilts, strict=True))),
                strict=True,
            )
        )
