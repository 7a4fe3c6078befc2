"""Metrics as pure functions of arrays."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

_Z = 1.96  # 95%


def wilson_interval(hits: int, cases: int) -> tuple[float, float]:
    """
    >>> [round(end, 2) for end in wilson_interval(8, 10)]
    [0.49, 0.94]
    """
    centre = hits + _Z**2 / 2
    reach = _Z * (hits * (cases - hits) / cases + _Z**2 / 4) ** 0.5
    return max(0.0, (centre - reach) / (cases + _Z**2)), min(
        1.0, (centre + reach) / (cases + _Z**2)
    )


def bootstrap_interval(
    statistic: Callable[..., float], *samples: NDArray, rounds: int = 200
) -> tuple[float, float]:
    """The 95% interval of `statistic`, each sample's rows being drawn anew on their own."""
    rng = np.random.default_rng(0)
    values = [
        statistic(*(sample[rng.integers(len(sample), size=len(sample))] for sample in samples))
        for _ in range(rounds)
    ]
    low, high = np.percentile(values, [2.5, 97.5])
    return float(low), float(high)


def log_losses(truth: NDArray, probability: NDArray) -> NDArray:
    """
    >>> log_losses(np.array([1, 0]), np.array([0.5, 0.1])).round(3).tolist()
    [0.693, 0.105]
    """
    return -np.log(np.clip(np.where(truth, probability, 1 - probability), 1e-15, 1))


def reliability(truth: NDArray, probability: NDArray, bins: int = 10) -> NDArray:
    """A row for each bin in use: mean probability, share that was true, number of cases."""
    place = np.minimum((probability * bins).astype(int), bins - 1)
    members = [place == index for index in np.unique(place)]
    return np.array([(probability[m].mean(), truth[m].mean(), m.sum()) for m in members])


def calibration_error(truth: NDArray, probability: NDArray) -> float:
    """The mean gap between what was promised and what came true."""
    promised, observed, cases = reliability(truth, probability).T
    return float(np.average(np.abs(promised - observed), weights=cases))


def roc(same: NDArray, different: NDArray) -> tuple[NDArray, NDArray]:
    """False and true accept rates as the threshold falls through the scores."""
    thresholds = np.unique(np.concatenate([same, different, [np.inf]]))[::-1]
    false, true = (
        1 - np.searchsorted(np.sort(scores), thresholds) / len(scores)
        for scores in (different, same)
    )
    return false, true


def auc(same: NDArray, different: NDArray) -> float:
    """
    >>> auc(np.array([3, 1]), np.array([2, 0]))
    0.75
    """
    false, true = roc(same, different)
    return float(np.trapezoid(true, false))


def equal_error_rate(same: NDArray, different: NDArray) -> float:
    false, true = roc(same, different)
    return float(np.interp(0, false - (1 - true), false))


def true_accepts(same: NDArray, different: NDArray, false_rate: float) -> float:
    """The share of `same` above a threshold that at most `false_rate` of `different` pass."""
    false, true = roc(same, different)
    return float(true[false <= false_rate + 1e-12].max())


def ranks(scores: NDArray, right: NDArray) -> NDArray:
    """The place of column `right[i]` in row i, from 1. A tie counts against it.

    >>> ranks(np.array([[0.9, 0.2, 0.5], [0.1, 0.1, 0.0]]), np.array([2, 0])).tolist()
    [2, 2]
    """
    return (scores >= scores[np.arange(len(scores)), right, None]).sum(1)


def cmc(places: NDArray, depth: int) -> NDArray:
    """The share of queries answered within the first 1, 2, … `depth` candidates."""
    return (places[:, None] <= np.arange(1, depth + 1)).mean(0)


def mean_average_precision(places: NDArray) -> float:
    """Dogs are ranked, not photos, so each query has one right answer."""
    return float((1 / places).mean())
