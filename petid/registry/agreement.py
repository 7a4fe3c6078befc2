"""Do these photos show one pet, and is it the pet of this record?"""

from collections.abc import Sequence

from petid.matching.looks import looks_similarity
from petid.matching.pooling import odd_ones
from petid.registry.capture import Capture, LooksVector, stored_looks, stored_prints
from petid.registry.context import GalleryContext
from petid.store.gallery import Gallery
from petid.store.records import Pet, Photo

_MOST_OF_A_RECORD = 12  # photos that a new one is compared with, the latest
_CERTAIN = 0.95  # of a species


def latest_noses(gallery: Gallery, pet: Pet) -> list[Photo]:
    return [photo for photo in gallery.photos(pet.id) if photo.has_nose][-_MOST_OF_A_RECORD:]


def latest_looks(context: GalleryContext, pet: Pet) -> list[LooksVector]:
    with context.reading():
        ids = [photo.id for photo in context.gallery.photos(pet.id) if photo.pet_box]
        return stored_looks(context.gallery, ids[-_MOST_OF_A_RECORD:])


def likeness(looks: LooksVector, others: Sequence[LooksVector]) -> float:
    """To the closest of them."""
    return max((looks_similarity(looks, other) for other in others), default=float("-inf"))


def odd_ones_out(context: GalleryContext, captures: Sequence[Capture]) -> list[str]:
    """The photos whose noses seem to be another dog's than most of them are."""
    noses = [capture for capture in captures if capture.nose_usable]
    prints = [capture.print for capture in noses if capture.print]
    return [noses[place].photo for place in odd_ones(context.space, prints)]


def stray_frames(context: GalleryContext, captures: Sequence[Capture]) -> list[str]:
    """The frames that look unlike all earlier ones of their video, as when a camera pans along
    the cages. Between two noses, those decide.
    """
    strays, seen = [], [each for each in captures if each.video and each.sighting]
    for place, frame in enumerate(seen):
        earlier = [each for each in seen[:place] if each.video == frame.video]
        if not earlier or (frame.nose_usable and any(each.nose_usable for each in earlier)):
            continue
        score = likeness(frame.looks[0], [each.looks[0] for each in earlier])
        strays += [frame.photo] * (score < context.looks_thresholds.alike)
    return strays


def unlike_record(context: GalleryContext, captures: Sequence[Capture], dog: Pet) -> bool:
    """Whether any of the noses seems to be another dog's than the record's are."""
    with context.reading():
        latest = [photo.id for photo in latest_noses(context.gallery, dog)]
        known = stored_prints(context.gallery, latest)
    given = [capture.print for capture in captures if capture.nose_usable and capture.print]
    return bool(known and given and odd_ones(context.space, known + given, len(known)))


def of_another_species(
    context: GalleryContext,
    captures: Sequence[Capture],
    species: str,
    known: Sequence[LooksVector] = (),
) -> list[Capture]:
    """Those that clearly show one: surely recognised so, and unlike the pet's other photos."""
    odd = [
        each
        for each in captures
        if each.sighting and species not in (each.recognised, each.sighting.species)
    ]
    odd = [c for c in odd if c.nose_usable or (c.sighting and c.sighting.certainty >= _CERTAIN)]
    if not odd:
        return []
    describe, alike = context.extractor.with_looks, context.looks_thresholds.alike
    usual = [describe(c).looks[0] for c in captures if c.sighting and c.recognised == species]
    return [each for each in odd if likeness(describe(each).looks[0], [*known, *usual]) < alike]


def mixed_species(
    context: GalleryContext, captures: Sequence[Capture], species: str
) -> list[Capture]:
    """The odd ones out, if the photos show both a cat and a dog."""
    if any(each.recognised == species for each in captures):
        return of_another_species(context, captures, species)
    return []
