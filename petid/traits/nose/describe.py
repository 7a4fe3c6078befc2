"""From a nose crop to its print: one vector for the whole, and a map of its ridges."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from petid.media.decode import Pixels, resize
from petid.models.folder import Model
from petid.models.projection import Projection, unit
from petid.traits.nose.quality import Quality, assess
from petid.traits.nose.ridges import ridge_map
from petid.traits.nose.views import NoseView, helpers_of, nose_views

HELPERS = ("occlusion", "skin", "upright", "ridges")  # every other network describes the whole
_METHOD = 2  # raise it when the code here makes other prints, so that galleries are described anew


@dataclass(frozen=True, eq=False)
class Print:
    features: NDArray[np.float16]
    ridges: NDArray[np.int8]  # as `ridge_map` packs them


@dataclass(frozen=True)
class Share:
    """A network's weight among several that describe the whole nose."""

    share: float | None = None


class Describer:
    def __init__(self, model: Model) -> None:
        self.model, self.helpers = model, helpers_of(model)
        self.networks = [name for name in model.card.networks if name not in HELPERS]
        self._shares = {name: model.thresholds(Share, name).share for name in self.networks}
        self._learnt = {
            name: Projection.of(arrays)
            for name in self.networks
            if (arrays := model.weights(f"{name}.adaptation"))
        }

    @cached_property
    def fingerprint(self) -> str:
        """Of all that makes a print."""
        models = (self.model.feature_fingerprint, self.helpers.feature_fingerprint)
        return hashlib.sha256(repr([_METHOD, models, self._shares]).encode()).hexdigest()[:16]

    def run(self, name: str, crops: Sequence[Pixels]) -> NDArray[np.float32]:
        size = self.model.card.networks[name].size
        return self.model.runner(name)(np.stack([resize(crop, size, size) for crop in crops]))

    def views(self, crops: Sequence[Pixels]) -> list[NoseView]:
        return nose_views(crops, self.helpers)

    def view(self, crop: Pixels) -> NoseView:
        return self.views([crop])[0]

    def stand_up(self, crops: Sequence[Pixels]) -> list[Pixels]:
        return [view.upright for view in self.views(crops)]

    def features(self, upright: Sequence[Pixels]) -> NDArray[np.float16]:
        parts = []
        for name in self.networks:
            part = self.run(name, upright)
            if name in self._learnt:
                # Row by row, or a last digit would depend on the batch.
                part = np.stack(list(map(self._learnt[name], part)))
            if share := self._shares[name]:
                part = unit(part) * share**0.5
            parts.append(part)
        return np.hstack(parts).astype(np.float16)

    def ridges(
        self, views: Sequence[NoseView], qualities: Sequence[Quality] = ()
    ) -> list[NDArray[np.int8]]:
        level = [view.level(view.uncovered) for view in views]
        return [
            ridge_map(pixels, descriptors, view.bare, quality.score)
            for view, quality, pixels, descriptors in zip(
                views,
                qualities or map(assess, views),
                level,
                self.run("ridges", level),
                strict=True,
            )
        ]

    def describe(self, views: Sequence[NoseView], qualities: Sequence[Quality] = ()) -> list[Print]:
        """`qualities` are the views', if they have been assessed already."""
        if not views:
            return []
        features = self.features([view.upright for view in views])
        return list(map(Print, features, self.ridges(views, qualities), strict=True))
