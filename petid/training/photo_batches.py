"""Labelled photos as augmented batches, and the plain loss that goes with them."""

from collections.abc import Callable
from dataclasses import dataclass

import albumentations as A
import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn

from petid.media.decode import Pixels
from petid.training.batches import reseed

type Choose = Callable[[int, np.random.Generator], NDArray[np.intp]]
"""Which photos make up the batch of this number."""


@dataclass(frozen=True)
class PhotoBatches:
    labels: NDArray[np.int64]
    choose: Choose
    load: Callable[
        [int], Pixels
    ]  # a photo by its index, through the serving path's own preprocessing
    augment: A.Compose

    def __call__(self, number: int, rng: np.random.Generator) -> tuple[NDArray, ...]:
        reseed(self.augment, rng)
        chosen = self.choose(number, rng)
        views = [self.augment(image=self.load(index))["image"] for index in chosen]
        return np.stack(views), self.labels[chosen]


class Classify(nn.Module):
    """Cross-entropy of a network whose outputs are logits."""

    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        self.layers = nn.Sequential(*layers)

    def forward(self, inputs: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        logits = self.layers(inputs).float()
        loss = nn.functional.cross_entropy(logits, labels)
        return loss, (logits.argmax(1) == labels).float().mean()
