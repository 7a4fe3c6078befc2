"""From a pet's outline to one vector of its looks, in which the background has no part."""

import hashlib
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from petid.media.decode import Pixels, resize, shrink
from petid.models.folder import Model
from petid.models.projection import Projection
from petid.traits.boxes import Box, area, cut
from petid.traits.looks.outline import Outline

_METHOD = 2  # raise it when the code here makes other features, so that photos are described anew
_SHARES = np.array([0.6, 0.4], np.float32)  # of the head, and of the whole pet
_PORTRAIT = 0.7  # share of a pet's box from which its head stands for the whole, to save time
_BLANK = np.array([124, 116, 104], np.float32)  # which the backbones read as zero


def _centred(cutout: NDArray[np.uint8], size: int) -> NDArray[np.uint8]:
    scale = size / max(cutout.shape[:2])
    height, width = (max(1, round(side * scale)) for side in cutout.shape[:2])
    top, left = (size - height) // 2, (size - width) // 2
    view = np.zeros((size, size, 4), np.uint8)
    view[top : top + height, left : left + width] = resize(shrink(cutout, size), width, height)
    return view


def cutouts(pixels: Pixels, outline: Outline, size: int) -> NDArray[np.uint8]:
    """The head and the whole pet, as 2 × size × size × RGBA. Without a head, the whole twice."""
    pet = cut(pixels, outline.box)
    body = np.dstack([pet, cv2.resize(outline.mask, pet.shape[1::-1])])
    corners = np.subtract(outline.head or outline.box, 2 * outline.box[:2])
    head: Box = tuple(corners.tolist())
    return np.stack([_centred(cut(body, head), size), _centred(body, size)])


def on_blank(cutout: NDArray[np.uint8]) -> Pixels:
    alpha = cutout[..., 3:] / np.float32(255)
    return np.rint(_BLANK + alpha * (cutout[..., :3] - _BLANK)).astype(np.uint8)


class LooksDescriber:
    def __init__(self, model: Model) -> None:
        self.model = model
        arrays = model.weights("projection")
        self.projection = Projection.of(arrays) if arrays else None

    @cached_property
    def fingerprint(self) -> str:
        made_by = repr([_METHOD, self.model.feature_fingerprint])
        return hashlib.sha256(made_by.encode()).hexdigest()[:16]

    def run(self, views: NDArray[np.uint8]) -> NDArray[np.float32]:
        return self.model.runner("looks")(views)[:, :-1]  # the last column is no feature

    def views(self, pixels: Pixels, outline: Outline) -> NDArray[np.float32]:
        """The backbone's features of the head, and of the whole pet."""
        views = on_blank(cutouts(pixels, outline, self.model.card.networks["looks"].size))
        if outline.head and area(outline.head) < _PORTRAIT * area(outline.box):
            return self.run(views)
        return self.run(views[:1]).repeat(2, 0)

    def describe(self, pixels: Pixels, outline: Outline) -> NDArray[np.float16]:
        """Not of unit length: one pet's photos vary by about 1 in each direction."""
        features = _SHARES @ self.views(pixels, outline)
        if self.projection:
            features = self.projection.unscaled(features)
        return features.astype(np.float16)
