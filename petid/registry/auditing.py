"""Look through a gallery for one dog under two records and one photo used twice."""

from collections.abc import Callable, Sequence

import numpy as np

from petid.matching import copies
from petid.matching.verdict import Limits
from petid.media.decode import read_photo
from petid.parallel import map_chunks
from petid.progress import Progress
from petid.registry.context import GalleryContext
from petid.registry.gallery_index import GalleryIndex
from petid.registry.results import Finding
from petid.store.records import Dog, Photo
from petid.traits.nose.describe import Print

type _Look = Callable[[GalleryIndex, Sequence[int]], list[list[Finding]]]

_NEAREST = 3  # other dogs' photos whose ridges each photo is compared with


def _pair(
    context: GalleryContext, enrolled: GalleryIndex, *rows: int
) -> tuple[tuple[Dog, Dog], tuple[Photo, Photo]]:
    first, second = (context.gallery.photo(int(enrolled.photo_ids[row])) for row in rows)
    return (context.gallery.dog(first.dog_id), context.gallery.dog(second.dog_id)), (first, second)


def _reused_photos(
    context: GalleryContext, enrolled: GalleryIndex, rows: Sequence[int]
) -> list[list[Finding]]:
    found: list[list[Finding]] = [[] for _ in rows]
    alike = copies.likeness(enrolled.signatures[list(rows)], enrolled.signatures)
    for place, other in np.argwhere(alike >= copies.SUSPECT).tolist():
        if other > rows[place]:
            dogs, photos = _pair(context, enrolled, rows[place], other)
            if kind := copies.copy_kind(
                *(read_photo(context.gallery.picture(p.id)) for p in photos)
            ):
                where = "one record" if dogs[0].id == dogs[1].id else "two records"
                reason = f"{photos[1].source} is a {kind} of {photos[0].source}, in {where}"
                found[place].append(Finding("same photo", dogs, photos, reason))
    return found


def _double_records(
    context: GalleryContext, enrolled: GalleryIndex, rows: Sequence[int], limits: Limits
) -> list[list[Finding]]:
    index, found = enrolled.index, []
    stored = context.gallery.derived.features(enrolled.photo_ids[list(rows)].tolist())
    features = np.stack([np.frombuffer(blob, np.float16) for blob in stored])
    similarities = index.vectors[list(rows)] @ index.vectors.T
    for row, own, similarity in zip(rows, features, similarities, strict=True):
        same_dog = index.dogs == index.dogs[row]
        scores = np.where(same_dog, -np.inf, index.resemblance(own, same_dog, similarity))
        nearest = np.argpartition(-scores, min(_NEAREST, len(scores)) - 1)[:_NEAREST].tolist()
        query = Print(own, index.fetch_ridges([row])[0])
        totals = scores[nearest] + index.verified(query, nearest)
        reason = "the noses match, so these records may be one dog"
        found.append(
            [
                Finding(
                    "same dog",
                    *_pair(context, enrolled, row, other),
                    reason,
                    round(float(total), 3),
                    limits,
                )
                for other, total in zip(nearest, totals, strict=True)
                if total >= limits.match
            ]
        )
    return found


def audit(context: GalleryContext, rate: float, progress: Progress) -> list[Finding]:
    """Double records by falling score, then reused photos: across records first."""
    with context.reading() as enrolled:
        if not enrolled:
            return []
    limits = Limits.of(context.model.card.thresholds, len(enrolled.dog_ids), rate)

    def sweep(task: str, look: _Look) -> list[Finding]:
        def chunk(photo_ids: Sequence[int]) -> list[list[Finding]]:
            with context.reading() as now:  # records may be removed or merged meanwhile
                rows = np.flatnonzero(np.isin(now.photo_ids, photo_ids)).tolist() if now else []
                found = look(now, rows) if now and rows else []
            return found + [[]] * (len(photo_ids) - len(found))

        chunks = map_chunks(chunk, enrolled.photo_ids.tolist(), task, progress)
        return [finding for some in chunks for finding in some]

    doubles = sweep(
        "Comparing noses", lambda now, rows: _double_records(context, now, rows, limits)
    )
    strongest: dict[frozenset[str], Finding] = {}
    for finding in sorted(doubles, key=lambda finding: -(finding.score or 0)):
        strongest.setdefault(frozenset(dog.id for dog in finding.dogs), finding)
    reused = sweep("Comparing photos", lambda now, rows: _reused_photos(context, now, rows))
    return [*strongest.values(), *sorted(reused, key=lambda f: f.dogs[0].id == f.dogs[1].id)]
