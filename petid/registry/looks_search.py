"""Which enrolled pets look like this one? Looks give a shortlist, and never a name."""

from collections import Counter
from collections.abc import Mapping, Sequence

from petid.matching.index import highest
from petid.registry.capture import Capture, LooksVector
from petid.registry.context import GalleryContext
from petid.registry.looks_index import EnrolledLooks
from petid.registry.results import Candidate

_MOST_OF_ANOTHER_SPECIES = 2


def species_of(captures: Sequence[Capture]) -> str:
    """Of the one pet that these photos show, or "": as a person or a usable nose says, else as
    most of them are recognised.
    """
    if given := [capture.hint.species for capture in captures if capture.hint.species]:
        return given[0]
    noses = [capture for capture in captures if capture.nose_usable]
    # A nose on what looks like a cat yields only to the pet's other photos, if all show a cat.
    others = {capture.recognised for capture in captures if not capture.is_disputed} - {""}
    if noses and others != {"cat"}:
        return "dog"
    votes: Counter[str] = Counter()
    for in_view in (capture.in_view for capture in captures):
        for sighting in (in_view.sightings[at] for at in in_view.subjects):
            votes[sighting.species] += round(1000 * sighting.certainty / len(in_view.subjects))
    return votes.most_common(1)[0][0] if votes else ""


def _searches(captures: Sequence[Capture]) -> list[tuple[set[str], list[LooksVector], Capture]]:
    """The species to search, the photos to pool, and the one to show. While it is open which
    pet is meant, each is searched for.
    """
    species, given = species_of(captures), any(each.hint.species for each in captures)
    if settled := [each for each in captures if each.sighting]:
        seen = {"cat" for each in settled if each.is_disputed}
        return [
            ({species} if given else {species, *seen}, [c.looks[0] for c in settled], settled[0])
        ]
    return [
        ({species if given else each.in_view.sightings[at].species}, [looks], each)
        for each in captures
        for at, looks in zip(each.in_view.subjects, each.looks, strict=True)
    ]


def species_searched(captures: Sequence[Capture]) -> set[str]:
    return {kind for kinds, _, _ in _searches(captures) for kind in kinds}


def lookalikes(
    context: GalleryContext,
    enrolled: Mapping[str, EnrolledLooks],
    captures: Sequence[Capture],
    top: int,
) -> list[Candidate]:
    """Best first, for photos of one pet whose looks are described.

    Unless the species was given, either recognition may be wrong. So a pet of the other species
    is listed if it resembles the photos and its own species was only recognised; and on a fainter
    likeness if theirs is unsure, or would leave nobody to list.
    """
    gallery, limits = context.gallery, context.looks_thresholds
    given, found = any(each.hint.species for each in captures), []
    for kinds, queries, shown in _searches(captures):
        is_sure = any(
            each.surely_shows(kind) and (each.nose_usable or kind in enrolled)
            for each in captures
            for kind in kinds
        )
        for kind, among in enrolled.items():
            if given and kind not in kinds:
                continue
            scores, photo_ids = among.scores(queries)
            for pet in highest(scores, top if kind in kinds else _MOST_OF_ANOTHER_SPECIES):
                pet_id, score = among.pet_ids[pet], round(float(scores[pet]), 3)
                if (
                    kind in kinds
                    or (not is_sure and score >= limits.possible)
                    or (score >= limits.alike and gallery.is_species_a_guess(pet_id))
                ):
                    found.append((score, pet_id, int(photo_ids[pet]), shown))
    best: dict[str, Candidate] = {}
    for score, pet_id, photo_id, shown in sorted(found, key=lambda each: -each[0]):
        if len(best) < top and pet_id not in best:
            pet_record = gallery.pet(pet_id)
            best[pet_id] = Candidate(
                pet_record, score, photo_id, shown, basis="looks", resembles=score >= limits.alike
            )
    return list(best.values())
