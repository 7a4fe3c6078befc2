"""A yes-or-no linear head on a frozen backbone's outputs."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from petid.training.batches import Shuffled
from petid.training.loop import History, Stage, fit
from petid.training.photo_batches import Classify
from petid.training.run import Run


@dataclass(frozen=True)
class _Rows:
    features: NDArray[np.float32]
    labels: NDArray[np.int64]
    choose: Shuffled

    def __call__(self, number: int, rng: np.random.Generator) -> tuple[NDArray, ...]:
        chosen = self.choose(number, rng)
        return self.features[chosen], self.labels[chosen]


def validate(objective: Classify, inputs: NDArray, labels: NDArray, run: Run) -> dict[str, float]:
    rows = 100 if inputs.ndim == 2 else 8  # photos: few, to fit wherever training did
    parts = zip(torch.from_numpy(inputs).split(rows), torch.tensor(labels).split(rows), strict=True)
    totals = sum(
        torch.stack(objective(part.to(run.device), truth.to(run.device))) * len(truth)
        for part, truth in parts
    )
    loss, accuracy = (torch.as_tensor(totals) / len(labels)).tolist()
    return {"val_loss": loss, "val_accuracy": accuracy}


def one_logit(layer: nn.Linear) -> tuple[NDArray, NDArray]:
    weight, bias = (part.detach().cpu().numpy() for part in (layer.weight, layer.bias))
    return weight[1] - weight[0], bias[1:] - bias[:1]


def fit_head(
    name: str,
    train: tuple[NDArray, NDArray],
    validation: tuple[NDArray, NDArray],
    run: Run,
) -> tuple[dict[str, NDArray], History]:
    features, labels = train[0][:, :-1], train[1]
    mean, spread = features.mean(0), features.std() * features.shape[1] ** 0.5
    layer = nn.Linear(features.shape[1], 2)
    nn.init.zeros_(layer.weight), nn.init.zeros_(layer.bias)
    objective = Classify(layer)
    held_out = (validation[0][:, :-1] - mean) / spread
    stage = Stage(
        name,
        objective,
        _Rows((features - mean) / spread, labels, Shuffled(len(labels), 256, run.options.seed)),
        data=f"{len(labels)} photos",
        epochs=run.options.epochs or 20,
        batches_per_epoch=30,
        learning_rate=0.05,
        weight_decay=0.03,
        validate=partial(validate, objective, held_out, validation[1], run),
    )
    history = fit(stage, run)
    weight, bias = one_logit(layer)
    head = {"weight": weight / spread, "bias": bias - mean @ weight / spread}
    return {key: part.astype(np.float32) for key, part in head.items()}, history
