"""The photos of all claims in memory, to pick the few that a new photo may be a copy of."""

import numpy as np
from numpy.typing import NDArray

from petid.matching import copies
from petid.matching.index import highest
from petid.store import claims
from petid.store.claims import ClaimImages
from petid.store.database import Database

_SUSPECTS = 3  # by their thumbnails, which mirroring does not hide; and as many by their looks


class ClaimIndex:
    """Use it inside a transaction, which keeps other threads out."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._clear("", 0)

    def _clear(self, fingerprint: str, width: int) -> None:
        self._fingerprint, self._newest = fingerprint, b""
        self._ids = np.empty(0, np.int64)
        self._signatures = copies.signature_vectors([])
        self._vectors = np.empty((0, width), np.float32)

    def _catch_up(self, fingerprint: str, width: int) -> None:
        new = list(claims.descriptions(self._database, int(self._ids.max(initial=0))))
        if len(self._ids):
            is_whole = len(self._ids) + len(new) - 1 == claims.count(self._database)
            is_ours = new and new.pop(0)[:2] == (self._ids[-1], self._newest)  # or was undone
            if not (is_whole and is_ours and fingerprint == self._fingerprint):
                self._clear(fingerprint, width)
                new = list(claims.descriptions(self._database, 0))
        else:
            self._clear(fingerprint, width)
        if not new:
            return
        ids, signatures, _, _ = zip(*new, strict=True)
        vectors = np.zeros((len(new), width), np.float32)
        for row, (_, _, vector, made_by) in enumerate(new):
            if vector and made_by == fingerprint:
                vectors[row] = np.frombuffer(vector, np.float16)
        self._ids, self._newest = np.append(self._ids, ids), signatures[-1]
        self._signatures = np.vstack([self._signatures, copies.signature_vectors(signatures)])
        self._vectors = np.vstack([self._vectors, vectors])

    def suspects(self, photo: ClaimImages, but: list[int], before: int | None) -> list[int]:
        """IDs of claims, other than those in `but`, from before that one."""
        vector = np.frombuffer(photo.vector, np.float16).astype(np.float32)
        if len(vector):
            self._catch_up(photo.fingerprint, len(vector))
        else:
            self._catch_up(self._fingerprint, self._vectors.shape[1])
        rows = np.flatnonzero(~np.isin(self._ids, but) & (self._ids < (before or np.inf)))
        if not len(rows):
            return []
        own = copies.signature_vectors([photo.signature])
        likeness: list[NDArray] = [copies.likeness(own, self._signatures)[0]]
        likeness += [self._vectors @ vector] if len(vector) else []
        found = (rows[highest(each[rows], _SUSPECTS)] for each in likeness)
        return sorted({int(each) for some in found for each in self._ids[some]})
