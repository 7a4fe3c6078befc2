"""Look through a gallery for one dog under two records, two dogs in one, and reused photos."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from petid.matching import copies
from petid.matching.pooling import odd_ones
from petid.matching.scorer import Ranking, rank
from petid.matching.verdict import Limits
from petid.media.decode import read_photo
from petid.parallel import map_chunks
from petid.progress import Progress
from petid.reasons import Reason
from petid.registry.capture import stored_prints
from petid.registry.context import GalleryContext
from petid.registry.findings import same_photo
from petid.registry.gallery_index import GalleryIndex
from petid.registry.results import Finding
from petid.registry.reuse import originals, suspects
from petid.store.records import Photo

_NEAREST = 3  # other dogs' photos whose ridges each photo is compared with
_SAME_DOG = Reason("same_dog", "the noses match, so these records may be one dog")


class _Audit:
    """Of the gallery at one moment."""

    def __init__(self, context: GalleryContext, enrolled: GalleryIndex, limits: Limits) -> None:
        self._context, self._gallery = context, context.gallery
        self._enrolled, self._limits = enrolled, limits

    def _photo(self, row: int) -> Photo:
        return self._gallery.photo(int(self._enrolled.photo_ids[row]))

    def _finding(
        self, kind: str, first: Photo, second: Photo, reason: Reason, score: float | None = None
    ) -> Finding:
        dogs = self._gallery.pet(first.pet_id), self._gallery.pet(second.pet_id)
        limits = None if score is None else self._limits
        return Finding(kind, dogs, (first, second), reason, score, limits)  # type: ignore[arg-type]

    def _double_records(self, row: int, ranking: Ranking) -> Iterator[Finding]:
        for dog in ranking.best(_NEAREST):
            if (score := float(ranking.scores[dog])) >= self._limits.match and ranking.on_skin(dog):
                photos = self._photo(row), self._photo(int(ranking.rows[dog]))
                yield self._finding("same dog", *photos, _SAME_DOG, round(score, 3))

    def _reused(self, row: int, ranking: Ranking, alike: NDArray) -> Iterator[Finding]:
        ids = self._enrolled.photo_ids
        others = ids[suspects(ranking, np.where(ids == ids[row], 0, alike))].tolist()
        if not others:
            return
        own = self._photo(row)
        for other, kind in originals(self._context, read_photo(self._gallery.crop(own.id)), others):
            yield same_photo(self._gallery, own, other, kind)

    def _mixed_record(self, rows: NDArray) -> Iterator[Finding]:
        ids = np.sort(self._enrolled.photo_ids[rows]).tolist()
        odd, usual = (
            odd_ones(self._context.space, stored_prints(self._gallery, ids), strict=True),
            0,
        )
        while usual in odd:
            usual += 1
        for place in odd:
            first, second = (self._gallery.photo(ids[each]) for each in (usual, place))
            sentence = "{photo} seems to show another dog than the rest of this record"
            yield self._finding(
                "two dogs", first, second, Reason("two_dogs", sentence, photo=second.source)
            )

    def of_photos(self, rows: list[int]) -> Iterator[Finding]:
        enrolled, index = self._enrolled, self._enrolled.index
        prints = stored_prints(self._gallery, enrolled.photo_ids[rows].tolist())
        cosines = index.vectors[rows] @ index.vectors.T
        alike = copies.likeness(enrolled.signatures[rows], enrolled.signatures)
        for place, row in enumerate(rows):
            same_dog = index.dogs == index.dogs[row]
            own = np.flatnonzero(same_dog)
            twin = sorted(own[own < row].tolist(), key=lambda other: -cosines[place, other])[:1]
            ranking = rank(
                index,
                prints[place],
                also=twin,  # for its ridges alone, in case this is a copy of it
                ignored=same_dog,
                shortlist=_NEAREST,
                cosines=cosines[place],
            )
            yield from self._double_records(row, ranking)
            yield from self._reused(row, ranking, alike[place])
            if len(own) > 1 and enrolled.photo_ids[row] == enrolled.photo_ids[own].min():
                yield from self._mixed_record(own)


def audit(context: GalleryContext, rate: float, progress: Progress) -> list[Finding]:
    with context.reading() as enrolled:
        if not enrolled:
            return []
    limits = Limits.of(context.space.thresholds, len(enrolled.dog_ids), rate)

    def look(photo_ids: Sequence[int]) -> list[list[Finding]]:
        with context.reading() as now:  # records may be removed or merged meanwhile
            rows = np.flatnonzero(np.isin(now.photo_ids, photo_ids)).tolist() if now else []
            found = list(_Audit(context, now, limits).of_photos(rows)) if now and rows else []
        return [found] + [[]] * (len(photo_ids) - 1)

    chunks = map_chunks(look, enrolled.photo_ids.tolist(), "Comparing noses", progress)
    return [finding for some in chunks for finding in some]
