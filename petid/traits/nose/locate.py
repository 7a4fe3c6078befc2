"""Find dogs' noses in a photo, at any distance, and cut them out."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from petid.errors import PhotoError
from petid.media.decode import PhotoSource, Pixels, photo_name, read_photo, shrink
from petid.media.find import gather
from petid.models.catalog import ModelChoice, open_model
from petid.models.folder import Model
from petid.models.runtime import Runner
from petid.parallel import map_each
from petid.progress import Progress, silent
from petid.traits.nose.windows import CLOSE_UP, Detection, Window, agreed, apart

SEARCHED_SIDE = 1280  # px to which a photo is reduced first
_SCENES = (224, 392)  # px; the larger only if the smaller shows no sure nose
_WORTH_A_CHECK, _PLAIN, _SURE = 0.2, 0.5, 0.8  # confidence

NO_NOSE = "no dog's nose found: photograph it from the front, close enough to fill the frame"

type Box = tuple[int, int, int, int]


@dataclass(frozen=True)
class Nose:
    box: Box  # x0, y0, x1, y1 in pixels of the upright photo
    confidence: float

    @property
    def width(self) -> int:
        return self.box[2] - self.box[0]


class NoseLocator:
    """Looks at the whole photo, ever larger until a nose shows, then closely at each find."""

    def __init__(self, run: Runner, thresholds: Mapping[str, float]) -> None:
        self._run, self._thresholds = run, thresholds

    @classmethod
    def of(cls, model: Model) -> NoseLocator:
        return cls(model.runner("locator"), model.card.thresholds)

    def _look(self, window: Window) -> list[Detection]:
        return window.detections(self._run(window.view()[None])[0])

    def _fills(self, seen: Detection, pixels: Pixels) -> bool:
        return seen.side > self._thresholds["fills"] * max(pixels.shape[:2])

    def _near(self, pixels: Pixels, guess: Detection, wider: float = 1) -> Detection:
        window = Window.around(pixels, replace(guess, side=guess.side * wider))
        return next(filter(guess.overlaps, self._look(window)), replace(guess, confidence=0))

    def _confirmed(self, pixels: Pixels, guess: Detection) -> Detection:
        """At the size that the network knows best the box is truer, and false alarms fade."""
        seen = self._near(pixels, guess)
        if seen.confidence < _PLAIN:  # a distant or a flat nose shows only with more of the face
            seen = self._near(pixels, guess, wider=1.5)
        else:  # the network leans to one side, which a look in the mirror cancels
            width = pixels.shape[1]
            mirrored = self._near(pixels[:, ::-1], replace(seen, x=width - seen.x))
            seen = agreed(seen, [seen, replace(mirrored, x=width - mirrored.x)])
        return replace(seen, confidence=(guess.confidence * seen.confidence) ** 0.5)

    def detect(self, pixels: Pixels) -> list[Detection]:
        """Everything that might be a nose, surest first."""
        found = [s for s in self._look(Window.whole(pixels, CLOSE_UP)) if self._fills(s, pixels)]
        for longest in _SCENES:
            if any(seen.confidence > _SURE for seen in found):
                break
            guesses = self._look(Window.whole(pixels, longest))
            found += [self._confirmed(pixels, g) for g in guesses if g.confidence > _WORTH_A_CHECK]
        return apart(found)

    def find(self, small: Pixels, size: tuple[int, int]) -> list[Nose]:
        """Square boxes in a photo of `size`, seen in its reduced copy; surest first.

        A photo that is a nose crop already is left as it is.
        """
        width, height = size
        scale = max(height, width) / max(small.shape[:2])
        noses = [seen for seen in self.detect(small) if seen.confidence > self._thresholds["nose"]]
        if noses and self._fills(noses[0], small) and max(size) < 1.2 * min(size):
            return [Nose((0, 0, width, height), round(noses[0].confidence, 3))]
        # A doubtful second nose must not hold up a plain first one.
        noses = noses[:1] + [seen for seen in noses[1:] if seen.confidence > _SURE]
        return [self._framed(seen, scale, width, height) for seen in noses]

    def _framed(self, seen: Detection, scale: float, width: int, height: int) -> Nose:
        side = max(1, min(round(seen.side * scale * self._thresholds["framing"]), width, height))
        left = int(np.clip(round(seen.x * scale - side / 2), 0, width - side))
        middle = seen.y + seen.side * self._thresholds["lower"]
        top = int(np.clip(round(middle * scale - side / 2), 0, height - side))
        return Nose((left, top, left + side, top + side), round(seen.confidence, 3))


@dataclass(frozen=True)
class Location:
    """The noses in one photo, surest first. `reason` says why there are none."""

    photo: str
    noses: tuple[Nose, ...] = ()
    reason: str = ""
    failed: bool = False  # the photo could not be read


def locate(
    photos: PhotoSource | Iterable[PhotoSource],
    model: ModelChoice = None,
    progress: Progress = silent,
) -> Iterator[Location]:
    """Find the noses in photos or folders; one result a photo, in order."""
    sources = list(enumerate(gather(photos)))
    locator = NoseLocator.of(open_model("locator", model))

    def search(numbered: tuple[int, PhotoSource]) -> Location:
        name = photo_name(numbered[1], numbered[0])
        try:
            pixels = read_photo(numbered[1])
        except PhotoError as error:
            return Location(name, reason=str(error), failed=True)
        noses = tuple(
            locator.find(shrink(pixels, SEARCHED_SIDE), (pixels.shape[1], pixels.shape[0]))
        )
        return Location(name, noses, "" if noses else NO_NOSE)

    return map_each(search, sources, "Finding noses", progress)


def cut(pixels: Pixels, box: Box) -> Pixels:
    return pixels[box[1] : box[3], box[0] : box[2]]
