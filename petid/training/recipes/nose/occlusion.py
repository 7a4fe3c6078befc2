"""Teach a network what covers a nose and where its detail is true. It needs no nose prints."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from petid.datasets.drawn import SIDE, Plane, draw_nose, noise
from petid.media.decode import Pixels, encode_jpeg, read_photo, resize
from petid.models.card import NetworkSpec
from petid.models.networks import build_network
from petid.models.networks.base import Network
from petid.parallel import map_each
from petid.training.loop import History, Stage, fit
from petid.training.recipes.nose.close_ups import close_ups
from petid.training.recipes.nose.occluders import Rng, log_uniform, occlude
from petid.training.row_files import RowFile
from petid.training.run import Run
from petid.traits.nose.ridges import fine_detail

OCCLUSION = NetworkSpec("occlusion", 224, trained=True)
_WINDOW = 128  # px of a view that one sample shows
_BATCH, _BATCHES_PER_EPOCH = 16, 400
_VIEWS_A_PHOTO, _MOST_VIEWS = 4, 4000
_COVERS = 0.12  # opacity from which a pixel counts as covered


def _with_hairs_and_glints(view: Pixels, rng: Rng) -> Pixels:
    """What a real close-up has, and must not be taken for wire or lettering."""
    marks = np.zeros(view.shape[:2], np.uint8)
    first, fan, length = rng.uniform(0, 7), rng.uniform(1, 7), log_uniform(rng, 3, 14)
    for angle in first + rng.uniform(0, fan, int(log_uniform(rng, 5, 700))):
        root = SIDE * (0.5 + rng.uniform(0.3, 0.7) * np.array([np.cos(angle), np.sin(angle)]))
        bends = angle + np.cumsum(rng.normal(0, 0.15, 5))
        hair = root + np.cumsum(np.column_stack([np.cos(bends), np.sin(bends)]) * length, 0)
        shade = int(rng.integers(40, 255))
        cv2.polylines(marks, [(hair * 16).astype(np.int32)], False, shade, 1, cv2.LINE_AA, 4)
    wet = noise(rng, int(rng.integers(25, 110))) + noise(rng, 6) - rng.uniform(2, 4.5)
    light = np.maximum(marks / 255, np.clip(wet, 0, 1))[..., None] * rng.uniform(0.4, 1)
    return (view + light * (255 - view)).astype(np.uint8)


def _sharp_view(number: int, noses: Sequence[Pixels], photos: Sequence[Path], rng: Rng) -> Pixels:
    """A nose with drawn ridges, or the middle of a photo."""
    if number % 10 == 0:
        return draw_nose(int(rng.integers(2**31)))
    if number % 2:
        [view] = close_ups(noses[number // 2 % len(noses)], rng, 1, SIDE)
        return _with_hairs_and_glints(view, rng) if rng.random() < 0.7 else view
    pixels = read_photo(photos[int(rng.integers(len(photos)))])
    side = min(*pixels.shape[:2], int(SIDE * rng.uniform(0.8, 1.3)))
    top, left = (np.array(pixels.shape[:2]) - side) // 2
    return resize(pixels[top : top + side, left : left + side], SIDE, SIDE)


def _softened(view: Plane, rng: Rng) -> Plane:
    """Out of focus, shaken or enlarged from few pixels."""
    side, kind = len(view), rng.choice(["focus", "shake", "pixels"], p=[0.45, 0.2, 0.35])
    if kind == "focus":
        return cv2.GaussianBlur(view, (0, 0), log_uniform(rng, 0.5, 8))
    if kind == "shake":
        reach = int(log_uniform(rng, 2, 14))
        path = np.zeros((2 * reach + 1,) * 2, np.float32)
        dx, dy = map(int, rng.integers(-reach, reach + 1, 2))
        cv2.line(path, (reach - dx, reach - dy), (reach + dx, reach + dy), (1,))
        return cv2.filter2D(view, -1, path / path.sum())
    few = int(side * log_uniform(rng, 0.08, 0.8))
    small = cv2.resize(view, (few, few), interpolation=cv2.INTER_AREA)
    method = int(rng.choice([cv2.INTER_NEAREST_EXACT, cv2.INTER_LINEAR, cv2.INTER_CUBIC]))
    return cv2.resize(small, (side, side), interpolation=method)


def _saved(view: Plane, rng: Rng) -> Pixels:
    """With grain, sharpened and compressed, at another size than it is looked at."""
    side = int(len(view) * log_uniform(rng, 0.6, 1.5))
    view = cv2.resize(view, (side, side), interpolation=cv2.INTER_LINEAR)
    if rng.random() < 0.45:
        cells = side if rng.random() < 0.6 else int(side * rng.uniform(0.4, 1))
        grain = np.dstack([noise(rng, cells, side) for _ in range(rng.choice([1, 3]))])
        view = view + grain * log_uniform(rng, 0.004, 0.09)
    if rng.random() < 0.25:
        view = view + (view - cv2.GaussianBlur(view, (0, 0), 1.5)) * rng.uniform(0, 1.5)
    pixels = np.clip(view * 255, 0, 255).astype(np.uint8)
    quality = int(rng.integers(60, 98) if rng.random() < 0.85 else rng.integers(8, 60))
    return resize(read_photo(encode_jpeg(pixels, quality)), _WINDOW, _WINDOW)


def _clarity(sharp: Pixels, spoilt: Pixels) -> Plane:
    """Around each pixel, the share of the sharp view's fine detail that the spoilt one keeps."""
    ours, theirs = fine_detail(sharp), fine_detail(spoilt)
    both, first, second = (cv2.blur(p, (25, 25)) for p in (ours * theirs, ours**2, theirs**2))
    return np.maximum(both, 0) ** 2 / (np.maximum(first, 0.7) * np.maximum(second, 0.7))


