"""Several photos that are said to show one dog: do they, and what do they say together?"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from petid.matching.index import EmbeddingSpace
from petid.matching.scorer import Ranking, score_pair
from petid.traits.nose.describe import Print
from petid.traits.nose.quality import FAINT
from petid.traits.nose.ridges import quality_of

_MOST_COMPARED = 12  # photos that each other photo is set against
_SURE_LINK = 3.0  # scores count up to here, so that one burst frame cannot vouch for a stranger


def odd_ones(
    space: EmbeddingSpace, prints: Sequence[Print], trusted: int = 0, *, strict: bool = False
) -> list[int]:
    """The places of the prints that seem to show another dog than most do, or than the first
    `trusted` do. A photo that shows no ridges can tell neither way, and is passed over.

    With `strict`, it takes as much as it does to call a pair different.
    """
    limits = space.thresholds
    least, limit = (limits.clear, limits.unknown_alone) if strict else (FAINT, limits.unlike)
    places = [place for place, each in enumerate(prints) if quality_of(each.ridges) >= least]
    links = np.full((len(prints),) * 2, np.nan)
    for a, b in combinations(places, 2):
        if b >= trusted and (a < trusted or a in places[: trusted + _MOST_COMPARED]):
            links[a, b] = links[b, a] = min(
                _SURE_LINK, score_pair(space, prints[a], prints[b]).score
            )
    known = [place for place in places if place < trusted]
    groups = [known] * bool(known) + [[place] for place in places if place >= trusted]

    def linkage(pair: tuple[list[int], list[int]]) -> float:
        between = links[np.ix_(*pair)]
        between = between[~np.isnan(between)]
        return float(between.mean()) if len(between) else -np.inf

    while len(groups) > 1:  # average-linkage clustering
        kept, joined = max(combinations(groups, 2), key=linkage)
        if linkage((kept, joined)) < limit:
            break
        kept += joined
        groups.remove(joined)
    main = groups[0] if known else max(groups, key=len, default=[])
    return [place for place in places if place not in main]


def halfway(scores: NDArray) -> NDArray:
    """Between the best row and the mean: a poor photo cannot sink a pet, nor one fluke lift it."""
    return (scores.max(0) + scores.mean(0)) / 2


def pool(rankings: Sequence[Ranking]) -> tuple[NDArray[np.float32], NDArray[np.intp]]:
    """Each dog's score over several photos, and which photo did best for it."""
    scores = np.stack([ranking.scores for ranking in rankings])
    return halfway(scores), scores.argmax(0)
