"""Pair the lost pets with the found ones that resemble them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from petid.errors import GalleryError
from petid.matching.scorer import rank
from petid.matching.verdict import FALSE_MATCH_RATE, Limits
from petid.registry import findings
from petid.registry.agreement import latest_looks, latest_noses
from petid.registry.capture import stored_looks, stored_prints
from petid.registry.checks import about
from petid.registry.context import GalleryContext
from petid.registry.gallery_index import GalleryIndex
from petid.registry.looks_index import EnrolledLooks
from petid.registry.results import OpenPair
from petid.store import dismissals, writes
from petid.store.dismissals import Pair
from petid.store.gallery import Gallery
from petid.store.records import Pet

KIND = "lost and found"
_OPPOSITE = {"lost": "found", "found": "lost"}
_MOST_A_PET = 5  # pairs by looks; one stays if it is among the best of either pet
_NOSES, _NEAREST = 3, 3  # of a pet's latest noses, and of the photos compared with each


def _key(first: Pet, second: Pet) -> Pair:
    low, high = sorted((first.id, second.id))
    return Pair(low, high, KIND)


def _pair(pet: Pet, other: Pet, score: float, basis: str, photo_ids: tuple[int, int]) -> OpenPair:
    if pet.status == "found":
        pet, other, photo_ids = other, pet, photo_ids[::-1]
    return OpenPair(pet, other, round(float(score), 3), basis, photo_ids)  # type: ignore[arg-type]


def _by_nose(
    context: GalleryContext, enrolled: GalleryIndex, dog: Pet, others: Mapping[str, Pet]
) -> Iterator[OpenPair]:
    photos = latest_noses(context.gallery, dog)[-_NOSES:] if dog.if_dog else []
    wanted = [n for n, dog_id in enumerate(enrolled.dog_ids) if dog_id in others] if photos else []
    if not wanted:
        return
    limits = Limits.of(context.space.thresholds, len(wanted), FALSE_MATCH_RATE)
    index, prints = enrolled.index, stored_prints(context.gallery, [each.id for each in photos])
    for photo, nose in zip(photos, prints, strict=True):
        ranking = rank(index, nose, ignored=~np.isin(index.dogs, wanted), shortlist=_NEAREST)
        for number in ranking.best(_NEAREST):
            if ranking.on_skin(number) and (score := ranking.scores[number]) >= limits.unknown:
                ids = photo.id, int(enrolled.photo_ids[ranking.rows[number]])
                yield _pair(dog, others[enrolled.dog_ids[number]], score, "nose", ids)


def _by_looks(
    context: GalleryContext, among: EnrolledLooks, lost: list[Pet], found: list[Pet]
) -> Iterator[OpenPair]:
    """Scored both ways round, so that a pair is the same from either side. Photos come later."""
    sides = [[pet for pet in side if pet.id in among.numbers] for side in (lost, found)]
    rows, columns = (np.array([among.numbers[pet.id] for pet in side], int) for side in sides)
    scores = (among.index.between(rows, columns) + among.index.between(columns, rows).T) / 2
    for row, column in np.argwhere(scores >= context.looks_thresholds.possible):
        yield _pair(sides[0][row], sides[1][column], scores[row, column], "looks", (0, 0))


def closest_photos(
    context: GalleryContext, among: EnrolledLooks, first: Pet, second: Pet
) -> tuple[int, int]:
    theirs = int(among.scores(latest_looks(context, first))[1][among.numbers[second.id]])
    ours = among.scores(stored_looks(context.gallery, [theirs]))[1][among.numbers[first.id]]
    return int(ours), theirs


def open_pairs(context: GalleryContext, pet_id: str | None, dismissed: bool) -> list[OpenPair]:
    """All, or one pet's: those whose nose prints agree, then the most alike."""
    gallery = context.gallery
    with context.reading() as noses:
        sides = {status: gallery.pets(status=status) for status in _OPPOSITE}
        side = "found"
        if pet_id:
            if (pet := gallery.pet(pet_id)).status not in sides:
                return []
            sides[side := pet.status] = [pet]
        if not all(sides.values()):
            return []
        others, looks = (
            {pet.id: pet for pet in sides[_OPPOSITE[side]]},
            context.looks_cache.current(),
        )
        pairs = [
            each for dog in sides[side] if noses for each in _by_nose(context, noses, dog, others)
        ]
        for among in looks.values():
            pairs += _by_looks(context, among, sides["lost"], sides["found"])
        hidden, seen, listed = dismissals.every(gallery.database), set(), []
        counts: Counter[str] = Counter()
        for pair in sorted(pairs, key=lambda each: (each.basis != "nose", -each.score)):
            key, ids = (
                _key(pair.lost, pair.found),
                [pet_id] if pet_id else [pair.lost.id, pair.found.id],
            )
            if key in seen or (key in hidden and not dismissed):
                continue
            seen.add(key)
            if key in hidden or pair.basis == "nose" or min(counts[i] for i in ids) < _MOST_A_PET:
                counts.update(ids if key not in hidden else [])
                listed.append(replace(pair, dismissed=key in hidden))
        return [
            replace(p, photo_ids=closest_photos(context, looks[p.lost.species], p.lost, p.found))
            if p.basis == "looks"
            else p
            for p in listed
        ]


def _both(gallery: Gallery, first: str, second: str) -> tuple[Pet, Pet]:
    pets = gallery.find(first), gallery.find(second)
    for pet in pets:
        if pet.status not in _OPPOSITE:
            sentence = "{pet} is {status}, and so in no pair of a lost pet and a found one"
            raise GalleryError(about("not_a_pair", sentence, pet, status=pet.status))
    if pets[0].status == pets[1].status:
        sentence = "{pet} and {other} are both {status}; a pair has a lost pet and a found one"
        fields = {"other": pets[1].label, "status": pets[1].status}
        raise GalleryError(about("not_a_pair", sentence, pets[0], **fields))
    return pets


def dismiss(gallery: Gallery, first: str, second: str, undo: bool) -> None:
    with gallery.transaction():
        findings.set_dismissed(gallery, _key(*_both(gallery, first, second)), not undo)


def reunite(gallery: Gallery, first: str, second: str, day: str) -> None:
    with gallery.transaction():
        for pet in _both(gallery, first, second):
            writes.edit(gallery.database, pet, {"status": "reunited", "status_date": day})
