"""Drawn things that get between a nose and the camera: wire, lettering, logos and frames."""

import string
from collections.abc import Callable
from functools import cache
from pathlib import Path

import cv2
import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from petid.datasets.drawn import Plane, noise

type Rng = np.random.Generator
type Layer = tuple[Plane, Plane, float]
"""Where it lies (0-1), its colour (RGB, 0-1) and its opacity."""

_FONTS = ("DejaVu*[!y].ttf", "STIXGeneral*.ttf", "cm[rb]10.ttf", "cmss10.ttf", "cmtt10.ttf")


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _paint(rng: Rng) -> Plane:
    """Mostly white, metal or black."""
    grey = rng.choice([1, rng.uniform(0.3, 0.9), rng.uniform(0, 0.3)], p=[0.3, 0.5, 0.2])
    colour = rng.random(3) if rng.random() < 0.3 else grey + rng.normal(0, 0.02, 3)
    return np.clip(colour, 0, 1).astype(np.float32)


def _slant(rng: Rng) -> float:
    """Degrees; people and fences favour level, upright and diagonal."""
    if rng.random() < 0.3:
        return rng.uniform(0, 180)
    return rng.choice([0, 90, 45, 135]) + rng.normal(0, 4) * (rng.random() < 0.8)


def wire(rng: Rng, side: int) -> Layer:
    """Bars, welded mesh, chain-link or hexagonal netting."""
    y, x = np.indices((side, side), np.float32) + rng.uniform(0, 500, (2, 1, 1)).astype(np.float32)
    if rng.random() < 0.4:
        x, y = (axis + noise(rng, 3, side) * rng.uniform(0, 4) for axis in (x, y))
    pitch, first = log_uniform(rng, 18, 150), np.radians(_slant(rng))
    radius = max(0.7, pitch * log_uniform(rng, 0.012, 0.1))

    def along(angle: float) -> Plane:
        return x * float(np.cos(angle)) + y * float(np.sin(angle))

    def to_lines(across: Plane, gap: float) -> Plane:
        return np.abs(across / gap - np.round(across / gap)) * gap

    kind = rng.choice(["bars", "mesh", "netting"], p=[0.3, 0.58, 0.12])
    u, v = along(first), along(first + np.pi / 2)
    if kind == "netting":
        rows = pitch * 3**0.5
        cells = [(to_lines(u + k * pitch, pitch), to_lines(v + k * rows, rows)) for k in (0, 0.5)]
        distance = np.abs(
            pitch / 2 - np.minimum(*(np.maximum(a, a / 2 + b * 0.866) for a, b in cells))
        )
    else:
        ripple = float(rng.uniform(0, 0.06) * pitch * (rng.random() < 0.3))
        distance = to_lines(u + ripple * np.sin(v * (2 * np.pi / pitch)), pitch)
        if kind == "mesh":
            crossing = along(first + np.pi / 2 + rng.normal(0, 0.25) * (rng.random() < 0.5))
            gap = pitch * (1 if rng.random() < 0.7 else log_uniform(rng, 0.6, 2.5))
            distance = np.minimum(distance, to_lines(crossing, gap))
    cover = np.clip(radius + 0.5 - distance, 0, 1)
    shade = np.ones_like(cover)
    if rng.random() < 0.6:  # round and shiny, or rusty
        height = np.sqrt(np.clip(1 - (distance / (radius + 1)) ** 2, 0, 1))
        lit = np.roll(height, (rng.integers(-1, 2, 2) * round(radius / 2)).tolist(), (0, 1))
        shade += (lit ** rng.uniform(1, 6) - 0.6) * rng.uniform(0, 1.1)
        shade += noise(rng, int(log_uniform(rng, 3, 70)), side) * rng.uniform(0, 0.15)
    return cover, shade[..., None] * _paint(rng), 1 if rng.random() < 0.85 else rng.uniform(0.5, 1)


@cache
def _font_files() -> list[Path]:
    folder = Path(matplotlib.get_data_path(), "fonts", "ttf")
    return sorted(file for pattern in _FONTS for file in folder.glob(pattern))


def _words(rng: Rng) -> str:
    alphabets = (string.ascii_lowercase, string.ascii_uppercase, string.digits + "-/:.@#")
    letters = list(alphabets[rng.choice(3, p=[0.55, 0.3, 0.15])])
    words = ("".join(rng.choice(letters, rng.integers(2, 9))) for _ in range(rng.integers(1, 4)))
    return " ".join(word[0].upper() + word[1:] for word in words)


