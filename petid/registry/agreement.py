"""Do these photos show one dog, and is it the dog of this record?"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from petid.matching.index import EmbeddingSpace
from petid.matching.verdict import FALSE_MATCH_RATE, FEW_DOGS, Limits
from petid.registry.capture import Capture
from petid.registry.comparing import pair_scores
from petid.registry.context import GalleryContext
from petid.store.records import Dog

_MOST_CROSS_CHECKED = 12  # photos; the work grows with the square


def odd_ones_out(context: GalleryContext, captures: Sequence[Capture]) -> list[str]:
    """Photos that no chain of likeness joins to the first."""
    captures = captures[:_MOST_CROSS_CHECKED]
    pairs = list(combinations(range(len(captures)), 2))
    space, prints = (
        EmbeddingSpace(context.model),
        [capture.print for capture in captures if capture.print],
    )
    limit = context.model.card.thresholds["unlike"]
    links = [p for p in pairs if pair_scores(space, [prints[i] for i in p], [(0, 1)])[0] >= limit]
    joined = {0}
    for _ in captures:
        joined |= {end for link in links if joined.intersection(link) for end in link}
    return [capture.photo for place, capture in enumerate(captures) if place not in joined]


def unlike_record(context: GalleryContext, captures: Sequence[Capture], dog: Dog) -> bool:
    with context.reading() as enrolled:
        if not enrolled or dog.id not in enrolled.dog_ids:
            return False
        number = enrolled.dog_ids.index(dog.id)
        own = np.flatnonzero(enrolled.index.dogs == number).tolist()
        best = max(enrolled.index.search(c.print, own).scores[number] for c in captures if c.print)
    # Scores spread wider in a crowd, but this stranger has had one try and not one for each dog.
    # The floor is there because a needless stop costs less than a wrong name.
    tries = max(2 * FEW_DOGS, round(len(enrolled.dog_ids) ** 0.45))
    return bool(best < Limits.of(context.model.card.thresholds, tries, FALSE_MATCH_RATE).unknown)
