"""Find the photos that are not independent of each other, and split so that none leaks."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from petid.datasets.layouts import NosePhoto
from petid.errors import InputError, PhotoError
from petid.media.decode import photo_digest, read_photo
from petid.media.find import natural_key
from petid.parallel import map_each
from petid.progress import Progress, silent

SAME_SITTING = 0.8
"""Thumbnail correlation from which two photos of one dog count as frames of one burst."""
SAME_FRAME = 0.98
"""Thumbnail correlation from which photos under two IDs count as one frame.

Among 4,000 dogs of the Pet Biometric Challenge, different dogs reached 0.974.
"""

_SIDE = 32
_ROWS_AT_ONCE = 512
_EXAMPLES = 3

type Link = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Survey:
    """How a set's photos are related. The arrays have an entry for each of `photos`."""

    photos: tuple[NosePhoto, ...]
    unreadable: tuple[tuple[Path, str], ...]
    thumbnails: NDArray[np.float32]
    """N×1024, zero-mean and of unit length, so that a dot product is a correlation."""
    copy_of: NDArray[np.intp]
    """The index of the photo that this is a byte copy or an augmented twin of, else its own."""
    sitting: NDArray[np.intp]
    """A number shared by one dog's copies, twins and burst frames, and by no other dog."""
    single_photo_dogs: tuple[str, ...]
    """Dogs with one photo, not counting copies and twins."""
    two_ids: tuple[tuple[str, str], ...]
    """Pairs of IDs that share a file or a nearly identical frame."""

    def findings(self) -> list[str]:
        """What someone should know before training on these photos, a line each."""
        dogs = len({photo.dog for photo in self.photos})
        sittings = len(set(self.sitting.tolist()))
        copies = [p.path.name for i, p in enumerate(self.photos) if self.copy_of[i] != i]
        notable = {
            "Unreadable photos, left out": [f"{path}: {why}" for path, why in self.unreadable],
            "Duplicates and augmented copies": copies,
            "Dogs with only one photo": self.single_photo_dogs,
            "Likely one dog under two IDs": [f"{a} and {b}" for a, b in self.two_ids],
        }
        return [
            f"Photos: {len(self.photos):,}; dogs: {dogs:,}; sittings: {sittings:,} "
            "(copies and burst frames count as one sitting)",
            *(f"{title}: {_summary(items)}" for title, items in notable.items() if items),
        ]


def survey(photos: Sequence[NosePhoto], progress: Progress = silent) -> Survey:
    """Look at each photo once, at a small size, and work out which belong together."""
    readable: list[NosePhoto] = []
    unreadable, digests = [], []
    thumbnails = np.empty((len(photos), _SIDE * _SIDE), np.float32)
    for photo, seen in zip(
        photos, map_each(_look, photos, "Checking photos", progress), strict=True
    ):
        if isinstance(seen, str):
            unreadable.append((photo.path, seen))
        else:
            digests.append(seen[0])
            thumbnails[len(readable)] = seen[1]
            readable.append(photo)
    thumbnails = thumbnails[: len(readable)]

    dogs = [photo.dog for photo in readable]
    by_dog = defaultdict(list)
    for index, dog in enumerate(dogs):
        by_dog[dog].append(index)
    copy_of = _originals(readable, digests)
    same_sitting = list(_equal_links(zip(dogs, copy_of.tolist(), strict=True)))
    for own in by_dog.values():
        same_sitting += [(own[a], own[b]) for a, b in _alike_links(thumbnails[own], SAME_SITTING)]
    same_frame = [*enumerate(copy_of.tolist()), *_alike_links(thumbnails, SAME_FRAME)]
    return Survey(
        photos=tuple(readable),
        unreadable=tuple(unreadable),
        thumbnails=thumbnails,
        copy_of=copy_of,
        sitting=_components(len(readable), same_sitting),
        single_photo_dogs=tuple(dog for dog, own in by_dog.items() if len(set(copy_of[own])) == 1),
        two_ids=_linked_dogs(dogs, same_frame),
    )


def split_by_dog(survey: Survey, held_out_share: float, seed: int) -> tuple[list[int], list[int]]:
    """Indices into `survey.photos` to train on and to hold out, with no dog on both sides."""
    dogs = sorted({photo.dog for photo in survey.photos})
    number = {dog: index for index, dog in enumerate(dogs)}
    animals = _components(len(dogs), [(number[a], number[b]) for a, b in survey.two_ids]).tolist()
    first_id: dict[int, str] = {}
    for dog, animal in zip(dogs, animals, strict=True):
        first_id.setdefault(animal, dog)
    if len(first_id) < 4:
        raise InputError(
            "at least 4 different dogs are needed, 2 to learn from and 2 to check on, "
            f"but there are {len(first_id)}; add more dogs"
        )
    groups = [first_id[animals[number[photo.dog]]] for photo in survey.photos]
    return split_by_group(groups, held_out_share, seed, at_least=2)


