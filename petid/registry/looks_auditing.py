"""The audit's findings among photos that have no nose print to go by."""

from collections.abc import Iterator

import numpy as np

from petid.matching.copies import CopyProbe
from petid.matching.index import highest
from petid.parallel import map_each
from petid.progress import Progress
from petid.reasons import Reason
from petid.registry.agreement import likeness
from petid.registry.capture import stored_looks
from petid.registry.context import GalleryContext
from petid.registry.findings import same_photo
from petid.registry.looks_index import EnrolledLooks
from petid.registry.lost_and_found import closest_photos
from petid.registry.results import Finding
from petid.registry.reuse import pet_crop
from petid.store.records import Pet, Photo

_NEAREST = 2  # other pets whose closest photo may be a copy
_LOOK_ALIKE = Reason(
    "look_alike", "they look alike, so these records may be one pet; looks cannot settle that"
)


def _reused(
    context: GalleryContext, among: EnrolledLooks, photos: list[Photo]
) -> Iterator[Finding]:
    """Two photos that both have a nose are the nose audit's."""
    gallery, alike = context.gallery, context.looks_thresholds.alike
    looks, own = (
        stored_looks(gallery, [each.id for each in photos]),
        among.numbers[photos[0].pet_id],
    )
    for place, photo in enumerate(photos):
        scores, closest = among.scores([looks[place]])
        nearest = [int(closest[at]) for at in highest(scores, _NEAREST + 1) if at != own]
        rivals = [[photos[at].id for at in range(place)], nearest]
        suspects = gallery.with_digest(photo.sha256)
        for ids in filter(None, rivals):
            similar = [likeness(looks[place], [each]) for each in stored_looks(gallery, ids)]
            suspects += [gallery.photo(ids[np.argmax(similar)])] * (max(similar) >= alike)
        for other in dict.fromkeys(suspects):
            by_nose = all(each.has_nose and each.species == "dog" for each in (photo, other))
            if other == photo or by_nose:
                continue
            if other.sha256 == photo.sha256:
                yield same_photo(gallery, photo, other, "copy")
            elif kind := CopyProbe(pet_crop(gallery, photo)).kind(pet_crop(gallery, other)):
                yield same_photo(gallery, photo, other, kind)


def _likest(among: EnrolledLooks, number: int) -> tuple[int, float]:
    scores = among.index.between(np.array([number]), among.index.pets)[0]
    scores[number] = -np.inf
    return int(scores.argmax()), float(scores.max())


def _look_alike(context: GalleryContext, among: EnrolledLooks, pet: Pet) -> Iterator[Finding]:
    """Two that are each other's closest: among many pets, most resemble some other."""
    gallery, number = context.gallery, among.numbers[pet.id]
    other_number, score = _likest(among, number)
    if other_number <= number or score < context.looks_thresholds.alike:
        return
    other = gallery.pet(among.pet_ids[other_number])
    have_noses = (gallery.has_nose(each.id) for each in (pet, other))
    if _likest(among, other_number)[0] == number and not (pet.if_dog and all(have_noses)):
        photos = tuple(map(gallery.photo, closest_photos(context, among, pet, other)))
        yield Finding("look alike", (pet, other), photos, _LOOK_ALIKE, round(score, 3))


def audit(context: GalleryContext, species: str, progress: Progress) -> list[Finding]:
    gallery = context.gallery

    def look(pet_id: str) -> list[Finding]:
        with context.reading():  # records may be removed or merged meanwhile
            among = context.looks_cache.current().get(species)
            if not among or pet_id not in among.numbers:
                return []
            photos = [photo for photo in gallery.photos(pet_id) if photo.pet_box]
            pet = gallery.pet(pet_id)
            return [*_look_alike(context, among, pet), *_reused(context, among, photos)]

    with context.reading():
        enrolled = context.looks_cache.current().get(species)
    found = map_each(look, enrolled.pet_ids if enrolled else [], "Comparing looks", progress)
    return [finding for some in found for finding in some]
