"""Whether a new model has really beaten the one in use, on the same held-out cases."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import binomtest

from petid.evaluation.result import Figure
from petid.models.folder import Model

type Measures = Mapping[str, Figure]

_LUCK = 0.05  # the chance that a model which is no better wins all the same


@dataclass(frozen=True)
class Contest:
    ours: Measures  # the new model's
    measure: Callable[[Model], Measures]  # another model, on the same cases in the same order
    figures: Sequence[str]  # the shares that decide; more is better


@dataclass(frozen=True)
class Outcome:
    comparisons: list[str]  # a sentence for each figure
    shortfall: str  # why the new model has not won; empty if it has


def judge(contest: Contest, in_use: Model) -> Outcome:
    """To win, it must be worse on no figure, and better on one by McNemar's exact test."""
    theirs = contest.measure(in_use)
    names = [name for name in contest.figures if name in contest.ours]  # a small set lacks some
    comparisons, worse, better = [], [], False
    for name in names:
        new, old = contest.ours[name], theirs[name]
        changes = np.subtract(new.hits, old.hits, dtype=int)
        gained, lost = int(np.sum(changes > 0)), int(np.sum(changes < 0))
        comparisons.append(
            f"Validation {name}: {new.value:.4g}; the model in use has {old.value:.4g}. "
            f"Of {new.cases} cases it gains {gained} and loses {lost}."
        )
        if lost > gained:
            worse.append(f"{name} {new.value:.4g} < {old.value:.4g}")
        elif gained:
            chance = binomtest(gained, gained + lost, alternative="greater").pvalue
            better |= chance <= _LUCK / len(names)
    if worse:
        return Outcome(comparisons, f"validated worse than the model in use ({', '.join(worse)})")
    level = "validated no better than the model in use, beyond what luck explains"
    return Outcome(comparisons, "" if better else level)