def split_by_group(
    groups: Sequence[Hashable], held_out_share: float, seed: int, *, at_least: int = 1
) -> tuple[list[int], list[int]]:
    """Indices to train on and to hold out, with `at_least` whole groups on each side.

    The share is of the groups. Which ones are held out depends on their names and the seed alone.
    """
    if not 0 < held_out_share < 1:
        raise InputError(f"the held-out share is {held_out_share}; choose one between 0 and 1")
    shuffled = sorted(
        set(groups), key=lambda group: hashlib.sha256(ascii((seed, group)).encode()).digest()
    )
    if len(shuffled) < 2 * at_least:
        raise InputError(
            f"at least {2 * at_least} unrelated photos are needed to hold some out, "
            f"but there are {len(shuffled)}; add more photos"
        )
    count = min(max(round(held_out_share * len(shuffled)), at_least), len(shuffled) - at_least)
    held_out = set(shuffled[:count])
    return (
        [index for index, group in enumerate(groups) if group not in held_out],
        [index for index, group in enumerate(groups) if group in held_out],
    )


def _look(photo: NosePhoto) -> tuple[str, NDArray[np.float32]] | str:
    """The photo's digest and thumbnail, or why it cannot be read."""
    try:
        digest, pixels = photo_digest(photo.path), read_photo(photo.path, at_least=4 * _SIDE)
    except PhotoError as error:
        return str(error)
    small = Image.fromarray(pixels).convert("L").resize((_SIDE, _SIDE), Image.Resampling.BOX)
    grey = np.array(small, np.float32).ravel()
    grey -= grey.mean()
    grey /= np.linalg.norm(grey) or 1  # a blank photo resembles nothing
    return digest, grey


def _originals(photos: Sequence[NosePhoto], digests: Sequence[str]) -> NDArray[np.intp]:
    index_of = {photo.path: index for index, photo in enumerate(photos)}
    twins = [(i, index_of[p.twin_of]) for i, p in enumerate(photos) if p.twin_of in index_of]
    families = _components(len(photos), [*_equal_links(digests), *twins]).tolist()
    original: dict[int, int] = {}
    for index in sorted(range(len(photos)), key=lambda i: photos[i].twin_of is not None):
        original.setdefault(families[index], index)
    return np.array([original[family] for family in families], np.intp)


def _equal_links(keys: Iterable[Hashable]) -> Iterator[Link]:
    first: dict[Hashable, int] = {}
    for index, key in enumerate(keys):
        yield first.setdefault(key, index), index


def _alike_links(thumbnails: NDArray[np.float32], limit: float) -> Iterator[Link]:
    for start in range(0, len(thumbnails), _ROWS_AT_ONCE):
        correlations = thumbnails[start : start + _ROWS_AT_ONCE] @ thumbnails[start:].T
        yield from (
            (a, b) for a, b in (np.argwhere(correlations >= limit) + start).tolist() if a < b
        )


def _components(count: int, links: Sequence[Link]) -> NDArray[np.intp]:
    """A number for each of `count` things, shared by those that links join."""
    from scipy.sparse import coo_array, csgraph

    ends = np.array(links, np.intp).reshape(-1, 2).T
    graph = coo_array((np.ones(len(links)), tuple(ends)), shape=(count, count))
    return csgraph.connected_components(graph, directed=False)[1].astype(np.intp)


def _linked_dogs(dogs: Sequence[str], links: Iterable[Link]) -> tuple[tuple[str, str], ...]:
    ordered = sorted(set(dogs), key=lambda dog: (natural_key(dog), dog))
    rank = {dog: index for index, dog in enumerate(ordered)}
    ranks = ((rank[dogs[a]], rank[dogs[b]]) for a, b in links)
    pairs = {(min(a, b), max(a, b)) for a, b in ranks if a != b}
    return tuple((ordered[a], ordered[b]) for a, b in sorted(pairs))


def _summary(items: Sequence[str]) -> str:
    more = "; ..." if len(items) > _EXAMPLES else ""
    return f"{len(items):,} ({'; '.join(items[:_EXAMPLES])}{more})"
