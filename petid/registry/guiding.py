"""What to tell someone who is pointing a camera at a dog's nose."""

from dataclasses import dataclass

import numpy as np

from petid.media.decode import PhotoSource, Pixels, read_photo, shrink
from petid.models.folder import Model
from petid.reasons import Reason
from petid.registry.glancing import Glance, glance
from petid.traits.nose.ridges import SIDE
from petid.traits.nose.views import helpers_of

_GOOD = 0.3  # quality score; under it, far fewer photos are named
_NEAR_ENOUGH = SIDE // 2  # px of nose
_HIDDEN = 0.05  # share of the nose
_DIM = 35  # of 255; in less light a camera exposes for so long that no hand is steady enough

_READY = Reason("ready", "good: hold it there")
_CLOSER = Reason("closer", "move closer")
_STEADIER = Reason("steadier", "hold steadier, and let the camera focus")
_MORE_LIGHT = Reason("more_light", "more light: turn the dog towards a window or a lamp")
_CLEAR_VIEW = Reason("covered", "get a clear view: aim through a gap in the wire")
_ONE_DOG = Reason("several_dogs", "one dog at a time")
_AIM = Reason("aim", "point the camera at the dog's nose, and move closer")


@dataclass(frozen=True)
class Guidance:
    advice: Reason
    boxes: tuple[tuple[float, ...], ...]  # each nose's x0, y0, x1, y1, as shares of the frame
    quality: float  # 0 without a single nose

    @property
    def ready(self) -> bool:
        """This very frame is worth keeping."""
        return self.advice.code == _READY.code


def guide(frame: PhotoSource, model: Model, locator: Model) -> Guidance:
    pixels = read_photo(frame)
    seen, size = glance(pixels, locator, helpers_of(model)), np.tile(pixels.shape[1::-1], 2)
    boxes = tuple(tuple(np.round(nose.box / size, 4).tolist()) for nose in seen.noses)
    return Guidance(_advice(seen, pixels), boxes, seen.quality.score if seen.quality else 0)


def _advice(seen: Glance, pixels: Pixels) -> Reason:
    if len(seen.noses) > 1:
        return _ONE_DOG
    if not (quality := seen.quality):
        return _MORE_LIGHT if np.percentile(shrink(pixels, 64), 90) < _DIM else _AIM
    faults = {each.code: each for each in quality.advice}
    if quality.width < _NEAR_ENOUGH:
        return _CLOSER
    if quality.score >= _GOOD and not faults:
        return _READY
    if quality.brightness < _DIM:
        return _MORE_LIGHT
    if quality.covered > _HIDDEN:
        return _CLEAR_VIEW
    return faults.get("glare") or (_CLOSER if quality.width < SIDE * 3 // 4 else _STEADIER)
