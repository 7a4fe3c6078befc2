"""The gallery's prints in memory, kept in step with the file at the least cost.

A small gallery is adapted afresh after each change. A large one stores its adaptation and
its vectors, so that opening it or adding a dog refits nothing.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from petid.matching.adaptation import Adaptation
from petid.matching.copies import signature_vectors
from petid.matching.index import MOST_FITTED, EmbeddingSpace, Index
from petid.models.projection import Vectors
from petid.store.gallery import Gallery
from petid.store.records import Revision

LIVE_PHOTOS = 500  # up to here the adaptation follows every change
_REFIT_GROWTH = 1.25
_BLOCK = 2000  # photos projected at a time


@dataclass(frozen=True)
class GalleryIndex:
    """The enrolled photos at one moment. Arrays have a row for each photo."""

    photo_ids: NDArray[np.int64]
    dog_ids: list[str]  # by the index's dog number
    signatures: Vectors
    index: Index


class _Growing:
    """Rows to which more can be added without copying them all each time."""

    def __init__(self, rows: NDArray) -> None:
        self._buffer = self.rows = rows

    def extend(self, rows: NDArray) -> None:
        used, needed = len(self.rows), len(self.rows) + len(rows)
        if needed > len(self._buffer):
            self._buffer = np.empty((needed + needed // 8, *rows.shape[1:]), rows.dtype)
            self._buffer[:used] = self.rows
        self._buffer[used:needed] = rows
        self.rows = self._buffer[:needed]


def _rows(blobs: Sequence[bytes]) -> NDArray[np.float16]:
    return np.frombuffer(b"".join(blobs), np.float16).reshape(len(blobs), -1)


def _by_content(members: Sequence[tuple]) -> list[tuple]:
    """An order that does not depend on when the photos were enrolled."""
    return sorted(members, key=lambda member: member[2])


class IndexCache:
    def __init__(self, gallery: Gallery, space: EmbeddingSpace) -> None:
        self._gallery = gallery
        self._space = space
        self._lock = threading.Lock()
        self._revision: Revision | None = None
        self._enrolled: GalleryIndex | None = None
        self._numbers: dict[str, int] = {}
        self._columns: list[_Growing] = []  # while the vectors are the stored ones

    def current(self) -> GalleryIndex | None:
        """None for an empty gallery. Call it, and use its result, inside one snapshot."""
        with self._lock:
            revision, last = self._gallery.derived.revision(), self._revision
            if revision != last:
                grown = (
                    last
                    and last.rewrites == revision.rewrites
                    and last.additions < revision.additions
                )
                self._revision = None  # a failure on the way forces a full load next time
                self._enrolled = self._load(self._enrolled if grown and self._columns else None)
                self._revision = revision
            return self._enrolled

    def _load(self, earlier: GalleryIndex | None) -> GalleryIndex | None:
        derived = self._gallery.derived
        members = derived.members(int(earlier.photo_ids[-1]) if earlier else 0)
        if not earlier:
            self._numbers, self._columns = {}, []
        if not members:
            return earlier
        live = not earlier and (len(members) <= LIVE_PHOTOS or any(m[4] is None for m in members))
        ids, owners, _, signatures, vectors = zip(
            *(_by_content(members) if live else members), strict=True
        )
        dogs = np.array([self._numbers.setdefault(owner, len(self._numbers)) for owner in owners])
        columns = [np.array(ids), signature_vectors(signatures), dogs]
        if not live:
            columns.append(_rows(vectors).astype(np.float32))
            if earlier:
                for column, rows in zip(self._columns, columns, strict=True):
                    column.extend(rows)
            else:
                self._columns = [_Growing(rows) for rows in columns]
            columns = [column.rows for column in self._columns]
        photo_ids = columns[0]

        def fetch(rows: Sequence[int]) -> list[NDArray[np.int8]]:
            stored = derived.ridges(photo_ids[list(rows)].tolist())
            return [np.frombuffer(ridges, np.int8) for ridges in stored]

        if live:
            index = Index.fit(self._space, _rows(derived.features(ids)), dogs, fetch)
        else:
            adaptation = earlier.index.adaptation if earlier else self._stored()[0]
            plain = None
            if self._space.leans_on_prior(len(self._numbers)):  # many photos of few dogs
                plain = self._space.plain(_rows(derived.features(photo_ids.tolist())))
            index = Index(self._space, columns[2], columns[3], adaptation, fetch, plain)
        return GalleryIndex(photo_ids, list(self._numbers), columns[1], index)

    def _stored(self) -> tuple[Adaptation | None, int]:
        """The stored adaptation, and how many photos there were when it was fitted."""
        blob = self._gallery.derived.adaptation()
        if blob is None:
            return None, 0
        arrays = safetensors.numpy.load(blob)
        photos = int(arrays.pop("photos")[0])
        return (Adaptation(**arrays) if arrays else None), photos

    def settle(self, after_photo_id: int = 0, refit: bool | None = None) -> None:
        """Give the photos after this one their vectors, in the transaction that added them.

        Unless `refit` decides, the adaptation is refitted once the gallery has outgrown it.
        """
        derived, count = self._gallery.derived, self._gallery.photo_count()
        adaptation, fitted_on = self._stored()
        if refit is None:
            refit = fitted_on < MOST_FITTED and count > max(LIVE_PHOTOS, _REFIT_GROWTH * fitted_on)
        if refit and count <= LIVE_PHOTOS:
            derived.set_adaptation(None)
            return
        if not refit and not fitted_on:
            return
        if refit:
            adaptation, after_photo_id = self._fit(), 0
            arrays = {"photos": np.array([count]), **(vars(adaptation) if adaptation else {})}
            blob = safetensors.numpy.save({k: np.ascontiguousarray(v) for k, v in arrays.items()})
            derived.set_adaptation(blob)
        lacking = [member[0] for member in derived.members(after_photo_id) if member[4] is None]
        for start in range(0, len(lacking), _BLOCK):
            ids = lacking[start : start + _BLOCK]
            vectors = self._space.vectors(_rows(derived.features(ids)), adaptation)
            derived.set_vectors(zip(ids, map(bytes, vectors.astype(np.float16)), strict=True))

    def _fit(self) -> Adaptation | None:
        members = _by_content(self._gallery.derived.members())
        numbers: dict[str, int] = {}
        dogs = np.array([numbers.setdefault(member[1], len(numbers)) for member in members])
        sample = np.argsort(dogs, kind="stable")[:MOST_FITTED]
        features = self._gallery.derived.features([members[row][0] for row in sample])
        return self._space.fit(_rows(features), dogs[sample])
