"""Teach the ridge network to find the same spot of skin in two views. It needs no nose photos."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from petid.models.card import NetworkSpec
from petid.models.networks import build_network
from petid.models.networks.base import Network
from petid.models.networks.ridges import STRIDE
from petid.training.loop import History, Stage, fit
from petid.training.recipes.nose.ridge_views import draw_views
from petid.training.run import Run

RIDGES = NetworkSpec("ridges", 224, trained=True, options={"width": 32})
_VIEWS = 4  # of each skin
_PROBES = 384  # spots of a view that are looked for in the next
_BATCHES_PER_EPOCH = 250
_LOGIT_SCALE = 14
_OTHER_DOG_MARGIN = 1.5
_NEAR, _FAR = 4.0, 9.0  # px of skin: nearer is the same spot, farther another; between, neither


class _CorrespondenceLoss(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, views: Tensor, points: Tensor, probes: Tensor) -> tuple[Tensor, Tensor]:
        described = self.network(views.flatten(0, 1)).flatten(1, 2).unflatten(0, (-1, _VIEWS))
        points = points.flatten(2, 3)
        with torch.autocast(views.device.type, enabled=False):
            apart = torch.cdist(points[:, :, probes], points.roll(1, 1)).flatten(0, 1)
        sought = described[:, :, probes].flatten(0, 1) * _LOGIT_SCALE
        # Another dog's skin competes too, so that similarity means the same for every pair.
        own = (sought @ described.roll(1, 1).flatten(0, 1).mT).float()
        other = (sought @ described.roll(1, 0).flatten(0, 1).mT).float() + _OTHER_DOG_MARGIN
        found = own.masked_fill(apart > _NEAR, -30).logsumexp(2)
        wrong = own.masked_fill(apart < _FAR, -30).logsumexp(2).logaddexp(other.logsumexp(2))
        visible = (apart.amin(2) < _NEAR).float()
        right = apart.gather(2, own.argmax(2, keepdim=True))[..., 0] < _FAR
        loss = nn.functional.softplus(wrong - found)
        return (loss * visible).sum() / visible.sum(), (right * visible).sum() / visible.sum()


@dataclass(frozen=True)
class _Skins:
    photos: Sequence[Path]
    size: int

    def __call__(self, number: int, rng: np.random.Generator) -> tuple[NDArray, ...]:
        # One outline for the whole batch, so that only the skin tells its dogs apart.
        shape = int(rng.integers(2**31))
        skins = [
            draw_views(self.photos, rng, shape, _VIEWS, RIDGES.size, STRIDE)
            for _ in range(self.size)
        ]
        views, points = map(np.stack, zip(*skins, strict=True))
        return views, points, rng.choice((RIDGES.size // STRIDE) ** 2, _PROBES, replace=False)


def fit_ridge_network(photos: Sequence[Path], run: Run) -> tuple[Network, History]:
    network = build_network(RIDGES)
    stage = Stage(
        "ridges",
        _CorrespondenceLoss(network),
        _Skins(photos, 6),
        data=f"{len(photos)} photos",
        epochs=run.options.epochs or 24,
        batches_per_epoch=_BATCHES_PER_EPOCH,
        learning_rate=4e-3,
        weight_decay=0.02,
    )
    return network, fit(stage, run)