@dataclass(frozen=True)
class _Spoilt:
    views: RowFile

    def _sample(self, rng: Rng) -> tuple[Pixels, Plane]:
        top, left = rng.integers(SIDE - _WINDOW + 1, size=2)
        whole = self.views.rows[rng.integers(len(self.views.rows))]
        sharp = np.rot90(whole[top : top + _WINDOW, left : left + _WINDOW], rng.integers(4)).copy()
        view = (sharp / np.float32(255)) ** log_uniform(rng, 0.7, 1.5)
        view *= (log_uniform(rng, 0.5, 1.5) * rng.normal(1, 0.05, 3)).astype(np.float32)
        if rng.random() < 0.55:
            view = _softened(view, rng)
        cover = np.zeros((_WINDOW, _WINDOW), np.float32)
        for _ in range(rng.choice(3, p=[0.35, 0.6, 0.05])):
            view, more = occlude(view, rng)
            cover = np.maximum(cover, more)
        spoilt = _saved(view, rng)
        return spoilt, np.dstack([cover > _COVERS, _clarity(sharp, spoilt)]).astype(np.float32)

    def __call__(self, number: int, rng: Rng) -> tuple[NDArray, ...]:
        return tuple(map(np.stack, zip(*(self._sample(rng) for _ in range(_BATCH)), strict=True)))


class _MaskLoss(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, views: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
        logits = self.network(views)
        belief, covered = logits[..., 0].sigmoid(), wanted[..., 0]
        # Dice's overlap, sample by sample, so that thin lettering counts as much as a thick bar.
        overlap = (2 * (belief * covered).sum((1, 2)) + 50) / ((belief + covered).sum((1, 2)) + 50)
        loss = 4 * functional.binary_cross_entropy_with_logits(logits, wanted)
        return loss + 0.5 * (1 - overlap.mean()), overlap.mean().detach()


def fit_occlusion_network(
    noses: Sequence[Pixels], photos: Sequence[Path], run: Run
) -> tuple[Network, History]:
    def draw(number: int) -> tuple[Pixels]:
        return (
            _sharp_view(number, noses, photos, np.random.default_rng([run.options.seed, number])),
        )

    count = min(_MOST_VIEWS, _VIEWS_A_PHOTO * len(photos))
    drawn = map_each(draw, range(count), "Drawing views", run.options.progress)
    [views] = RowFile.fill(("occlusion", photos), count, drawn, run)
    network = build_network(OCCLUSION)
    stage = Stage(
        "occlusion",
        _MaskLoss(network),
        _Spoilt(views),
        data=f"{count} views",
        epochs=run.options.epochs or 10,
        batches_per_epoch=_BATCHES_PER_EPOCH,
        learning_rate=5e-3,
        weight_decay=0.02,
    )
    return network, fit(stage, run)
