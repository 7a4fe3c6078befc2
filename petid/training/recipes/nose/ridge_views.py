"""Views of one drawn skin, with the true correspondence between their pixels."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from petid.datasets import drawn
from petid.media.decode import Pixels, encode_jpeg, read_photo, resize


def _patch(photo: Path, rng: np.random.Generator) -> drawn.Plane:
    pixels = read_photo(photo)
    height, width = pixels.shape[:2]
    side = min(height, width, int(rng.uniform(50, 260)))
    top, left = rng.integers(height - side + 1), rng.integers(width - side + 1)
    patch = resize(pixels[top : top + side, left : left + side], drawn.SIDE, drawn.SIDE)
    return patch.astype(np.float32) / 255


def _varied_skin(photos: Sequence[Path], rng: np.random.Generator, shape_seed: int) -> drawn.Skin:
    """Real photos lend the fur, hairs and blotches that drawing alone does not have."""
    skin = drawn.draw_skin(rng, shape_seed)
    patch = _patch(photos[int(rng.integers(len(photos)))], rng)
    if rng.random() < 0.25:
        relief = drawn.draw_ridges(rng) * float(rng.choice([0, rng.random()]))
        return replace(skin, colour=patch, ridges=relief, gloss=np.minimum(relief, 1))
    nose = np.clip(skin.dome * 6, 0, 1)[..., None]
    blotches = ((patch + 0.1) / (patch.mean() + 0.1)) ** float(rng.uniform(0, 0.8))
    colour = skin.colour * blotches * nose + (1 - nose) * (
        patch if rng.random() < 0.6 else skin.colour
    )
    return replace(skin, colour=colour, ridges=skin.ridges * float(rng.uniform(0.3, 1.4)))


def _through_a_phone(view: Pixels, rng: np.random.Generator) -> Pixels:
    """Poor exposure, focus, shake, sensor noise, sharpening, few pixels and compression."""
    side = len(view)
    grey: drawn.Plane = view.astype(np.float32) / 255
    grey = grey ** float(np.exp(rng.normal(0, 0.25))) * float(np.exp(rng.normal(-0.15, 0.35)))
    grey *= np.exp(0.2 * drawn.noise(rng, int(rng.integers(2, 8)), side))
    if rng.random() < 0.5:
        grey = cv2.GaussianBlur(grey, (0, 0), rng.uniform(0.3, 1.6))
    if rng.random() < 0.25:
        shake = np.zeros((9, 9), np.float32)
        dx, dy = map(int, rng.integers(-3, 4, 2))
        cv2.line(shake, (4 - dx, 4 - dy), (4 + dx, 4 + dy), (1,))
        grey = cv2.filter2D(grey, -1, shake / shake.sum())
    grey += drawn.noise(rng, int(side * rng.uniform(0.4, 1)), side) * rng.uniform(0, 0.014)
    grey += (grey - cv2.GaussianBlur(grey, (0, 0), 1.5)) * rng.uniform(0, 1)
    small = int(side * rng.uniform(0.5, 1.2))
    saved = resize(np.clip(grey * 255, 0, 255).astype(np.uint8), small, small)
    jpeg = encode_jpeg(np.dstack([saved] * 3), quality=int(rng.integers(55, 96)))
    return resize(read_photo(jpeg), side, side)


def draw_views(
    photos: Sequence[Path],
    rng: np.random.Generator,
    shape_seed: int,
    count: int,
    side: int,
    stride: int,
) -> tuple[Pixels, drawn.Plane]:
    """Views (count × side × side × 3) and the (x, y) of the skin under each descriptor."""
    skin = _varied_skin(photos, rng, shape_seed)
    skin = replace(skin, colour=cv2.cvtColor(skin.colour, cv2.COLOR_RGB2GRAY)[..., None])
    light, wetness, dust = rng.normal((0, -0.4), 0.4), rng.uniform(0, 1), rng.uniform(0, 1.2) ** 2
    change = rng.uniform(0.1, 0.7)  # from the same sitting to another day
    views, points = [], []
    for _ in range(count):
        lit = drawn.shine_on(
            skin,
            light + rng.normal(0, change, 2),
            float(np.clip(wetness + rng.normal(0, change / 2), 0, 1.2)),
            float(dust + rng.normal(0, change / 3)),
        )
        shown = drawn.pose(skin, rng, side, strength=rng.uniform(0.6, 1.4))
        views.append(_through_a_phone(drawn.photograph(lit, shown), rng))
        points.append(shown[::stride, ::stride])
    return np.stack(views), np.stack(points)
