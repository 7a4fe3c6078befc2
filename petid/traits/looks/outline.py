"""From a map of pets' parts to the outline of each pet."""

from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray

from petid.traits.boxes import Box, area

type Mask = NDArray[np.bool_]

_FINE = 4  # points a cell, at which outlines are drawn
_PET = 0.65  # probability; at a half the outline takes in a rim of background
_LEAST_HEAD = 0.06  # share of the pet, for a head that shows no muzzle
_ONE_HEAD = 0.7  # muzzles closer than this share of a head's side are one, cut by a bar or a tongue


@dataclass(frozen=True, eq=False)
class Outline:
    """Boxes are in px of the photo."""

    box: Box
    head: Box | None
    mask: NDArray[np.uint8]  # stretches over `box`; 255 on the pet
    confidence: float
    muzzle: float = field(default=0, kw_only=True)  # share of the pet; 0 if it is turned away

    @property
    def prominence(self) -> float:
        """The pet's area in px. Its head counts thrice: photographers aim at a face."""
        return area(self.box) * float(self.mask.mean()) / 255 + 2 * area(self.head or (0, 0, 0, 0))


def _blobs(mask: Mask, least: float, gap: int = 0) -> list[Mask]:
    """Those of `least` cells or more, the largest first; pieces `gap` points apart are one."""
    joined = cv2.dilate(mask.view(np.uint8), np.ones((gap + 1, gap + 1), np.uint8))
    count, labels = cv2.connectedComponents(joined)
    blobs = [mask & (labels == label) for label in range(1, count)]
    return sorted((b for b in blobs if b.sum() >= least * _FINE**2), key=np.sum, reverse=True)


def _shared_out(whole: Mask, seeds: list[Mask]) -> list[Mask]:
    distances = [cv2.distanceTransform((~seed).view(np.uint8), cv2.DIST_L2, 3) for seed in seeds]
    nearest = np.argmin(distances, 0)
    return [whole & (nearest == number) for number in range(len(seeds))]


def _heads(blob: Mask, muzzle: Mask) -> list[Mask]:
    """Heads that touch are told apart by their muzzles."""
    seeds: list[Mask] = []
    for seed in _blobs(blob & muzzle, 1):
        side = (blob.sum() / (len(seeds) + 1)) ** 0.5
        centre = np.argwhere(seed).mean(0)
        gaps = (np.linalg.norm(np.argwhere(other).mean(0) - centre) for other in seeds)
        if all(gap > _ONE_HEAD * side for gap in gaps) and 6 * seed.sum() > np.sum(seeds[:1]):
            seeds.append(seed)
    return _shared_out(blob, seeds) if seeds else []


def _box(mask: Mask, window: Box) -> Box:
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    scale = np.subtract(window[2:], window[:2]) / mask.shape[::-1]
    x0, y0 = np.floor(window[:2] + scale * (x, y)).astype(int).tolist()
    x1, y1 = np.ceil(window[:2] + scale * (x + width, y + height) - 1e-6).astype(int).tolist()
    return x0, y0, x1, y1


def outlines(parts: NDArray[np.float32], window: Box) -> list[Outline]:
    """`parts` has the cells of this window of a photo. The most prominent pet comes first."""
    fine = cv2.resize(parts, None, fx=_FINE, fy=_FINE, interpolation=cv2.INTER_CUBIC)
    belief = np.clip(1 - fine[..., 0], 0, 1)
    on_head, muzzle = fine[..., 2] + fine[..., 3] > 0.5, fine[..., 3] > 0.5
    found = []
    for huddle in _blobs(belief > _PET, 2, gap=_FINE):
        blobs = _blobs(huddle & on_head, 0.5, gap=1)
        turned_away = [blob for blob in blobs[:1] if blob.sum() > _LEAST_HEAD * huddle.sum()]
        faces = [head for blob in blobs for head in _heads(blob, muzzle)]
        heads = faces or turned_away
        bodies = _shared_out(huddle, heads) if heads else [huddle]
        for body, head in zip(bodies, heads or [None], strict=True):  # type: ignore[list-item]
            x, y, width, height = cv2.boundingRect(body.view(np.uint8))
            found.append(
                Outline(
                    _box(body, window),
                    None if head is None else _box(head, window),
                    body[y : y + height, x : x + width].astype(np.uint8) * np.uint8(255),
                    round(float(belief[body].mean()), 3),
                    muzzle=float(muzzle[body].mean()) if faces else 0,
                )
            )
    return sorted(found, key=lambda outline: -outline.prominence)
