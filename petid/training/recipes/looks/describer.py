"""Teach the describer which cutouts show one pet."""

from collections import OrderedDict
from dataclasses import dataclass, replace

import albumentations as A
import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from petid.matching.index import highest
from petid.models.card import NetworkSpec
from petid.models.networks import build_network, network_weights
from petid.models.networks.looks import neck
from petid.models.projection import unit
from petid.training import augment
from petid.training.batches import MakeBatch, reseed
from petid.training.loop import History, Stage, fit
from petid.training.metric import contrastive_loss
from petid.training.recipes.looks.cutouts import Pets
from petid.training.row_files import RowFile
from petid.training.run import Run
from petid.traits.looks.describe import on_blank

_GROUPS, _GROUP, _EACH = 8, 8, 4  # a batch: groups of lookalikes; pets in one; views of a pet
_RANK, _WIDTH = 8, 256  # of the adapters; of the neck
_TUNING_DEVICES = ("cuda", "mps")
_NEIGHBOURS = 40  # from which a group is drawn


@dataclass(frozen=True)
class Lookalikes:
    """Batches of pets that resemble each other: a tabby is too easily told from a poodle."""

    photos_of: list[list[int]]
    neighbours: NDArray[np.intp]  # for each pet, itself first
    chances: NDArray[np.float64]  # of a pet's leading a group

    @classmethod
    def among(cls, photos_of: list[list[int]], features: NDArray) -> Lookalikes:
        means = np.stack([features[rows].mean((0, 1)) for rows in photos_of])
        vectors = unit(means - means.mean(0))
        neighbours = np.stack([highest(row, _NEIGHBOURS) for row in vectors @ vectors.T])
        # Pets with several photos lead as often as those with one, however few they are.
        several = np.array([len(rows) > 1 for rows in photos_of])
        chances = 1 / np.where(several, several.sum(), (~several).sum())
        return cls(photos_of, neighbours, chances / chances.sum())

    def __call__(self, rng: np.random.Generator) -> tuple[NDArray, NDArray, NDArray]:
        """For each row of a batch: its photo, which of that photo's views, and its pet."""
        chosen: list[int] = []
        for leader in rng.choice(len(self.chances), _GROUPS, p=self.chances):
            near = [int(leader), *rng.permutation(self.neighbours[leader, 1:]).tolist()]
            same_kind = [pet for pet in near if self.chances[pet] == self.chances[leader]]
            chosen += [pet for pet in dict.fromkeys(same_kind + near) if pet not in chosen][:_GROUP]
        photos = [np.resize(rng.permutation(self.photos_of[pet]), _EACH) for pet in chosen]
        return np.concatenate(photos), np.arange(_EACH * len(chosen)) % 2, np.repeat(chosen, _EACH)


def _partly_hidden(alpha: NDArray[np.uint8], rng: np.random.Generator) -> NDArray[np.uint8]:
    """Or two views of one photo would be paired by their outline."""
    size = len(alpha)
    centre, axes = size * rng.uniform(0.35, 0.65, 2), size * rng.uniform(0.6, 1.3, 2)
    shape = (centre.tolist(), axes.tolist(), rng.uniform(0, 180))
    return np.minimum(alpha, cv2.blur(cv2.ellipse(np.zeros_like(alpha), shape, 255, -1), (3, 3)))


@dataclass(frozen=True)
class _Views:
    cutouts: RowFile
    choose: Lookalikes
    augment: A.Compose

    def __call__(self, number: int, rng: np.random.Generator) -> tuple[NDArray, ...]:
        reseed(self.augment, rng)
        photos, views, pets = self.choose(rng)
        batch = self.cutouts.rows[photos, views]
        for cutout in batch:
            seen = self.augment(image=cutout[..., :3].copy(), mask=cutout[..., 3].copy())
            cutout[..., :3] = seen["image"]
            cutout[..., 3] = (
                _partly_hidden(seen["mask"], rng) if rng.random() < 0.6 else seen["mask"]
            )
        return np.stack(list(map(on_blank, batch))), pets


@dataclass(frozen=True)
class _Features:
    features: NDArray
    choose: Lookalikes

    def __call__(self, number: int, rng: np.random.Generator) -> tuple[NDArray, ...]:
        photos, views, pets = self.choose(rng)
        return self.features[photos, views], pets


class _Contrast(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, views: Tensor, pets: Tensor) -> tuple[Tensor, Tensor]:
        vectors = functional.normalize(self.network(views).float())
        with torch.autocast(views.device.type, enabled=False):
            return contrastive_loss(vectors, pets, scale=16)


def fit_describer(
    pets: Pets, spec: NetworkSpec, start: dict[str, NDArray], run: Run
) -> tuple[NetworkSpec, dict[str, NDArray], History]:
    """From the weights in `start`, if any. A GPU trains adapters and neck; a CPU the neck alone."""
    adapters = {name: array for name, array in start.items() if not name.startswith("neck.")}
    before_neck = replace(spec, options={"rank": spec.options["rank"]} if adapters else {})
    features = pets.features(before_neck, adapters, run)
    choose = Lookalikes.among(pets.photos_of, features)
    batches: MakeBatch
    if run.device.type in _TUNING_DEVICES:
        spec = replace(spec, options={"rank": _RANK, "width": _WIDTH})
        network: nn.Module = build_network(spec)
        batches = _Views(pets.cutouts, choose, augment.coat_views(spec.size))
    else:
        spec = replace(spec, options=before_neck.options | {"width": _WIDTH})
        network = nn.Sequential(OrderedDict(neck=neck(features.shape[2], _WIDTH)))
        batches = _Features(features, choose)
    network.load_state_dict({name: torch.tensor(array) for name, array in start.items()}, False)
    photos = sum(map(len, pets.photos_of))
    stage = Stage(
        "looks",
        _Contrast(network),
        batches,
        data=f"{photos} photos of {len(pets.photos_of)} pets",
        epochs=run.options.epochs or 6,
        batches_per_epoch=-(-2 * photos // (_GROUPS * _GROUP * _EACH)),
        learning_rate=5e-4,
        weight_decay=0.05,
    )
    history = fit(stage, run)
    frozen = {name for name, value in network.named_parameters() if not value.requires_grad}
    learnt = {name: array for name, array in network_weights(network).items() if name not in frozen}
    return spec, adapters | learnt, history
