"""A quick look at a frame of a video or a camera: is there a nose, and how good is it?"""

from dataclasses import dataclass

from petid.media.decode import Pixels, shrink
from petid.models.folder import Model
from petid.traits.boxes import cut
from petid.traits.nose.locate import SEARCHED_SIDE, Nose, NoseLocator
from petid.traits.nose.quality import LEAST_SKIN, Quality, assess
from petid.traits.nose.ridges import SIDE
from petid.traits.nose.views import nose_views


@dataclass(frozen=True)
class Glance:
    noses: tuple[Nose, ...]
    quality: Quality | None = None  # if there is exactly one


def glance(pixels: Pixels, locator: Model, helpers: Model, cropped: bool = False) -> Glance:
    """As a photo is assessed, but with no search for a distant nose, and with no print made."""
    finder = NoseLocator.of(locator, helpers.runner("occlusion"), distant=False)
    size = pixels.shape[1], pixels.shape[0]
    noses = tuple(finder.find(shrink(pixels, SEARCHED_SIDE), size, cropped))
    if len(noses) != 1:
        return Glance(noses)
    quality = assess(*nose_views([shrink(cut(pixels, noses[0].box), 2 * SIDE)], helpers))
    return Glance(noses, quality) if quality.skin >= LEAST_SKIN else Glance(())
