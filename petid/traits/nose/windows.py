"""The parts of a photo that the locator looks at, and what it sees there."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from petid.media.decode import Pixels, resize
from petid.models.card import CELL

CLOSE_UP = 84  # px to which a photo is shrunk to see whether it is all nose
NEAR = 112  # px of the look at one nose
NEAR_SPAN = 2.0  # of that look, in nose widths
BLANK = 114  # the grey beyond a photo's edge, in training too
_WORTH_A_LOOK = 0.02  # confidence
_MOST_NOSES = 4


@dataclass(frozen=True)
class Detection:
    """A nose as the network outlines it, before it is framed."""

    x: float
    y: float
    side: float
    confidence: float

    def overlaps(self, other: Detection) -> bool:
        reach = max(self.side, other.side) * 0.6
        return abs(self.x - other.x) < reach and abs(self.y - other.y) < reach


def apart(detections: list[Detection]) -> list[Detection]:
    """The surest of each group that overlap, surest first."""
    kept: list[Detection] = []
    for detection in sorted(detections, key=lambda seen: -seen.confidence):
        if not any(map(detection.overlaps, kept)):
            kept.append(detection)
    return kept[:_MOST_NOSES]


def agreed(surest: Detection, detections: list[Detection]) -> Detection:
    """The mean of the outlines of one nose, which is truer than the surest of them."""
    votes = np.array([[s.x, s.y, s.side, s.confidence] for s in detections if s.overlaps(surest)])
    x, y, side = np.average(votes[:, :3], 0, votes[:, 3] ** 4).tolist()
    return Detection(x, y, side, surest.confidence)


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
class Window:
    """A part of a photo for the network to look at; the arguments of `render`."""

    pixels: Pixels
    x: float
    y: float
    zoom: float
    width: int
    height: int

    @classmethod
    def whole(cls, pixels: Pixels, longest: int) -> Window:
        height, width = pixels.shape[:2]
        zoom = longest / max(height, width)
        columns, rows = (CELL * max(2, -(-round(side * zoom) // CELL)) for side in (width, height))
        return cls(pixels, width / 2, height / 2, zoom, columns, rows)

    @classmethod
    def around(cls, pixels: Pixels, guess: Detection) -> Window:
        return cls(pixels, guess.x, guess.y, NEAR / (NEAR_SPAN * max(guess.side, 4)), NEAR, NEAR)

    def view(self) -> Pixels:
        return render(self.pixels, self.x, self.y, self.zoom, self.width, self.height)

    def detections(self, cells: NDArray) -> list[Detection]:
        belief = 1 / (1 + np.exp(-np.clip(cells[..., 0], -30, 30)))
        on = belief > _WORTH_A_LOOK
        places = (np.argwhere(on)[:, ::-1] + 0.5 + cells[on, 1:3]) * CELL
        centres = (places - np.array([self.width, self.height]) / 2) / self.zoom + [self.x, self.y]
        sides = np.exp(cells[on, 3]) * CELL / self.zoom
        votes = [Detection(*row) for row in np.column_stack([centres, sides, belief[on]]).tolist()]
        return [agreed(surest, votes) for surest in apart(votes)]
