"""Training views for the locator, of the three kinds that it meets: scene, near and close-up."""

from collections.abc import Sequence
from dataclasses import dataclass

import albumentations as A
import cv2
import numpy as np
from numpy.typing import NDArray

from petid.datasets.drawn import draw_nose
from petid.datasets.layouts import BoxedPhoto
from petid.media.decode import Pixels, read_photo
from petid.models.card import CELL
from petid.training.batches import reseed
from petid.traits.nose.windows import BLANK, CLOSE_UP, NEAR, NEAR_SPAN, render

_DRAWN_BOX = (-0.05, -0.05, 1.05, 1.05)  # people draw a box a little wider than the nose


@dataclass(frozen=True)
class ViewKind:
    side: int  # px
    spans: tuple[tuple[float, float], ...]  # ranges of the view's width, in nose widths
    drift: float  # of the nose from the centre, as a share of the room that it has
    astray: float  # share of the views of a boxed photo that are aimed anywhere
    drawn: float  # share of drawn noses: no boxed photo is near enough to show ridges
    picks: int  # photos tried, of which the one with the widest nose is used
    each: float  # views for each photo


KINDS = {
    "scene": ViewKind(168, ((1.2, 5), (4, 22)), 0.9, 0.1, 0.01, 1, 0.7),
    "near": ViewKind(NEAR, ((NEAR_SPAN / 1.4, NEAR_SPAN * 1.5),), 0.5, 0.12, 0.01, 2, 1.7),
    "close-up": ViewKind(CLOSE_UP, ((0.6, 1.1), (0.7, 2), (2, 7)), 0.5, 0.25, 0.04, 4, 1.2),
}


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def targets(noses: NDArray, side: int) -> NDArray[np.float32]:
    """For each cell: how near it is to a nose's centre, up to 1; then that nose as the head's."""
    cells = side // CELL
    rows, columns = np.mgrid[:cells, :cells] + 0.5
    wanted = np.zeros((cells, cells, 4), np.float32)
    for x, y, width in noses / CELL:
        heat = np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * max(0.5, width / 4) ** 2))
        heat /= heat.max()
        nose = np.broadcast_arrays(heat, x - columns, y - rows, np.log(width))
        nearer = heat > wanted[..., 0]
        wanted[nearer] = np.dstack(nose)[nearer]
    return wanted


def _widest(photo: BoxedPhoto) -> float:
    return max((x1 - x0 + y1 - y0 for x0, y0, x1, y1 in photo.boxes), default=0)


def _relit(view: Pixels, rng: np.random.Generator) -> Pixels:
    light = A.Compose(
        [
            A.RandomBrightnessContrast((-0.15, 0.15), (-0.5, 0.2), p=0.6),
            A.RandomGamma((60, 170), p=0.4),
            A.RGBShift(18, 18, 18, p=0.3),
            A.ToGray(p=0.05),
            A.GaussianBlur(sigma_limit=(0.4, 1.2), p=0.15),
        ]
    )
    reseed(light, rng)
    return light(image=view)["image"].copy()


def draw_view(
    photos: Sequence[BoxedPhoto], kind: ViewKind, rng: np.random.Generator
) -> tuple[Pixels, NDArray]:
    """A square view, and its noses as rows of centre x, centre y and side."""
    if rng.random() < kind.drawn:
        pixels, boxes = draw_nose(int(rng.integers(2**31))), np.array([_DRAWN_BOX])
    else:
        tried = [photos[place] for place in rng.integers(len(photos), size=kind.picks).tolist()]
        # A small nose enlarged is a dark blob, and would teach that every blob is a nose.
        photo = max(tried, key=_widest) if tried[0].boxes else tried[0]
        pixels, boxes = read_photo(photo.path), np.array(photo.boxes)
    side, size = kind.side, np.array(pixels.shape[1::-1])
    corners = boxes.reshape(-1, 2, 2) * size
    widths = np.maximum(corners[:, 1] - corners[:, 0], 2).mean(1)
    noses = np.column_stack([corners.mean(1), widths])
    if len(noses) and rng.random() > kind.astray:
        aim = noses[int(rng.integers(len(noses)))]
        span = _log_uniform(rng, *kind.spans[int(rng.integers(len(kind.spans)))]) * aim[2]
        span = min(span, max(1.05 * size.max(), 3 * aim[2]))
        room = max(span - aim[2], 0.3 * span) / 2
        centre = aim[:2] + rng.uniform(-1, 1, 2) * kind.drift * room
        if span > 4 * aim[2]:  # a wide view keeps to the photo
            reach = np.abs(size - span) / 2
            centre = np.clip(centre, size / 2 - reach, size / 2 + reach)
    else:
        span = _log_uniform(rng, 0.3 if side > NEAR else 0.08, 1.1) * size.min()
        centre = size / 2 + rng.uniform(-0.5, 0.5, 2) * np.maximum(size - span, 0)

    zoom, margin = side / span, int(side * 1.42)  # so that turning brings no corner into view
    view = render(pixels, centre[0], centre[1], zoom, margin, margin)
    photographed = (view != BLANK).any(2).astype(np.uint8)
    angle = rng.normal(0, 10) if rng.random() < 0.8 else rng.uniform(-180, 180)
    turn: NDArray = cv2.getRotationMatrix2D(((margin - 1) / 2,) * 2, angle, 1)
    turn[:, 2] -= (margin - side) / 2
    if rng.random() < 0.5:
        turn[0] = np.array([0, 0, side - 1]) - turn[0]
    view = _relit(np.asarray(cv2.warpAffine(view, turn, (side, side), flags=cv2.INTER_CUBIC)), rng)
    view[cv2.warpAffine(photographed, turn, (side, side)) == 0] = BLANK

    centres = (noses[:, :2] - centre) * zoom @ turn[:, :2].T + side / 2
    shown = (np.abs(centres - side / 2) < side / 2).all(1)
    return view, np.column_stack([centres, noses[:, 2] * zoom])[shown]
