"""Training views for the locator: from a distant dog to a nose that fills the frame."""

from collections.abc import Sequence

import albumentations as A
import cv2
import numpy as np
from numpy.typing import NDArray

from petid.nose.windows import BLANK, CELL, render
from petid.photos.decode import Pixels, read_photo
from petid.photos.drawn import draw_nose
from petid.photos.layouts import BoxedPhoto
from petid.training.batches import reseed

SIDE = 224
_DRAWN_SHARE = 0.02  # of the close views: no boxed photo is near enough to show ridges


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(max(low, high)))))


def _targets(noses: NDArray) -> NDArray[np.float32]:
    """For each cell: the heat of the nearest nose, then its box as the network gives boxes."""
    cells = SIDE // CELL
    rows, columns = np.mgrid[:cells, :cells] + 0.5
    targets = np.zeros((cells, cells, 5), np.float32)
    for x, y, width, height in noses / CELL:
        spread = max(0.6, (width + height) / 12)
        heat = np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * spread**2))
        heat /= heat.max()
        box = np.broadcast_arrays(heat, x - columns, y - rows, np.log(width), np.log(height))
        nearer = heat > targets[..., 0]
        targets[nearer] = np.dstack(box)[nearer]
    return targets


class LocatorViews:
    def __init__(self, photos: Sequence[BoxedPhoto], batch_size: int) -> None:
        self._photos, self._batch_size = photos, batch_size
        self._light = A.Compose(
            [
                A.RandomBrightnessContrast((-0.25, 0.2), (-0.45, 0.3), p=0.7),
                A.RandomGamma((60, 170), p=0.4),
                A.RGBShift(22, 22, 22, p=0.4),
                A.ToGray(p=0.08),
                A.OneOf([A.GaussianBlur(sigma_limit=(0.4, 1.3)), A.Sharpen()], p=0.3),
            ]
        )

    def _view(self, rng: np.random.Generator, side: int) -> tuple[Pixels, NDArray]:
        """A square view and its noses as rows of centre x, centre y, width, height."""
        if side < SIDE and rng.random() < _DRAWN_SHARE:
            pixels, boxes = draw_nose(int(rng.integers(2**31))), np.array([(0, 0, 1, 1)])
        else:
            photo = self._photos[int(rng.integers(len(self._photos)))]
            pixels, boxes = read_photo(photo.path), np.array(photo.boxes)
        size = np.array(pixels.shape[1::-1])
        corners = boxes.reshape(-1, 2, 2) * size
        noses = np.hstack([corners.mean(1), np.maximum(corners[:, 1] - corners[:, 0], 2)])
        frame = None  # px of a tight crop's side, with grey around it
        if len(noses) and rng.random() < 0.8:
            chosen = noses[int(rng.integers(len(noses)))]
            nose = chosen[2:].mean()
            if side < SIDE and nose > 30 and rng.random() < 0.75:
                frame = rng.uniform(60, 84)
                zoom = frame / (nose * _log_uniform(rng, 0.68, 1.9))
                centre = chosen[:2] + rng.normal(0, 0.07 * nose, 2)
            else:
                zoom = _log_uniform(rng, 9 if side == SIDE else 28, min(100, side / 1.7, 3 * nose))
                zoom /= nose
                centre = chosen[:2] + rng.uniform(-0.35, 0.35, 2) * side / zoom
        else:
            centre = rng.uniform(0.1, 0.9, 2) * size
            zoom = _log_uniform(rng, 0.7 * side / size.max(), 2.5)
            frame = rng.uniform(60, 84) if side < SIDE and rng.random() < 0.6 else None

        margin = int(side * 1.3)  # so that turning brings no corner into view
        view = render(pixels, centre[0], centre[1], zoom, margin, margin)
        photographed = (view != BLANK).any(2).astype(np.uint8)
        angle = rng.normal(0, 12) if rng.random() < 0.85 else rng.uniform(-90, 90)
        turn: NDArray = cv2.getRotationMatrix2D((margin / 2, margin / 2), angle, 1)
        turn[:, 2] -= (margin - side) / 2
        if rng.random() < 0.5:
            turn[0] = np.array([0, 0, side]) - turn[0]
        view = self._light(image=cv2.warpAffine(view, turn, (side, side)))["image"].copy()
        photographed = cv2.warpAffine(photographed, turn, (side, side))
        if frame:
            rim = int((side - frame) / 2)
            photographed *= np.pad(np.ones((side - 2 * rim,) * 2, np.uint8), rim)
        view[photographed == 0] = BLANK

        centres = ((noses[:, :2] - centre) * zoom + margin / 2) @ turn[:, :2].T + turn[:, 2]
        shown = (np.abs(centres - side / 2) < (frame or side) / 2).all(1)
        return view, np.hstack([centres, noses[:, 2:] * zoom])[shown]

    def _sample(self, rng: np.random.Generator) -> tuple[Pixels, NDArray]:
        if rng.random() < 0.6:
            view, noses = self._view(rng, SIDE)
            return view, _targets(noses)
        half = SIDE // 2
        view, found = np.empty((SIDE, SIDE, 3), np.uint8), []
        for left, top in ((0, 0), (half, 0), (0, half), (half, half)):
            view[top : top + half, left : left + half], noses = self._view(rng, half)
            found.append(noses + np.array([left, top, 0, 0]))
        return view, _targets(np.vstack(found))

    def __call__(self, number: int, rng: np.random.Generator) -> tuple[NDArray, ...]:
        reseed(self._light, rng)
        samples = [self._sample(rng) for _ in range(self._batch_size)]
        return tuple(map(np.stack, zip(*samples, strict=True)))
