"""Find dogs' noses in a photo, at any distance, and cut them out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from petid.errors import PhotoError
from petid.models.folder import Model
from petid.models.runtime import Runner
from petid.models.store import ModelChoice, open_model
from petid.nose.checker import Checker
from petid.nose.windows import Sighting, Window, apart
from petid.parallel import map_each
from petid.photos.decode import PhotoSource, Pixels, photo_name, read_photo, shrink
from petid.photos.find import gather
from petid.progress import Progress, silent

SEARCHED_SIDE = 1280  # px to which a photo is reduced first
_SCENES = (320, 576)  # px; the larger only if the smaller shows no sure nose
_WORTH_A_CHECK, _PLAINLY_CLOSE = 0.12, 0.75  # the detector's own confidence
_ONE_FACE = 2.6  # nose widths
_SURE, _BEYOND_DOUBT = 0.7, 0.9  # confidence after the check

NO_NOSE = "no dog's nose found: photograph it from the front, close enough to fill the frame"

Box = tuple[int, int, int, int]


@dataclass(frozen=True)
class Nose:
    box: Box  # x0, y0, x1, y1 in pixels of the upright photo
    confidence: float

    @property
    def width(self) -> int:
        return self.box[2] - self.box[0]


class NoseLocator:
    """A quick detector proposes; a checker that has seen the wider world confirms."""

    def __init__(
        self, run: Runner, thresholds: Mapping[str, float], check: Checker | None = None
    ) -> None:
        self._run, self._thresholds, self._check = run, thresholds, check

    @classmethod
    def of(cls, model: Model) -> "NoseLocator":
        return cls(model.runner("locator"), model.card.thresholds, Checker(model))

    def _look(self, windows: Sequence[Window]) -> list[list[Sighting]]:
        """Windows of one shape go through the network together."""
        seen: dict[Window, list[Sighting]] = {}
        for shape in {(window.width, window.height) for window in windows}:
            alike = [window for window in windows if (window.width, window.height) == shape]
            outputs = self._run(np.stack([window.view() for window in alike]))
            seen |= {w: w.sightings(cells) for w, cells in zip(alike, outputs, strict=True)}
        return [seen[window] for window in windows]

    def _large(self, seen: Sighting, pixels: Pixels) -> bool:
        return seen.side > self._thresholds["fills"] * max(pixels.shape[:2])

    def _checked(self, pixels: Pixels, sightings: list[Sighting]) -> list[Sighting]:
        likely = [seen for seen in sightings if seen.confidence > _WORTH_A_CHECK]
        if not self._check or not likely:
            return likely
        first = np.array([seen.confidence for seen in likely])
        odds = self._check.odds(pixels, likely, [self._large(seen, pixels) for seen in likely])
        both = first * odds / (first * odds + 1 - first)
        return [replace(seen, confidence=float(c)) for seen, c in zip(likely, both, strict=True)]

    def _in_scenes(
        self, photos: Sequence[Pixels], hints: Sequence[list[Sighting]], side: int
    ) -> list[list[Sighting]]:
        wide = self._look([Window.scene(pixels, side) for pixels in photos])
        guesses = [
            (place, guess)
            for place, pixels in enumerate(photos)
            for guess in apart(
                [s for s in hints[place] + wide[place] if not self._large(s, pixels)]
            )
        ]
        # At the size that the network knows best the box is truer, and most false alarms vanish.
        again = self._look([Window.around(photos[place], guess) for place, guess in guesses])
        found: list[list[Sighting]] = [[] for _ in photos]
        for (place, guess), sightings in zip(guesses, again, strict=True):
            for seen in apart([seen for seen in sightings if seen.overlaps(guess)])[:1]:
                confidence = (guess.confidence * seen.confidence) ** 0.5
                found[place].append(replace(seen, confidence=confidence))
        return list(map(self._checked, photos, map(apart, found)))

    def sight(self, photos: Sequence[Pixels]) -> list[list[Sighting]]:
        """For each photo, everything that might be a nose, surest first."""
        close = self._look([Window.close_up(pixels) for pixels in photos])
        found, open_ = [], []
        for place, pixels in enumerate(photos):
            filling = apart([seen for seen in close[place] if self._large(seen, pixels)])[:1]
            # A dark face can pass for a nose, so a doubtful close-up competes with what is in it.
            if not filling or filling[0].confidence < _PLAINLY_CLOSE:
                filling = self._checked(pixels, filling)
                if not filling or filling[0].confidence < _BEYOND_DOUBT:
                    open_.append(place)
            found.append(filling)
        for side in _SCENES:
            pending = [photos[place] for place in open_]
            scenes = self._in_scenes(pending, [close[place] for place in open_], side)
            for place, sightings in zip(open_, scenes, strict=True):
                found[place] += sightings
                close[place] = []
            open_ = [place for place in open_ if all(s.confidence < _SURE for s in found[place])]
        return list(map(self._settled, found, photos))

    def _settled(self, sightings: list[Sighting], pixels: Pixels) -> list[Sighting]:
        """Two noses inside a close-up of one are its nostrils."""
        noses, least = apart(sightings), self._thresholds["nose"]
        filling = [s for s in sightings if self._large(s, pixels) and s.confidence > least]
        return filling[:1] if filling and sum(s.confidence > least for s in noses) > 1 else noses

    def find(self, small: Pixels, size: tuple[int, int]) -> list[Nose]:
        """Square boxes in a photo of `size`, seen in its reduced copy; surest first.

        A photo that is a nose crop already is left as it is.
        """
        width, height = size
        scale = max(height, width) / max(small.shape[:2])
        noses = [s for s in self.sight([small])[0] if s.confidence > self._thresholds["nose"]]
        # Beside a nose, a doubtful or a close one is an eye or a tongue rather than another dog.
        noses = noses[:1] + [
            seen
            for seen in noses[1:]
            if seen.confidence > _SURE
            and np.hypot(seen.x - noses[0].x, seen.y - noses[0].y) > _ONE_FACE * noses[0].side
        ]
        if noses and self._large(noses[0], small) and max(size) < 1.2 * min(size):
            return [Nose((0, 0, width, height), round(noses[0].confidence, 3))]
        return [self._framed(seen, scale, width, height) for seen in noses]

    def _framed(self, seen: Sighting, scale: float, width: int, height: int) -> Nose:
        side = max(1, min(round(seen.side * scale * self._thresholds["framing"]), width, height))
        left = int(np.clip(round(seen.x * scale - side / 2), 0, width - side))
        top = int(np.clip(round(seen.y * scale - side / 2), 0, height - side))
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
