"""Fit a trained nose model's thresholds on held-out dogs."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from petid.evaluation.tracks import Searched
from petid.matching.verdict import FEW_DOGS
from petid.models.projection import unit

_ENOUGH_DOGS = 40  # to see the tail of the strangers' scores
_TAIL_STARTS = 0.01  # share of the pairs of different dogs
_KNOWN_CALLED_UNKNOWN = 0.08


def stranger_cosines(features: NDArray, dogs: Sequence[str]) -> dict[str, float]:
    vectors, owners = unit(features[:3000].astype(np.float32)), np.array(dogs[:3000])
    cosines = (vectors @ vectors.T)[owners[:, None] != owners]
    return {"stranger_mean": float(cosines.mean()), "stranger_spread": float(cosines.std()) + 1e-6}


def fit_limits(tracks: Mapping[str, Searched], default: Mapping[str, float]) -> dict[str, float]:
    """The exponential tail that matching.verdict describes, laid on or above the measured one."""
    found = tracks["all"]
    different = np.sort(found.scores[~found.own])[::-1]
    dogs = found.scores.shape[1]
    if dogs < _ENOUGH_DOGS:  # so few can show that the default limits are too low, never too high
        lowest = different[0] - default["slope"] * np.log(len(different))
        return {"origin": float(max(default["origin"], lowest))}
    # The very highest are mostly one dog under two IDs, which would be no false name.
    places = np.unique(np.geomspace(4, max(8, _TAIL_STARTS * len(different)), 20).astype(int))
    rarity = np.log(len(different) / (places + 1))
    slope = max(0.1, np.polyfit(rarity, different[places], 1)[0])
    alone = np.quantile(different, 0.8)
    most = max(alone, np.quantile(found.scores.max(1)[found.right >= 0], _KNOWN_CALLED_UNKNOWN))
    return {
        "origin": float((different[places] - slope * rarity).max()),
        "slope": float(slope),
        "unknown_alone": float(alone),
        "unknown_slope": float((most - alone) / np.log(dogs / FEW_DOGS)),
        "unknown_most": float(most),
        "unlike": float(min(alone, np.quantile(found.scores[found.own], 0.02))),
    }
