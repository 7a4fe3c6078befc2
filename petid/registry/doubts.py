"""Reasons to think again before photos go under a record."""

from collections.abc import Sequence

from petid.matching.verdict import FALSE_MATCH_RATE
from petid.reasons import Reason
from petid.registry.agreement import (
    latest_looks,
    likeness,
    mixed_species,
    odd_ones_out,
    of_another_species,
    stray_frames,
    unlike_record,
)
from petid.registry.capture import Capture, LooksVector
from petid.registry.checks import about
from petid.registry.context import GalleryContext
from petid.registry.looks_search import species_of
from petid.registry.nose_search import by_nose
from petid.registry.results import Candidate
from petid.store.records import Pet

_MOST_LIKELY = 3


def lookalikes(
    context: GalleryContext, usable: Sequence[Capture], pet: Pet | None
) -> tuple[list[Reason], list[Candidate]]:
    """Doubts over other pets that have these noses or files, and the dogs that a new record may
    be. Looks raise none of these: many pets look alike.
    """
    gallery, doubts, likely = context.gallery, [], []
    for capture in usable:
        with context.reading() as noses:
            enrolled = noses if capture.nose_usable and capture.species == "dog" else None
            [match] = by_nose(context, enrolled, [capture], FALSE_MATCH_RATE, _MOST_LIKELY)
        limits, ranked = match.limits, match.candidates
        fitting = [each.pet for each in ranked if limits and each.score >= limits.match]
        copies = [*filter(None, [match.copy_of]), *gallery.with_digest(capture.sha256)]
        fitting += filter(None, (gallery.holder(photo.pet_id) for photo in copies))
        if not (pet and pet.id in [each.id for each in fitting]):
            sentence = "this seems to be {pet}, who is enrolled already"
            doubts += [about("enrolled_already", sentence, each) for each in fitting]
        if not pet and limits and match.verdict in ("match", "review"):
            likely += [ranked[0], *(each for each in ranked[1:] if each.score >= limits.unknown)]
    best: dict[str, Candidate] = {}
    for candidate in sorted(likely, key=lambda each: -each.score):
        best.setdefault(candidate.pet.id, candidate)
    return list(dict.fromkeys(doubts)), list(best.values())[:_MOST_LIKELY]


def likely_doubts(likely: Sequence[Candidate], raised: Sequence[Reason]) -> list[Reason]:
    """For the candidates of which no doubt speaks yet."""
    named = {doubt.fields["pet_id"] for doubt in raised if doubt.code == "enrolled_already"}
    sentence = "this may be {pet}, who is enrolled already"
    return [about("likely_enrolled", sentence, c.pet) for c in likely if c.pet.id not in named]


def record_doubts(context: GalleryContext, usable: Sequence[Capture], pet: Pet) -> list[Reason]:
    if usable and unlike_record(context, usable, pet):
        return [about("unlike_record", "the photos seem to show another dog than {pet}", pet)]
    return species_doubts(context, usable, pet, latest_looks(context, pet))


def namesake_doubts(context: GalleryContext, usable: Sequence[Capture], pet: Pet) -> list[Reason]:
    """For a record that was found by its name alone. Where both sides have a nose, those decide."""
    if any(each.nose_usable for each in usable) and context.gallery.has_nose(pet.id):
        return []
    known = latest_looks(context, pet)
    scores = [likeness(each.looks[0], known) for each in usable if known and each.sighting]
    if scores and max(scores) < context.looks_thresholds.possible:
        return [about("unlike_record", "the photos look unlike {pet}, who may be a namesake", pet)]
    return []


def species_doubts(
    context: GalleryContext, usable: Sequence[Capture], pet: Pet, known: Sequence[LooksVector] = ()
) -> list[Reason]:
    if odd := of_another_species(context, usable, pet.species, known):
        sentence = "{photo} seems to show a {seen}, and {pet} is a {species}"
        fields = {"photo": odd[0].photo, "seen": odd[0].recognised, "species": pet.species}
        return [about("other_species", sentence, pet, **fields)]
    return []


def mixture_doubts(context: GalleryContext, usable: Sequence[Capture]) -> list[Reason]:
    if len(usable) > 1 and (odd := odd_ones_out(context, usable)):
        first = next((capture.photo for capture in usable if capture.photo not in odd), "the rest")
        sentence = "{odd} and {first} seem to show different dogs"
        return [Reason("different_dogs", sentence, odd=", ".join(odd), first=first)]
    if mixed := mixed_species(context, usable, species_of(usable)):
        sentence = "the photos seem to show a cat and a dog: unlike the rest is {odd}"
        return [Reason("cat_and_dog", sentence, odd=", ".join(each.photo for each in mixed))]
    if strays := stray_frames(context, usable):
        sentence = "the video seems to show different pets: unlike the rest is {odd}"
        return [Reason("different_pets", sentence, odd=", ".join(strays))]
    return []
