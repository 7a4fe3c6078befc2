"""A yes-or-no linear head on a frozen backbone's outputs."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from petid.models.head import head_logits
from petid.training.batches import Shuffled
from petid.training.loop import History, Stage, fit
from petid.training.run import Run

# The spread of a Gaussian prior on each weight, for features of about unit length.
_NEW_SPREAD, _CORRECTION_SPREAD = 10.0, 2.0


@dataclass(frozen=True)
class _Rows:
    features: NDArray[np.float32]
    labels: NDArray[np.int64]
    choose: Shuffled

    def __call__(self, number: int, rng: np.random.Generator) -> tuple[NDArray, ...]:
        chosen = self.choose(number, rng)
        return self.features[chosen], self.labels[chosen]


def validate(objective: nn.Module, inputs: NDArray, labels: NDArray, run: Run) -> dict[str, float]:
    rows = 100 if inputs.ndim == 2 else 8  # photos: few, to fit wherever training did
    parts = zip(torch.from_numpy(inputs).split(rows), torch.tensor(labels).split(rows), strict=True)
    totals = sum(
        torch.stack(objective(part.to(run.device), truth.to(run.device))) * len(truth)
        for part, truth in parts
    )
    loss, accuracy = (torch.as_tensor(totals) / len(labels)).tolist()
    return {"val_loss": loss, "val_accuracy": accuracy}


class _LogisticRegression(nn.Module):
    """The last column of its rows is a logit to start from."""

    def __init__(self, width: int, penalty: float) -> None:
        super().__init__()
        self.weight, self.bias = nn.Parameter(torch.zeros(width)), nn.Parameter(torch.zeros(1))
        self.penalty = penalty

    def forward(self, rows: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        logits = (rows[:, :-1] * self.weight).sum(1) + self.bias + rows[:, -1]
        loss = functional.binary_cross_entropy_with_logits(logits, labels.float())
        if self.training:
            loss = loss + self.penalty * (self.weight.square().sum() + self.bias.square().sum())
        return loss, ((logits > 0) == labels).float().mean()


def fit_head(
    name: str,
    train: tuple[NDArray, NDArray],
    validation: tuple[NDArray, NDArray],
    run: Run,
    start: dict[str, NDArray] | None = None,
) -> tuple[dict[str, NDArray], History]:
    """A head to `start` from moves only as far as the photos demand, so few do it no harm."""
    features, labels = train[0][:, :-1], train[1]
    mean, spread = features.mean(0), features.std() * features.shape[1] ** 0.5
    penalty = 1 / (2 * len(labels) * (_CORRECTION_SPREAD if start else _NEW_SPREAD) ** 2)
    first = start or {"weight": np.zeros(len(mean)), "bias": np.zeros(1)}

    def rows(outputs: NDArray) -> NDArray[np.float32]:
        columns = [(outputs[:, :-1] - mean) / spread, head_logits(outputs, first)]
        return np.column_stack(columns).astype(np.float32)

    objective = _LogisticRegression(len(mean), penalty)
    stage = Stage(
        name,
        objective,
        _Rows(rows(train[0]), labels, Shuffled(len(labels), 256, run.options.seed)),
        data=f"{len(labels)} photos",
        epochs=run.options.epochs or 20,
        batches_per_epoch=30,
        learning_rate=0.05,
        validate=partial(validate, objective, rows(validation[0]), validation[1], run),
    )
    history = fit(stage, run)
    weight, bias = (part.detach().cpu().numpy() for part in (objective.weight, objective.bias))
    change = {"weight": weight / spread, "bias": bias - mean @ weight / spread}
    moved = {key: (first[key] + part).astype(np.float32) for key, part in change.items()}
    return first | moved, history
