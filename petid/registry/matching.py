"""Which enrolled dog is this?"""

from collections.abc import Iterator, Sequence

import numpy as np

from petid.errors import InputError
from petid.matching import copies
from petid.matching.index import pool
from petid.matching.verdict import Limits
from petid.media.decode import read_photo
from petid.parallel import map_chunks
from petid.progress import Progress
from petid.reasons import Reason
from petid.registry.capture import Capture, Numbered
from petid.registry.context import GalleryContext
from petid.registry.gallery_index import GalleryIndex
from petid.registry.results import Candidate, Match
from petid.store.records import Photo

_MOST_SUSPECTS = 4


def _reused(
    context: GalleryContext, enrolled: GalleryIndex, capture: Capture
) -> tuple[Photo, str] | None:
    assert capture.picture is not None
    own = copies.signature_vectors([copies.signature(capture.picture)])
    alike = copies.likeness(own, enrolled.signatures)[0]
    suspects = np.flatnonzero(alike >= copies.SUSPECT)
    for row in suspects[np.argsort(-alike[suspects])][:_MOST_SUSPECTS]:
        photo = context.gallery.photo(int(enrolled.photo_ids[row]))
        if kind := copies.copy_kind(capture.picture, read_photo(context.gallery.picture(photo.id))):
            owner = context.gallery.dog(photo.dog_id)
            return photo, f"reused photo: a {kind} of {photo.source}, enrolled for {owner.name}"
    return None


def identify(
    context: GalleryContext, captures: Sequence[Capture], rate: float, top: int
) -> list[Match]:
    """One verdict from all these photos of one dog, and a result for each photo."""
    printed = [capture for capture in captures if capture.print]
    pooled = [capture for capture in printed if capture.usable] or printed
    with context.reading() as enrolled:
        candidates: tuple[Candidate, ...] = ()
        # Each further photo is another chance for a stranger, as each further dog is.
        chances = (len(enrolled.dog_ids) if enrolled else 1) * len(pooled)
        limits = Limits.of(context.model.card.thresholds, chances, rate)
        if enrolled and pooled:
            ranking, best = pool([enrolled.index.search(c.print) for c in pooled if c.print])
            candidates = tuple(
                Candidate(
                    context.gallery.dog(enrolled.dog_ids[dog]),
                    round(float(ranking.scores[dog]), 3),
                    int(enrolled.photo_ids[ranking.rows[dog]]),
                    pooled[best[dog]],
                )
                for dog in ranking.best(max(top, 2))
            )
        first, second = ([candidate.score for candidate in candidates] + [-np.inf] * 2)[:2]
        verdict: str = limits.identify(first, second)
        remarks = {
            "match": (),
            "review": (
                Reason("not_sure", "not sure: check the candidates' photos and microchips"),
            ),
            "unknown": (
                Reason("no_match", "like none of the enrolled dogs")
                if enrolled
                else Reason("empty_gallery", "no dog is enrolled yet"),
            ),
        }[verdict]
        if limits.rivals(first, second):
            remarks = (Reason("two_records", "fits two records, which may be one dog"),)
        poor = all(capture.advice for capture in pooled)
        if not any(capture.usable for capture in pooled) or (poor and verdict != "match"):
            verdict, remarks = "retake", ()

        def result(capture: Capture) -> Match:
            advice = tuple(Reason("advice", line) for line in capture.advice)
            if capture.failed:
                return Match(capture, "error", reasons=advice)
            copy_of, reuse = (enrolled and _reused(context, enrolled, capture)) or (None, "")
            copied = (Reason("reused_photo", reuse),) if reuse else ()
            if not capture.print:
                return Match(capture, "retake", reasons=copied + advice, copy_of=copy_of)
            reasons = copied + remarks + advice
            return Match(capture, verdict, candidates[:top], reasons, limits, copy_of)  # type: ignore[arg-type]

        return [result(capture) for capture in captures]


def match_photos(
    context: GalleryContext,
    photos: Sequence[Numbered],
    cropped: bool,
    together: bool,
    rate: float,
    top: int,
    progress: Progress,
) -> Iterator[Match]:
    if top < 1:
        raise InputError(f"at least 1 candidate must be asked for, not {top}")
    Limits.of(context.model.card.thresholds, 1, rate)  # a bad rate fails before any work

    def capture(chunk: Sequence[Numbered]) -> list[Capture]:
        return context.extractor.capture(chunk, cropped)

    if together:
        captures = list(map_chunks(capture, photos, "Matching", progress))
        return iter(identify(context, captures, rate, top))
    return map_chunks(
        lambda chunk: [identify(context, [each], rate, top)[0] for each in capture(chunk)],
        photos,
        "Matching",
        progress,
    )
