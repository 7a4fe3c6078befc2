"""Teach a small network which way up a nose is, from photos in which the dogs are upright."""

from collections.abc import Sequence

import albumentations as A
import cv2
import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn

from petid.media.decode import Pixels
from petid.models.card import NetworkSpec
from petid.models.networks import build_network
from petid.models.networks.base import Network
from petid.training.batches import reseed
from petid.training.loop import History, Stage, fit
from petid.training.recipes.nose.close_ups import SURROUND
from petid.training.run import Run

UPRIGHT = NetworkSpec("upright", 64, "mobilenetv3_large_100.ra_in1k", trained=True)
_BATCH = 64


class _Turned:
    def __init__(self, noses: Sequence[Pixels]) -> None:
        self._noses = noses
        self._light = A.Compose(
            [
                A.RandomBrightnessContrast((-0.15, 0.15), (-0.5, 0.5), p=0.8),
                A.RandomGamma((60, 160)),
                A.RGBShift(20, 20, 20),
                A.Sharpen(p=0.4),
            ]
        )

    def _sample(self, rng: np.random.Generator) -> tuple[Pixels, list[float]]:
        nose, size = self._noses[int(rng.integers(len(self._noses)))], UPRIGHT.size
        nose = np.ascontiguousarray(nose[:, :: rng.choice([1, -1])])
        angle = rng.normal(0, 20) if rng.random() < 0.55 else rng.uniform(-130, 130)
        centre = len(nose) / 2 * (1 + rng.normal(0, 0.05, 2))
        zoom = size * SURROUND / len(nose) * rng.uniform(0.85, 1.3)
        matrix: NDArray = cv2.getRotationMatrix2D(tuple(centre), angle, zoom)
        matrix[:, 2] += size / 2 - centre
        view = cv2.warpAffine(nose, matrix, (size, size), borderMode=cv2.BORDER_REFLECT)
        radians = np.radians(angle)
        return self._light(image=view)["image"], [np.cos(radians), np.sin(radians)]

    def __call__(self, number: int, rng: np.random.Generator) -> tuple[NDArray, ...]:
        reseed(self._light, rng)
        views, directions = zip(*(self._sample(rng) for _ in range(_BATCH)), strict=True)
        return np.stack(views), np.array(directions, np.float32)


class _DirectionLoss(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, views: Tensor, directions: Tensor) -> tuple[Tensor, Tensor]:
        # Distance, not its square: heads that were tilted already then do little harm.
        miss = (self.network(views) - directions).norm(dim=1)
        return miss.mean(), (miss < 0.2).float().mean()


def fit_upright_network(noses: Sequence[Pixels], run: Run) -> tuple[Network, History]:
    network = build_network(UPRIGHT)
    stage = Stage(
        "upright",
        _DirectionLoss(network),
        _Turned(noses),
        data=f"{len(noses)} noses",
        epochs=run.options.epochs or 10,
        batches_per_epoch=-(-len(noses) // _BATCH),
        learning_rate=2e-3,
        weight_decay=0.02,
    )
    return network, fit(stage, run)
