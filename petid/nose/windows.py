"""The parts of a photo that the locator's networks look at, and what they see there."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from petid.photos.decode import Pixels, resize

_WORTH_A_LOOK = 0.05  # confidence
_MOST_NOSES = 4
CHECKED_SIDE = 112  # px of the checker's view, which is three noses wide
_SECOND_LOOK = 2.5  # window, in nose widths
_CLOSE_UP = 72  # px to which a photo is shrunk to see whether it is all nose
_NEAR = 128  # px of the close looks
BLANK = 114  # the grey beyond a photo's edge, in training too
CELL = 8  # px of input for each cell of the network's output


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


def apart(sightings: list[Sighting]) -> list[Sighting]:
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


def checker_view(pixels: Pixels, seen: Sighting) -> Pixels:
    zoom = CHECKED_SIDE / (3 * max(seen.side, 4))
    return render(pixels, seen.x, seen.y, zoom, CHECKED_SIDE, CHECKED_SIDE)


@dataclass(frozen=True, eq=False)
class Window:
    """A part of a photo for the network to look at; the arguments of `render`."""

    pixels: Pixels
    x: float
    y: float
    zoom: float
    width: int = _NEAR
    height: int = _NEAR

    @classmethod
    def close_up(cls, pixels: Pixels) -> "Window":
        height, width = pixels.shape[:2]
        return cls(pixels, width / 2, height / 2, _CLOSE_UP / max(height, width))

    @classmethod
    def scene(cls, pixels: Pixels, longest: int) -> "Window":
        height, width = pixels.shape[:2]
        zoom = longest / max(height, width)
        columns, rows = (32 * max(1, -(-round(side * zoom) // 32)) for side in (width, height))
        return cls(pixels, width / 2, height / 2, zoom, columns, rows)

    @classmethod
    def around(cls, pixels: Pixels, guess: Sighting) -> "Window":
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
