"""Objectives and batch makers for learning which photos show one dog."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional


@dataclass(frozen=True)
class PKSampler:
    """Batches of `dogs` dogs with `each` photos apiece, side by side."""

    photos_of: list[list[int]]
    dogs: int
    each: int

    def __call__(self, number: int, rng: np.random.Generator) -> NDArray[np.intp]:
        chosen = rng.permutation(len(self.photos_of))[: self.dogs]
        return np.concatenate(
            [np.resize(rng.permutation(self.photos_of[dog]), self.each) for dog in chosen]
        )


def contrastive_loss(vectors: Tensor, dogs: Tensor, scale: float) -> tuple[Tensor, Tensor]:
    """Each photo of the same dog against all photos of other dogs; and how often one is nearest."""
    logits = vectors @ vectors.T * scale
    same = dogs[:, None] == dogs
    partner = same & ~torch.eye(len(dogs), dtype=torch.bool, device=dogs.device)
    rivals = logits.masked_fill(same, -1e4).logsumexp(1, keepdim=True)
    loss = (functional.softplus(rivals - logits) * partner).sum() / partner.sum()
    right = logits.masked_fill(~partner, -1e4).amax(1) > logits.masked_fill(same, -1e4).amax(1)
    return loss, right.float().mean()


def cosface_loss(
    vectors: Tensor, centres: Tensor, dogs: Tensor, margin: float, scale: float
) -> Tensor:
    """CosFace: a photo must be nearer its dog's centre than any other's by `margin`."""
    cosines = vectors @ functional.normalize(centres).T
    margins = margin * functional.one_hot(dogs, len(centres))
    return functional.cross_entropy((cosines - margins) * scale, dogs)


class MetricLearning(nn.Module):
    def __init__(self, network: nn.Module, dogs: int, width: int) -> None:
        super().__init__()
        self.network = network
        self.centres = nn.Parameter(torch.randn(dogs, width) * 0.01)

    def forward(self, views: Tensor, dogs: Tensor) -> tuple[Tensor, Tensor]:
        vectors = functional.normalize(self.network(views).float())
        with torch.autocast(views.device.type, enabled=False):
            loss, right = contrastive_loss(vectors, dogs, scale=16)
            return loss + 0.5 * cosface_loss(vectors, self.centres, dogs, 0.25, 30), right


class PairMatrix(nn.Module):
    """Cross-entropy over the cosines of anchors with positives, which alternate in the batch."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, views: Tensor, dogs: Tensor) -> tuple[Tensor, Tensor]:
        vectors = self.network(views)
        logits = (vectors[::2] @ vectors[1::2].T).float() / 0.2
        own = torch.arange(len(logits), device=logits.device)
        return functional.cross_entropy(logits, own), (logits.argmax(1) == own).float().mean()
