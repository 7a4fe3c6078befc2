"""The thresholds on a cat/dog model's card."""

from dataclasses import dataclass


@dataclass(frozen=True)
class StageThresholds:
    calibration: float  # factor of the running logit


@dataclass(frozen=True)
class ScreenThresholds(StageThresholds):
    """Of every stage but the last. It settles a photo that reaches both limits."""

    sure: float  # size of the calibrated logit
    pet: float  # share of its ImageNet belief that is on cats and dogs; above 1 if it has none


@dataclass(frozen=True)
class NeitherThresholds:
    """Of a model whose last stage has prototypes."""

    neither: float  # likeness below which a photo is no pet
