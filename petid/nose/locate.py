"""Find dogs' noses in a photo, at any distance, and cut them out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from petid.errors import PhotoError
from petid.models.folder import Model
from petid.models.runtime import Runner
from petid.models.store import ModelChoice, open_model
from petid.parallel import map_each
from petid.photos.decode import PhotoSource, Pixels, photo_name, read_photo, resize, shrink
from petid.photos.find import gather
from petid.progress import Progress, silent

CELL = 8  # px of input for each cell of the network's output
BLANK = 114  # the grey beyond a photo's edge, in training too
SEARCHED_SIDE = 1280  # px to which a photo is reduced first
_SCENE = 320  # px of the first look, which finds noses down to a thirtieth of the photo
_NEAR = 128  # px of the close looks
_CLOSE_UP = 72  # px to which a photo is shrunk to see whether it is all nose
_SECOND_LOOK = 2.5  # window, in nose widths
_WORTH_A_LOOK, _PLAINLY_CLOSE = 0.08, 0.68  # confidences
_MOST_NOSES = 4

NO_NOSE = "no dog's nose found: photograph it from the front, close enough to fill the frame"

Box = tuple[int, int, int, int]


@dataclass(frozen=True)
class Nose:
    box: Box  # x0, y0, x1, y1 in pixels of the upright photo
    confidence: float

    @property
    def width(self) -> int:
        return self.box[2] - self.box[0]


@dataclass(frozen=True)
class Sighting:
    """A nose as the network outlines it, before it is framed."""

    x: float
    y: float
    width: float
    height: float
    confidence: float

    @property
    def side(self) -> float:
        return (self.width + self.height) / 2

    def overlaps(self, other: "Sighting") -> bool:
        reach = max(self.side, other.side) * 0.6
        return abs(self.x - other.x) < reach and abs(self.y - other.y) < reach


def _apart(sightings: list[Sighting]) -> list[Sighting]:
    kept: list[Sighting] = []
    for sighting in sorted(sightings, key=lambda seen: -seen.confidence):
        if not any(map(sighting.overlaps, kept)):
            kept.append(sighting)
    return kept[:_MOST_NOSES]


def render(pixels: Pixels, x: float, y: float, zoom: float, width: int, height: int) -> Pixels:
    """A width × height view centred on (x, y), grey where the photo ends."""
    left, top = x - width / 2 / zoom, y - height / 2 / zoom
    x0, y0 = max(0, round(left)), max(0, round(top))
    part = pixels[y0 : max(0, round(top + height / zoom)), x0 : max(0, round(left + width / zoom))]
    view = np.full((height, width, 3), BLANK, np.uint8)
    at_x, at_y = max(0, round((x0 - left) * zoom)), max(0, round((y0 - top) * zoom))
    columns = min(width - at_x, round(part.shape[1] * zoom))
    rows = min(height - at_y, round(part.shape[0] * zoom))
    if min(rows, columns) > 0:
        view[at_y : at_y + rows, at_x : at_x + columns] = resize(part, columns, rows)
    return view


@dataclass(frozen=True, eq=False)
class _Window:
    """A part of a photo for the network to look at; the arguments of `render`."""

    pixels: Pixels
    x: float
    y: float
    zoom: float
    width: int = _NEAR
    height: int = _NEAR

    @classmethod
    def close_up(cls, pixels: Pixels) -> "_Window":
        height, width = pixels.shape[:2]
        return cls(pixels, width / 2, height / 2, _CLOSE_UP / max(height, width))

    @classmethod
    def scene(cls, pixels: Pixels) -> "_Window":
        height, width = pixels.shape[:2]
        zoom = _SCENE / max(height, width)
        columns, rows = (32 * max(1, -(-round(side * zoom) // 32)) for side in (width, height))
        return cls(pixels, width / 2, height / 2, zoom, columns, rows)

    @classmethod
    def around(cls, pixels: Pixels, guess: Sighting) -> "_Window":
        return cls(pixels, guess.x, guess.y, _NEAR / (_SECOND_LOOK * max(guess.side, 4)))

    def view(self) -> Pixels:
        return render(self.pixels, self.x, self.y, self.zoom, self.width, self.height)

    def sightings(self, cells: NDArray) -> list[Sighting]:
        heat = 1 / (1 + np.exp(-np.clip(cells[..., 0], -30, 30)))
        peaks = (heat >= cv2.dilate(heat, np.ones((3, 3)))) & (heat > _WORTH_A_LOOK)
        places = (np.argwhere(peaks)[:, ::-1] + 0.5 + cells[peaks, 1:3]) * CELL
        centres = (places - np.array([self.width, self.height]) / 2) / self.zoom + [self.x, self.y]
        sizes = np.exp(cells[peaks, 3:]) * CELL / self.zoom
        return [Sighting(*row) for row in np.column_stack([centres, sizes, heat[peaks]]).tolist()]


class NoseLocator:
    def __init__(self, run: Runner, thresholds: Mapping[str, float]) -> None:
        self._run, self._thresholds = run, thresholds

    @classmethod
    def of(cls, model: Model) -> "NoseLocator":
        return cls(model.runner("locator"), model.card.thresholds)

    def _look(self, windows: Sequence[_Window]) -> list[list[Sighting]]:
        """Windows of one shape go through the network together."""
        seen: dict[_Window, list[Sighting]] = {}
        for shape in {(window.width, window.height) for window in windows}:
            alike = [window for window in windows if (window.width, window.height) == shape]
            outputs = self._run(np.stack([window.view() for window in alike]))
            seen |= {w: w.sightings(cells) for w, cells in zip(alike, outputs, strict=True)}
        return [seen[window] for window in windows]

    def _large(self, seen: Sighting, pixels: Pixels) -> bool:
        return seen.side > self._thresholds["fills"] * max(pixels.shape[:2])

    def _fills(self, seen: Sighting, pixels: Pixels) -> bool:
        return self._large(seen, pixels) and seen.confidence > self._thresholds["close_up"]

    def sight(self, photos: Sequence[Pixels]) -> list[list[Sighting]]:
        """For each photo, everything that might be a nose, surest first."""
        close = self._look([_Window.close_up(pixels) for pixels in photos])
        found = [
            [seen for seen in _apart(sightings) if self._fills(seen, pixels)][:1]
            for pixels, sightings in zip(photos, close, strict=True)
        ]
        # A dark face can pass for a nose, so a doubtful close-up competes with what is inside it.
        scenes = [
            place
            for place, filling in enumerate(found)
            if not filling or filling[0].confidence < _PLAINLY_CLOSE
        ]
        wide = self._look([_Window.scene(photos[place]) for place in scenes])
        guesses = [
            (place, guess)
            for place, sightings in zip(scenes, wide, strict=True)
            for guess in _apart(
                [s for s in close[place] + sightings if not self._large(s, photos[place])]
            )
        ]
        # At the size that the network knows best the box is truer, and most false alarms vanish.
        again = self._look([_Window.around(photos[place], guess) for place, guess in guesses])
        for (place, guess), sightings in zip(guesses, again, strict=True):
            for seen in _apart([seen for seen in sightings if seen.overlaps(guess)])[:1]:
                confidence = (guess.confidence * seen.confidence) ** 0.5
                found[place].append(replace(seen, confidence=confidence))
        return [self._settled(*each) for each in zip(found, photos, strict=True)]

    def _settled(self, sightings: list[Sighting], pixels: Pixels) -> list[Sighting]:
        """Two noses inside a close-up of one are its nostrils."""
        noses = _apart(sightings)
        filling = [seen for seen in sightings if self._fills(seen, pixels)]
        sure = [seen for seen in noses if seen.confidence > self._thresholds["nose"]]
        return filling[:1] if filling and len(sure) > 1 else noses

    def find(self, small: Pixels, size: tuple[int, int]) -> list[Nose]:
        """Square boxes in a photo of `size`, seen in its reduced copy; surest first.

        A photo that is a nose crop already is left as it is.
        """
        width, height = size
        scale = max(height, width) / max(small.shape[:2])
        noses = []
        for seen in self.sight([small])[0]:
            fills = self._fills(seen, small)
            if fills and max(height, width) < 1.2 * min(height, width):
                return [Nose((0, 0, width, height), round(seen.confidence, 3))]
            if fills or seen.confidence > self._thresholds["nose"]:
                noses.append(self._framed(seen, scale, width, height))
        return noses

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
