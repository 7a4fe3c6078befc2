"""The thresholds on a nose model's card. docs/matching.md explains each."""

from dataclasses import dataclass


@dataclass(frozen=True)
class NoseThresholds:
    crowd: float
    stranger_mean: float
    stranger_spread: float
    ridge_chance: float
    ridge_weight: float
    origin: float
    slope: float
    unknown_alone: float
    unknown_slope: float
    unknown_most: float
    unlike: float
    # Released cards lack these.
    unknown_from: float = 3.0
    clear: float = 0.25
