"""A new model's sense of what is no pet, and pictures to check it by."""

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.datasets import load_sample_images
from sklearn.preprocessing import normalize

from petid.media.decode import Pixels
from petid.models.folder import Model
from petid.species.cascade import likeness
from petid.species.thresholds import NeitherThresholds
from petid.training.recipes.catdog.photos import MOST_HELD_OUT

type Sense = tuple[NDArray[np.float32], NeitherThresholds]
"""Typical pets, and the least likeness to them."""

_UNLIKE_SHARE = 0.01  # of real pets, which the last stage would call neither
_MOST_PROTOTYPES, _LEAST_PHOTOS_EACH = 200, 4


def _prototypes(outputs: NDArray, seed: int) -> NDArray[np.float32]:
    features = normalize(outputs[:, :-1])
    count = min(_MOST_PROTOTYPES, len(features) // _LEAST_PHOTOS_EACH)
    centres = KMeans(count, n_init=1, random_state=seed).fit(features).cluster_centers_
    return normalize(centres).astype(np.float32)


def widened_neither(seen: NDArray, bundled: Model, seed: int) -> Sense:
    """The bundled model's, with prototypes added for the kinds of photo that it misses."""
    prototypes = bundled.weights("judge.head")["prototypes"]
    thresholds = bundled.thresholds(NeitherThresholds)
    missed = seen[likeness(seen, prototypes) < thresholds.neither]
    if len(missed) >= _LEAST_PHOTOS_EACH:
        prototypes = np.vstack([prototypes, _prototypes(missed, seed)])
    return prototypes, thresholds


def fit_neither(seen: NDArray, held_out: NDArray, bundled: Model, seed: int) -> Sense:
    """From the judge's outputs, if they are enough to show how varied pets are."""
    if min(len(seen), len(held_out)) < 0.9 * MOST_HELD_OUT:
        return widened_neither(seen, bundled, seed)
    prototypes = _prototypes(seen, seed)
    limit = np.quantile(likeness(held_out, prototypes), _UNLIKE_SHARE)
    return prototypes, NeitherThresholds(round(float(limit), 4))


def pet_free_pictures() -> list[Pixels]:
    """A set of pets has none, so these are tiles of scikit-learn's landscape and flower."""
    return [
        tile
        for photo in load_sample_images().images
        for rows, columns in ((1, 1), (1, 2), (2, 3))
        for strip in np.array_split(photo, rows)
        for tile in np.array_split(strip, columns, axis=1)
    ]
