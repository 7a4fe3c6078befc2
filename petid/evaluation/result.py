"""What an evaluation found, ready for a table or a report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from numpy.typing import ArrayLike, NDArray

from petid.evaluation.metrics import wilson_interval
from petid.models.folder import Model

MOST_MISTAKES = 12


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
