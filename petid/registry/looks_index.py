"""The gallery's looks in memory, a species apart from the other."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from petid.matching.looks import LooksIndex
from petid.registry.capture import LooksVector, stored_looks
from petid.store.gallery import Gallery
from petid.store.records import SPECIES, Revision

type _Members = list[tuple[int, str]]  # photos' IDs and their pets'


@dataclass(frozen=True)
class EnrolledLooks:
    """The photos of one species at one moment."""

    photo_ids: NDArray[np.int64]  # by row
    pet_ids: list[str]  # by the index's pet number
    numbers: dict[str, int]  # the reverse
    index: LooksIndex

    def scores(self, queries: Sequence[LooksVector]) -> tuple[NDArray, NDArray]:
        """For photos of one pet: each enrolled pet's score, and the ID of its closest photo."""
        scores, rows = self.index.scores(np.stack(queries))
        return scores, self.photo_ids[rows]


class LooksCache:
    """Reads only new photos' features, and indexes a species anew only when it has changed."""

    def __init__(self, gallery: Gallery) -> None:
        self._gallery = gallery
        self._lock = threading.Lock()
        self._revision: Revision | None = None
        self._features: dict[int, LooksVector] = {}
        self._members: dict[str, _Members] = {}
        self._enrolled: dict[str, EnrolledLooks] = {}

    def current(self) -> dict[str, EnrolledLooks]:
        """By species, for those that have any. Call it, and use its result, inside one snapshot."""
        with self._lock:
            if (revision := self._gallery.derived.revision()) != self._revision:
                if not self._revision or revision.rewrites != self._revision.rewrites:
                    self._features, self._members = {}, {}
                self._revision = None  # a failure on the way forces a full load next time
                self._load()
                self._revision = revision
            return self._enrolled

    def _load(self) -> None:
        boxed = self._gallery.looks.boxed()
        new = [photo_id for photo_id, _, _ in boxed if photo_id not in self._features]
        self._features.update(zip(new, stored_looks(self._gallery, new), strict=True))
        members = {kind: [row[:2] for row in boxed if row[2] == kind] for kind in SPECIES}
        self._enrolled = {
            kind: self._enrolled[kind]
            if rows == self._members.get(kind)
            else self._index(kind, rows)
            for kind, rows in members.items()
            if rows
        }
        self._members = members

    def _index(self, kind: str, members: _Members) -> EnrolledLooks:
        numbers: dict[str, int] = {}
        pets = np.array([numbers.setdefault(pet_id, len(numbers)) for _, pet_id in members])
        features = np.stack([self._features[photo_id] for photo_id, _ in members])
        photo_ids = np.array([photo_id for photo_id, _ in members])
        before = self._members.get(kind)
        earlier = (
            self._enrolled[kind].index if before and members[: len(before)] == before else None
        )
        return EnrolledLooks(photo_ids, list(numbers), numbers, LooksIndex(features, pets, earlier))
