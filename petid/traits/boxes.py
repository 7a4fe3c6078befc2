"""Rectangles in a photo."""

from petid.media.decode import Pixels

type Box = tuple[int, int, int, int]
"""x0, y0, x1, y1 in pixels."""


def cut(pixels: Pixels, box: Box) -> Pixels:
    return pixels[box[1] : box[3], box[0] : box[2]]


def whole(pixels: Pixels) -> Box:
    return 0, 0, pixels.shape[1], pixels.shape[0]


def area(box: Box) -> int:
    return max(0, box[2] - box[0]) * max(0, box[3] - box[1])


def common(a: Box, b: Box) -> Box:
    return max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])


def overlap(a: Box, b: Box) -> float:
    """Intersection over union."""
    shared = area(common(a, b))
    return shared / max(1, area(a) + area(b) - shared)


def widened(box: Box, share: float, pixels: Pixels) -> Box:
    """By this share of its longer side all round, as far as the photo goes."""
    rim = round(share * max(box[2] - box[0], box[3] - box[1]))
    return common((box[0] - rim, box[1] - rim, box[2] + rim, box[3] + rim), whole(pixels))
