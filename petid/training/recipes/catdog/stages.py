"""Put a cat/dog model together, a stage at a time."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar

from petid.models.card import Card, NetworkSpec
from petid.models.folder import Model, grouped
from petid.models.thresholds import stored_thresholds
from petid.species.cascade import SUREST
from petid.species.thresholds import StageThresholds
from petid.training.loop import History

_FACTOR_SPREAD = 0.2  # of the logarithm of a calibration, about the one expected


@dataclass
class Stages:
    networks: dict[str, NetworkSpec] = field(default_factory=dict)
    arrays: dict[str, NDArray] = field(default_factory=dict)
    thresholds: dict[str, float] = field(default_factory=dict)
    history: History = field(default_factory=list)

    def add(
        self,
        name: str,
        spec: NetworkSpec,
        head: Mapping[str, NDArray],
        thresholds: StageThresholds,
        weights: Mapping[str, NDArray] | None = None,
    ) -> None:
        self.networks[name] = spec
        self.arrays |= grouped(name, weights or {}) | grouped(f"{name}.head", head)
        self.thresholds |= stored_thresholds(thresholds, name)

    def model(self, recipe: str, device: str) -> Model:
        labels = ["cat", "dog"]
        card = Card("catdog", recipe, self.networks, labels, self.thresholds, history=self.history)
        return Model(card, self.arrays, device=device)


def calibration(logits: NDArray, labels: NDArray, expected: float | None = None) -> float:
    """The factor with the least log loss.

    With none `expected`, targets are softened as Platt did, so that it stays finite. That would
    leave a model of few photos never sure, and so slow; a known head is held near its factor.
    """
    softening = 0 if expected else 1 / (len(labels) + 2)
    margins = np.where(labels, logits, -logits)

    def loss(factor: float) -> float:
        served = np.clip(factor * margins, -SUREST, SUREST)
        surprise = (np.log(factor / expected) / _FACTOR_SPREAD) ** 2 / 2 if expected else 0
        return float(np.sum(np.logaddexp(0, -served) + softening * served) + surprise)

    return round(float(minimize_scalar(loss, bounds=(0.05, 3)).x), 4)
