"""Find the photo inside a frame, a poster or a screenshot, or beside a caption."""

import cv2
import numpy as np
from numpy.typing import NDArray

from petid.media.decode import Pixels, shrink
from petid.traits.boxes import Box, cut

_SIDE = 480  # px at which a picture is examined
_SAME_COLOUR = 7  # of 255; wider than JPEG's ripple on a flat page
_LEAST_RIM = 0.1  # share of the picture's rim from which a colour may be a page's
_LEAST_PHOTO = 0.04  # share of the picture
_LEAST_SIDE = 48  # px; in less, a flat corner of fur passes for a page
_NESTED = 3  # a mount inside a frame inside a page


def _page(pixels: Pixels) -> NDArray[np.bool_]:
    """Where the picture has one of the flat colours that run along its rim."""
    rim = np.vstack([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]]).astype(np.int32)
    _, first, counts = np.unique(rim @ (1 << 16, 1 << 8, 1), return_index=True, return_counts=True)
    page = np.zeros(pixels.shape[:2], bool)
    for colour in rim[first[np.argsort(-counts)[:4]]]:
        if (np.abs(rim - colour).max(1) <= 2).mean() >= _LEAST_RIM:
            page |= cv2.inRange(pixels, colour - _SAME_COLOUR, colour + _SAME_COLOUR) > 0
    return page


def _span(shares: NDArray, start: int) -> tuple[int, int]:
    """Less the ripple and the stray letters that cling to a photo's edge."""
    solid = np.flatnonzero(shares >= 0.4 * np.median(shares))
    return start + int(solid[0]), start + int(solid[-1]) + 1


def _peeled(pixels: Pixels) -> Box | None:
    page = _page(pixels)
    if not 0.01 < page.mean() < 1 - _LEAST_PHOTO:
        return None
    height, width = page.shape
    _, _, stats, _ = cv2.connectedComponentsWithStats((~page).view(np.uint8))
    (left, top, columns, rows, area), *rest = sorted(stats[1:].tolist(), key=lambda row: -row[4])
    part = ~page[top : top + rows, left : left + columns]
    (x0, x1), (y0, y1) = _span(part.mean(0), left), _span(part.mean(1), top)
    if area < _LEAST_PHOTO * page.size or min(x1 - x0, y1 - y0) < _LEAST_SIDE:
        return None
    # Two photos on a page, or one photo cut into strips by bars.
    if any(a > area / 2 and not (x0 < x < x1 and y0 < y < y1) for x, y, _, _, a in rest):
        return None
    sides = (  # what lies beyond each, and the line just inside it
        (page[y0:y1, :x0], page[y0:y1, x0 + 2]),
        (page[:y0, x0:x1], page[y0 + 2, x0:x1]),
        (page[y0:y1, x1:], page[y0:y1, x1 - 3]),
        (page[y1:, x0:x1], page[y1 - 3, x0:x1]),
    )
    # A burnt-out or black background is flat too, but it does not end in a straight line.
    framed = [
        beyond.size > 0 and beyond.mean() > 0.45 and edge.mean() < 0.5 for beyond, edge in sides
    ]
    if not any(framed):
        return None
    left, top, right, bottom = framed
    return x0 if left else 0, y0 if top else 0, x1 if right else width, y1 if bottom else height


def find_inset(pixels: Pixels) -> Box:
    """The whole picture, unless it is a photo with straight edges on a page of flat colours."""
    small = shrink(pixels, _SIDE)
    box: Box = (0, 0, small.shape[1], small.shape[0])
    for _ in range(_NESTED):
        if not (inner := _peeled(np.ascontiguousarray(cut(small, box)))):
            break
        left, top = box[:2]
        box = left + inner[0], top + inner[1], left + inner[2], top + inner[3]
    scale = np.divide(pixels.shape[1::-1], small.shape[1::-1])
    x0, y0, x1, y1 = np.rint(np.tile(scale, 2) * box).astype(int).tolist()
    return x0, y0, x1, y1
