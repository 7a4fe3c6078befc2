"""Drawn noses: a seeded relief for each dog, lit and posed anew for each view.

They serve the demo, the tests and the training of the ridge network. They prove no accuracy.
"""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

type Plane = NDArray[Any]  # float32
SIDE = 256  # px of the square on which a nose is drawn
_Y, _X = np.mgrid[:SIDE, :SIDE].astype(np.float32)


@dataclass(frozen=True)
class Skin:
    """A nose before light falls on it. Every plane is SIDE × SIDE."""

    colour: Plane  # RGB, 0-1
    dome: Plane  # the overall shape, 0-1
    ridges: Plane  # the print: height in px
    gloss: Plane  # 0 on fur and inside the nostrils


def noise(rng: np.random.Generator, cells: int, side: int = SIDE) -> Plane:
    """Smooth noise of about unit spread, with `cells` bumps across."""
    coarse = rng.standard_normal((cells, cells), dtype=np.float32)
    return np.asarray(cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC), np.float32)


def _blur(plane: NDArray, sigma: float) -> Plane:
    return np.asarray(cv2.GaussianBlur(plane, (0, 0), sigma), np.float32)


def draw_ridges(rng: np.random.Generator) -> Plane:
    """Beads parted by grooves, as Voronoi cells of drifting size and stretch; height 0-1."""
    fine = 2 * SIDE
    bead = 2 * rng.uniform(3.5, 8.5) * np.exp(0.15 * noise(rng, 3, fine))
    _, cells = cv2.distanceTransformWithLabels(
        (rng.random((fine, fine), dtype=np.float32) > bead**-2).astype(np.uint8),
        cv2.DIST_L2,
        3,
        labelType=cv2.DIST_LABEL_PIXEL,
    )
    inside = (cells == np.roll(cells, 1, 0)) & (cells == np.roll(cells, 1, 1))
    from_groove = cv2.distanceTransform(inside.astype(np.uint8), cv2.DIST_L2, 3)
    heights = rng.uniform(rng.uniform(0.4, 1), 1, cells.max() + 1).astype(np.float32)
    beads = (1 - np.exp(-from_groove / rng.uniform(1, 4))) * heights[cells]
    small = cv2.resize(beads.astype(np.float32), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    x, y = _X + 6 * noise(rng, 5), _Y + 6 * noise(rng, 5)
    ridges = cv2.remap(small, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    return np.asarray(ridges * np.clip(1 + 0.3 * noise(rng, 12), 0.2, 2), np.float32)


def draw_skin(rng: np.random.Generator, shape_seed: int) -> Skin:
    """One dog. `shape_seed` sets the outline and nostrils; `rng` the ridges, pigment and fur."""
    shape = np.random.default_rng(shape_seed)
    x = (_X - SIDE / 2) / (SIDE / 2) + 0.015 * noise(rng, 6) + 0.018 * noise(rng, 64)
    y = (_Y - SIDE / 2) / (SIDE / 2) + 0.015 * noise(rng, 6) + 0.018 * noise(rng, 64)
    width = shape.uniform(0.8, 0.92) * (1 - shape.uniform(0.1, 0.3) * np.clip(y, 0, 1))
    power = shape.uniform(2.1, 2.8)
    radius = np.abs(x / width) ** power + np.abs(y / shape.uniform(0.7, 0.84)) ** power
    nose = np.clip((1 - radius) * 6, 0, 1)

    out, down = np.abs(x) - shape.uniform(0.36, 0.46), y - shape.uniform(-0.05, 0.15)
    hole = np.hypot(out / shape.uniform(0.15, 0.21), (down + 0.2 * out) / shape.uniform(0.14, 0.21))
    slit = np.exp(-(((down - 0.12 + out * out * shape.uniform(0.3, 1.2)) / 0.035) ** 2)) * (out > 0)
    groove = np.exp(-((x / 0.016) ** 2)) * np.clip((y - shape.uniform(0, 0.3)) * 6, 0, 1)
    hollow = np.maximum.reduce([np.clip((1.35 - hole) * 1.5, 0, 1), 0.8 * slit, 0.75 * groove])
    bare = nose * (1 - hollow)

    black, liver = np.array([0.2, 0.2, 0.22]), np.array([0.62, 0.4, 0.36])
    pigment = np.clip(rng.uniform(-0.6, 0.9) + 0.15 * noise(rng, 7), 0, 1)[..., None]
    coat = np.array([1, 0.86, 0.7]) ** rng.uniform(0, 2.5) * rng.uniform(0.25, 0.9)
    strands = cv2.resize(rng.standard_normal((600, 40), dtype=np.float32), (SIDE, 600))
    polar = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    hair = cv2.warpPolar(strands, (SIDE, SIDE), (SIDE / 2, SIDE / 2), SIDE * 0.75, polar)
    colour = (black + (liver - black) * pigment) * (bare + 0.06 * nose)[..., None]
    colour += coat * ((1 - nose) * (1 + 0.22 * hair))[..., None]
    dome = np.sqrt(np.clip(1 - radius, 0, 1)) - 0.25 * hollow * nose
    return Skin(
        colour.astype(np.float32),
        _blur(dome.astype(np.float32), 5),
        (draw_ridges(rng) * bare * rng.uniform(0.8, 1.5)).astype(np.float32),
        bare.astype(np.float32),
    )


def shine_on(skin: Skin, light: NDArray, wetness: float, dust: float = 0) -> Plane:
    """Light the skin from `light` (x, y; 0 is head-on). Dust lightens the grooves."""
    height = skin.dome * 45 + skin.ridges
    slope_x = cv2.Sobel(height, cv2.CV_32F, 1, 0, scale=1 / 8)
    slope_y = cv2.Sobel(height, cv2.CV_32F, 0, 1, scale=1 / 8)
    upright = 1 / np.sqrt(1 + slope_x**2 + slope_y**2)

    def facing(x: float, y: float) -> Plane:
        cosine = (1 - x * slope_x - y * slope_y) * upright / (1 + x * x + y * y) ** 0.5
        return np.maximum(cosine, 0)

    x, y = map(float, light)
    beads = skin.ridges - _blur(skin.ridges, 3)
    diffuse = (0.35 + 0.75 * facing(x, y)) * (1 + (0.7 - dust) * beads)
    glint = wetness * skin.gloss * np.exp((facing(x / 2, y / 2) - 1) * (8 + 50 * wetness))
    glint *= np.clip(0.7 + 2.5 * beads, 0, 1.5)
    return np.clip(skin.colour * diffuse[..., None] + 0.6 * glint[..., None], 0, 1)


def pose(skin: Skin, rng: np.random.Generator, side: int, strength: float = 1) -> Plane:
    """For each pixel of a view, the point of the skin that it shows: side × side × (x, y)."""
    turn = rng.normal(0, 0.13 * strength)
    rotation = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    stretch = np.eye(2) + rng.normal(0, 0.055 * strength, (2, 2))
    linear = rotation @ stretch * np.exp(rng.normal(0, 0.06 * strength)) * 0.92 * SIDE / side
    offsets = np.dstack(np.meshgrid(*2 * [np.arange(side, dtype=np.float32) - side / 2]))
    centre = SIDE / 2 + rng.normal(0, 6 * strength, 2)
    points = cv2.transform(offsets, np.column_stack([linear, centre]))
    depth = cv2.remap(_blur(skin.dome, 6), points, None, cv2.INTER_LINEAR) - 0.5
    parallax = depth[..., None] * rng.normal(0, 9 * strength, 2).astype(np.float32)
    wobble = np.dstack([noise(rng, 4, side), noise(rng, 4, side)]) * 1.5 * strength
    return np.asarray(points + parallax + wobble, np.float32)


def photograph(lit: Plane, points: Plane) -> NDArray[np.uint8]:
    view = cv2.remap(lit, points, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    return np.asarray(view * 255, np.uint8)


def draw_nose(dog: int, view: int = 0, side: int = 256) -> NDArray[np.uint8]:
    """A nose crop (RGB). `dog` fixes the print; `view` fixes the pose and the light."""
    skin = draw_skin(np.random.default_rng([0, dog]), dog)
    rng = np.random.default_rng([1, dog, view])
    lit = shine_on(skin, rng.normal((0, -0.5), 0.25), rng.uniform(0.3, 0.6))
    exposed = lit * np.float32(rng.uniform(0.9, 1.25))
    grain = 0.03 * noise(rng, SIDE // 2)[..., None]  # or every drawn dog's edges would agree
    return photograph(np.clip(exposed + grain, 0, 1), pose(skin, rng, side, strength=0.6))
