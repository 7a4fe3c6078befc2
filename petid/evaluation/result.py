"""What an evaluation found, ready for a table or a report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from petid.evaluation.metrics import cmc, wilson_interval
from petid.models.folder import Model

MOST_MISTAKES = 12
_CMC_DEPTH = 20


@dataclass(frozen=True)
class Figure:
    """A measured value with its 95% interval and the number of cases behind it."""

    value: float
    low: float
    high: float
    cases: int
    hits: tuple[bool, ...] = field(default=(), repr=False, compare=False)  # of a share, by case

    @classmethod
    def share(cls, hits: Sequence[bool] | NDArray) -> Figure:
        count = int(sum(hits))
        low, high = wilson_interval(count, len(hits))
        return cls(count / len(hits), low, high, len(hits), tuple(map(bool, hits)))


@dataclass(frozen=True)
class Curve:
    title: str
    x_label: str
    y_label: str
    lines: dict[str, tuple[ArrayLike, ArrayLike]]
    log_x: bool = False


def cmc_curve(places: Mapping[str, NDArray]) -> Curve:
    """A line for each set of queries, given where each one's own pet came."""
    shown = np.arange(1, _CMC_DEPTH + 1)
    lines = {name: (shown, cmc(each, _CMC_DEPTH)) for name, each in places.items()}
    return Curve("CMC", "candidates shown", "share found", lines)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Mistake:
    caption: str
    photos: tuple[Path, ...]


@dataclass(frozen=True)
class Evaluation:
    model: Model
    measures: dict[str, Figure]
    curves: list[Curve] = field(default_factory=list)
    mistakes: list[Mistake] = field(default_factory=list)  # the worst first
    notes: list[str] = field(default_factory=list)
    photos: Sequence[Path] = ()

    @property
    def figures(self) -> dict[str, float]:
        return rounded(self.measures)


def rounded(measures: Mapping[str, Figure]) -> dict[str, float]:
    return {name: round(float(figure.value), 4) for name, figure in measures.items()}


def shares(**hits: Sequence[bool] | NDArray) -> dict[str, Figure]:
    """A figure for each list that has any cases."""
    return {name: Figure.share(cases) for name, cases in hits.items() if len(cases)}