def lettering(rng: Rng, side: int) -> Layer:
    size, files = round(log_uniform(rng, 10, 64)), _font_files()
    plain = rng.random() < 0.25
    file = files[rng.integers(len(files))]
    font = ImageFont.load_default(size) if plain else ImageFont.truetype(file, size)
    ink, text = Image.new("L", (side, side)), _words(rng)
    rows = np.arange(rng.uniform(0, side) % (size * 3), side, size * rng.uniform(1.2, 3.5))
    for row in rows if rng.random() < 0.35 else [rng.uniform(0.1, 0.9) * side]:
        ImageDraw.Draw(ink).text((rng.uniform(0.2, 0.8) * side, row), text, 255, font, "mm")
    if rng.random() < 0.4:
        ink = ink.rotate(_slant(rng) - 90 * rng.integers(2), Image.Resampling.BILINEAR)
    cover, colour = np.asarray(ink, np.float32) / 255, _paint(rng)
    if rng.random() < 0.25:  # an outline or a shadow
        rim = np.roll(cv2.dilate(cover, np.ones((3, 3))), rng.integers(3), (0, 1))
        colour = cover[..., None] * colour + (1 - cover[..., None]) * (colour.mean() < 0.5)
        cover = np.maximum(cover, rim)
    return cover, colour, 1 if rng.random() < 0.35 else rng.uniform(0.22, 0.9)


def logo(rng: Rng, side: int) -> Layer:
    """Rings, boxes, stars and scribbles."""
    ink = np.zeros((side, side), np.uint8)
    for _ in range(rng.integers(1, 4)):
        centre, reach = rng.uniform(0, side, 2), log_uniform(rng, 10, 70)
        corners = int(rng.choice([3, 4, 4, 6, 10, 40, 40]))
        angles = np.radians(_slant(rng)) + np.linspace(0, 2 * np.pi, corners, endpoint=False)
        radii = reach * np.resize([1, 0.45 if corners == 10 else 1], corners)
        points = centre + np.column_stack([np.cos(angles), np.sin(angles)]) * radii[:, None]
        if rng.random() < 0.25:
            points = centre + np.cumsum(np.cumsum(rng.normal(0, 3, (16, 2)), 0), 0)
        outline = [points.astype(np.int32)]
        if reach < 30 and rng.random() < 0.5:
            cv2.fillPoly(ink, outline, 255, cv2.LINE_AA)
        else:
            cv2.polylines(ink, outline, True, 255, int(rng.integers(2, 7)), cv2.LINE_AA)
    return ink / np.float32(255), _paint(rng), 1 if rng.random() < 0.5 else rng.uniform(0.35, 1)


def frame(rng: Rng, side: int) -> Layer:
    """A page or a caption's band, beyond one straight edge or two."""
    y, x = np.indices((side, side), np.float32) - side / 2
    first, cover = np.radians(90 * rng.integers(4) + rng.normal(0, 5) * (rng.random() < 0.4)), 0 * x
    for angle in (first, first + np.pi / 2)[: rng.integers(1, 3)]:
        beyond = x * np.cos(angle) + y * np.sin(angle) - side * rng.uniform(0.15, 0.47)
        cover = np.maximum(cover, np.clip(beyond, 0, 1).astype(np.float32))
    colour = _paint(rng) + noise(rng, 2, side)[..., None] * rng.uniform(0, 0.04)
    if rng.random() < 0.5:
        words, ink, _ = lettering(rng, side)
        colour += words[..., None] * (ink - colour)
    return cover, colour, 1 if rng.random() < 0.8 else rng.uniform(0.6, 1)


KINDS: dict[Callable[[Rng, int], Layer], float] = {
    wire: 0.45,
    lettering: 0.35,
    logo: 0.1,
    frame: 0.1,
}


def occlude(view: Plane, rng: Rng) -> tuple[Plane, Plane]:
    """A square view (RGB, 0-1) behind one drawn thing, and where that lies."""
    draw = list(KINDS)[rng.choice(len(KINDS), p=list(KINDS.values()))]
    cover, colour, opacity = draw(rng, len(view))
    paint: Plane = (cover[..., None] * np.clip(colour, 0, 1)).astype(np.float32)
    if rng.random() < 0.6:  # nearer than the nose, so out of focus
        sigma = log_uniform(rng, 0.4, 3.5 if draw is wire else 1)
        cover, paint = (cv2.GaussianBlur(plane, (0, 0), sigma) for plane in (cover, paint))
    return view + float(opacity) * (paint - view * cover[..., None]), cover
