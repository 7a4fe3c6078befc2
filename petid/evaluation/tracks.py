"""Divide dogs' photos into a gallery and queries, and search it as `match` does."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from petid.datasets.splits import SAME_SITTING, Survey
from petid.matching.index import EmbeddingSpace, Index
from petid.matching.scorer import PairScore, rank, score_pair
from petid.media.decode import read_photo
from petid.models.folder import Model
from petid.parallel import map_chunks, map_each
from petid.progress import Progress, silent
from petid.traits.nose.describe import Describer, Print

_STRANGER_EVERY = 5


@dataclass(frozen=True)
class Track:
    """Indices into a survey's photos."""

    enrolled: list[int]
    queries: list[int]


@dataclass(frozen=True)
class Searched:
    """A row for each query and a column for each enrolled dog."""

    track: Track
    scores: NDArray[np.float32]
    nearest: NDArray[np.intp]  # the enrolled photo behind each query's best score
    right: NDArray[np.intp]  # the query's own column; -1 for a stranger
    on_skin: NDArray[np.bool_]  # whether each score rests on ridges
    clear: NDArray[np.bool_]  # whether each query may rule dogs out

    @property
    def own(self) -> NDArray[np.bool_]:
        return np.arange(self.scores.shape[1]) == self.right[:, None]


def originals_by_dog(survey: Survey, members: Sequence[int]) -> dict[str, list[int]]:
    """Copies and augmented twins are left out: finding one's own copy proves nothing."""
    dogs = defaultdict(list)
    for member in members:
        if survey.copy_of[member] == member:
            dogs[survey.photos[member].dog].append(member)
    for _, second_id in survey.two_ids:
        dogs.pop(second_id, None)
    return dict(sorted(dogs.items()))


def make_track(
    survey: Survey, dogs: Sequence[list[int]], hard: bool, strangers: bool = True
) -> Track:
    """One query for each dog that has a photo to spare; every fifth dog is never enrolled.

    On the hard track, none of a dog's enrolled photos resembles its query pixel for pixel.
    """
    track, rng = Track([], []), np.random.default_rng(0)
    for place, photos in enumerate(dogs):
        if strangers and place % _STRANGER_EVERY == _STRANGER_EVERY - 1:
            track.queries.extend(photos)
            continue
        for query in rng.permutation(photos).tolist():
            alike = survey.thumbnails[photos] @ survey.thumbnails[query] >= SAME_SITTING
            others = [
                photo
                for photo, twin in zip(photos, alike, strict=True)
                if photo != query and not (hard and twin)
            ]
            if others:
                track.queries.append(query)
                track.enrolled.extend(others)
                break
        else:
            track.enrolled.extend(photos)
    return track


def describe_members(
    survey: Survey, members: Sequence[int], model: Model, progress: Progress = silent
) -> dict[int, Print]:
    describer = Describer(model)
    prints = map_chunks(
        lambda chunk: describer.describe(
            describer.views([read_photo(survey.photos[i].path) for i in chunk])
        ),
        members,
        "Describing noses",
        progress,
    )
    return dict(zip(members, prints, strict=True))


def search(
    survey: Survey,
    track: Track,
    prints: Mapping[int, Print],
    model: Model,
    progress: Progress = silent,
) -> Searched:
    owners = [survey.photos[photo].dog for photo in track.enrolled]
    index = Index.of_prints(
        EmbeddingSpace(model), [prints[photo] for photo in track.enrolled], owners
    )
    column = dict(zip(owners, index.dogs.tolist(), strict=True))
    rankings = list(
        map_each(partial(rank, index), [prints[q] for q in track.queries], "Matching", progress)
    )
    on_skin = np.zeros((len(rankings), index.dog_count), bool)
    for row, ranking in zip(on_skin, rankings, strict=True):
        shortlisted = index.dogs[list(ranking.agreements)]
        row[shortlisted] = list(map(ranking.on_skin, shortlisted))
    return Searched(
        track,
        np.array([ranking.scores for ranking in rankings]).reshape(-1, index.dog_count),
        np.array([track.enrolled[each.rows[each.scores.argmax()]] for each in rankings], np.intp),
        np.array([column.get(survey.photos[query].dog, -1) for query in track.queries], np.intp),
        on_skin,
        np.array([ranking.clear for ranking in rankings], bool),
    )


def score_pairs(
    survey: Survey,
    track: Track,
    prints: Mapping[int, Print],
    model: Model,
    others: int = 1,
    progress: Progress = silent,
) -> tuple[list[PairScore], list[PairScore]]:
    """As `verify` scores each query: with one photo of its own dog, and with `others` of others."""
    space, rng, enrolled = EmbeddingSpace(model), np.random.default_rng(0), np.array(track.enrolled)
    owners = np.array([survey.photos[photo].dog for photo in track.enrolled])
    same, different = [], []
    for query in track.queries:
        own = owners == survey.photos[query].dog
        same += [(query, photo) for photo in rng.permutation(enrolled[own])[:1]]
        different += [(query, photo) for photo in rng.permutation(enrolled[~own])[:others]]
    pairs = [(prints[a], prints[b]) for a, b in same + different]
    scores = list(map_each(lambda pair: score_pair(space, *pair), pairs, "Comparing", progress))
    return scores[: len(same)], scores[len(same) :]
