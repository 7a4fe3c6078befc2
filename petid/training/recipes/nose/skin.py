"""Teach a head where a nose's skin is and which way is up, from photos of upright dogs."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from petid.media.decode import Pixels, resize
from petid.models.card import CELL, NetworkSpec
from petid.models.networks import network_weights
from petid.models.networks.skin import SkinHead
from petid.models.runtime import make_runner
from petid.parallel import map_each
from petid.training import augment
from petid.training.batches import RandomRows, reseed
from petid.training.loop import History, Stage, fit
from petid.training.recipes.nose.close_ups import SURROUND, close_ups
from petid.training.row_files import RowFile
from petid.training.run import Run

SKIN = NetworkSpec("skin", 9 * CELL, "vit_small_patch14_dinov2.lvd142m")
_VIEWS_A_NOSE, _MOST_VIEWS, _BATCH = 6, 5000, 48
# Ellipses in nose widths. Between them no label is given, and the backbone finds the edge.
_SURELY_SKIN, _SURELY_NOT = (0.36, 0.28), (0.58, 0.55)


def _turned(nose: Pixels, rng: np.random.Generator) -> tuple[Pixels, NDArray, NDArray]:
    """A view, its cells' labels (1, 0 or -1 for none) and the direction of its turn."""
    nose, size = resize(nose[:, :: rng.choice([1, -1])].copy(), 256, 256), SKIN.size
    width = len(nose) / SURROUND
    angle = 90 * rng.integers(4) + rng.normal(0, 22)
    centre = len(nose) / 2 + width * rng.normal(0, 0.06, 2)
    span = rng.uniform(0.8, 1.1) if rng.random() < 0.6 else rng.uniform(1.1, 1.6)  # nose widths
    ridged = rng.random() < 0.25
    if ridged:  # these show one nose width, and their pose is too loose to label
        nose, centre, span = close_ups(nose, rng, 1, len(nose))[0], centre * 0 + 128, 1.8
    matrix: NDArray = cv2.getRotationMatrix2D(tuple(centre), angle, size / width / span)
    matrix[:, 2] += size / 2 - centre
    view = cv2.warpAffine(nose, matrix, (size, size), borderMode=cv2.BORDER_REFLECT)
    camera = augment.cameras(size)
    reseed(camera, rng)

    cells = np.dstack(np.meshgrid(*2 * [np.arange(CELL / 2, size, CELL)]))
    places = (cv2.transform(cells, cv2.invertAffineTransform(matrix)) - len(nose) / 2) / width
    inner, outer = (np.linalg.norm(places / axes, axis=2) for axes in (_SURELY_SKIN, _SURELY_NOT))
    labels = np.select([inner < 1, (outer > 1) & (not ridged)], [1, 0], -1)
    direction = [np.cos(np.radians(angle)), np.sin(np.radians(angle))]
    return camera(image=view)["image"], labels.astype(np.float32), np.array(direction, np.float32)


class _SkinLoss(nn.Module):
    def __init__(self, head: SkinHead) -> None:
        super().__init__()
        self.head = head

    def forward(self, patches: Tensor, labels: Tensor, directions: Tensor) -> tuple[Tensor, Tensor]:
        cells = self.head(patches.float())
        known = labels >= 0
        skin = functional.binary_cross_entropy_with_logits(cells[..., 0][known], labels[known])
        # Distance, not its square: heads that were tilted already then do little harm.
        miss = (cells[..., 1:].mean((1, 2)) - directions).norm(dim=1)
        return skin + miss.mean(), (miss < 0.2).float().mean()


def fit_skin_head(noses: Sequence[Pixels], run: Run) -> tuple[dict[str, NDArray], History]:
    backbone = make_runner(replace(SKIN, kind="patches"), {}, run.options.device)

    def read(number: int) -> tuple[NDArray, ...]:
        rng = np.random.default_rng([run.options.seed, number])
        view, *wanted = _turned(noses[number % len(noses)], rng)
        return backbone(view[None])[0].astype(np.float16), *wanted

    count = min(_MOST_VIEWS, _VIEWS_A_NOSE * len(noses))
    rows = map_each(read, range(count), "Reading skin", run.options.progress)
    columns = RowFile.fill(("skin", len(noses)), count, rows, run)
    head = SkinHead(columns[0].rows.shape[3])
    stage = Stage(
        "skin",
        _SkinLoss(head),
        RandomRows(columns, _BATCH),
        data=f"{len(noses)} noses",
        epochs=run.options.epochs or 8,
        batches_per_epoch=-(-count // _BATCH),
        learning_rate=3e-3,
        weight_decay=0.1,
    )
    history = fit(stage, run)
    return {f"head.{key}": array for key, array in network_weights(head).items()}, history
