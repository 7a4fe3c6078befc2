"""The audit's findings that need no photos, and those that a person has dismissed."""

from collections.abc import Iterable
from itertools import combinations

from petid.reasons import Reason
from petid.registry.results import Finding
from petid.store import dismissals, history
from petid.store.dismissals import Pair
from petid.store.gallery import Gallery


def shared_microchips(gallery: Gallery) -> list[Finding]:
    sentence = "both records have microchip {microchip}"
    return [
        Finding(
            "same microchip", pair, (), Reason("shared_chip", sentence, microchip=pair[0].microchip)
        )
        for pets in gallery.sharing_microchips()
        for pair in combinations(pets, 2)
    ]


def standing(gallery: Gallery, findings: Iterable[Finding], dismissed: bool) -> list[Finding]:
    """Less those whose photos have gone meanwhile and, unless asked for, the dismissed."""
    with gallery.snapshot():
        hidden = {} if dismissed else dismissals.every(gallery.database)
        return [
            finding
            for finding in findings
            if _pair(finding) not in hidden
            and all(gallery.has_photo(p.id) and gallery.photo(p.id) == p for p in finding.photos)
        ]


def dismiss(gallery: Gallery, finding: Finding, undo: bool) -> None:
    with gallery.transaction():
        first, second = (gallery.pet(pet.id).id for pet in finding.dogs)
        (dismissals.delete if undo else dismissals.add)(gallery.database, _pair(finding))
        action = "finding restored" if undo else "finding dismissed"
        for pet_id, other in {first: second, second: first}.items():
            history.log(gallery.database, pet_id, action, f"{finding.kind} as {other}")


def _pair(finding: Finding) -> Pair:
    """Two dogs stay two whichever photos are compared; each reused photo is a case of its own."""
    first, second = sorted(pet.id for pet in finding.dogs)
    photos = finding.photos if finding.kind in ("same photo", "two dogs") else ()
    subject = " ".join(sorted(history.photo_subject(photo.sha256) for photo in photos))
    return Pair(first, second, finding.kind, subject)
