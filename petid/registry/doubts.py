"""Reasons to think again before photos go under a record."""

from collections.abc import Sequence

from petid.matching.verdict import FALSE_MATCH_RATE
from petid.reasons import Reason
from petid.registry.agreement import odd_ones_out, unlike_record
from petid.registry.capture import Capture
from petid.registry.checks import about
from petid.registry.context import GalleryContext
from petid.registry.matching import identify
from petid.registry.results import Candidate
from petid.store.records import Pet

_MOST_LIKELY = 3


def lookalikes(
    context: GalleryContext, usable: Sequence[Capture], pet: Pet | None
) -> tuple[list[Reason], list[Candidate]]:
    """Doubts over other dogs that the photos match, and the dogs that a new record may be."""
    gallery, doubts, likely = context.gallery, [], []
    for capture in usable:
        match = identify(context, [capture], FALSE_MATCH_RATE, _MOST_LIKELY)[0]
        limits, ranked = match.limits, match.candidates
        fitting = [each.dog for each in ranked if limits and each.score >= limits.match]
        copies = [*filter(None, [match.copy_of]), *gallery.with_digest(capture.sha256)]
        fitting += filter(None, (gallery.holder(photo.pet_id) for photo in copies))
        if not (pet and pet.id in [each.id for each in fitting]):
            sentence = "this seems to be {pet}, who is enrolled already"
            doubts += [about("enrolled_already", sentence, each) for each in fitting]
        if not pet and limits and match.verdict in ("match", "review"):
            likely += [ranked[0], *(each for each in ranked[1:] if each.score >= limits.unknown)]
    best: dict[str, Candidate] = {}
    for candidate in sorted(likely, key=lambda each: -each.score):
        best.setdefault(candidate.dog.id, candidate)
    return list(dict.fromkeys(doubts)), list(best.values())[:_MOST_LIKELY]


def likely_doubts(likely: Sequence[Candidate], raised: Sequence[Reason]) -> list[Reason]:
    """For the candidates of which no doubt speaks yet."""
    named = {doubt.fields["pet_id"] for doubt in raised if doubt.code == "enrolled_already"}
    sentence = "this may be {pet}, who is enrolled already"
    return [about("likely_enrolled", sentence, c.dog) for c in likely if c.dog.id not in named]


def record_doubts(context: GalleryContext, usable: Sequence[Capture], pet: Pet) -> list[Reason]:
    if usable and unlike_record(context, usable, pet):
        return [about("unlike_record", "the photos seem to show another dog than {pet}", pet)]
    return []


def mixture_doubts(context: GalleryContext, usable: Sequence[Capture]) -> list[Reason]:
    if len(usable) > 1 and (odd := odd_ones_out(context, usable)):
        first = next((capture.photo for capture in usable if capture.photo not in odd), "the rest")
        sentence = "{odd} and {first} seem to show different dogs"
        return [Reason("different_dogs", sentence, odd=", ".join(odd), first=first)]
    return []
