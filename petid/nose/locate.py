"""Find dogs' noses in a photo, at any distance, and cut them out."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import cv2
import numpy as np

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
_WORTH_A_LOOK = 0.08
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


class NoseLocator:
    def __init__(self, run: Runner, thresholds: Mapping[str, float]) -> None:
        self._run, self._thresholds = run, thresholds

    @classmethod
    def of(cls, model: Model) -> "NoseLocator":
        return cls(model.runner("locator"), model.card.thresholds)

    def _look(
        self, pixels: Pixels, x: float, y: float, zoom: float, width: int, height: int
    ) -> list[Sighting]:
        cells = self._run(render(pixels, x, y, zoom, width, height)[None])[0]
        heat = 1 / (1 + np.exp(-np.clip(cells[..., 0], -30, 30)))
        peaks = (heat >= cv2.dilate(heat, np.ones((3, 3)))) & (heat > _WORTH_A_LOOK)
        return [
            Sighting(
                float(x + ((column + 0.5 + cells[row, column, 1]) * CELL - width / 2) / zoom),
                float(y + ((row + 0.5 + cells[row, column, 2]) * CELL - height / 2) / zoom),
                float(np.exp(cells[row, column, 3]) * CELL / zoom),
                float(np.exp(cells[row, column, 4]) * CELL / zoom),
                float(heat[row, column]),
            )
            for row, column in np.argwhere(peaks)
        ]

    def _look_again(self, pixels: Pixels, first: Sighting) -> Sighting | None:
        """At the size the network knows best: a truer box, and most false alarms vanish."""
        zoom = _NEAR / (_SECOND_LOOK * max(first.side, 4))
        near = self._look(pixels, first.x, first.y, zoom, _NEAR, _NEAR)
        for seen in _apart([seen for seen in near if seen.overlaps(first)]):
            confidence = (first.confidence * seen.confidence) ** 0.5
            return Sighting(seen.x, seen.y, seen.width, seen.height, confidence)
        return None

    def sight(self, pixels: Pixels) -> list[Sighting]:
        """Everything that might be a nose, surest first."""
        height, width = pixels.shape[:2]
        longest = max(height, width)
        x, y = width / 2, height / 2
        close = self._look(pixels, x, y, _CLOSE_UP / longest, _NEAR, _NEAR)
        filling = [seen for seen in close if seen.side > self._thresholds["fills"] * longest]
        if any(seen.confidence > self._thresholds["close_up"] for seen in filling):
            return _apart(filling)[:1]
        zoom = _SCENE / longest
        columns, rows = (32 * max(1, -(-round(side * zoom) // 32)) for side in (width, height))
        first = _apart(close + self._look(pixels, x, y, zoom, columns, rows))
        return _apart([seen for guess in first if (seen := self._look_again(pixels, guess))])

    def find(self, small: Pixels, size: tuple[int, int]) -> list[Nose]:
        """Square boxes in a photo of `size`, seen in its reduced copy; surest first.

        A photo that is a nose crop already is left as it is.
        """
        width, height = size
        scale = max(height, width) / max(small.shape[:2])
        noses = []
        for seen in self.sight(small):
            if seen.side * scale > self._thresholds["fills"] * max(height, width):
                if seen.confidence > self._thresholds["close_up"]:
                    if max(height, width) < 1.2 * min(height, width):
                        return [Nose((0, 0, width, height), seen.confidence)]
                    noses.append(self._framed(seen, scale, width, height))
            elif seen.confidence > self._thresholds["nose"]:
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
