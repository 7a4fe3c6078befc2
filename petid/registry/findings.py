"""What the audits share: their order, the findings that need no model, and dismissals."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations

from petid.reasons import Reason
from petid.registry.results import Finding
from petid.store import dismissals, history
from petid.store.dismissals import Pair
from petid.store.gallery import Gallery
from petid.store.records import Photo

_ORDER = ("same dog", "two dogs", "same photo", "same microchip", "look alike")


def shared_microchips(gallery: Gallery) -> list[Finding]:
    sentence = "both records have microchip {microchip}"
    return [
        Finding(
            "same microchip", pair, (), Reason("shared_chip", sentence, microchip=pair[0].microchip)
        )
        for pets in gallery.sharing_microchips()
        for pair in combinations(pets, 2)
    ]


def same_photo(gallery: Gallery, first: Photo, second: Photo, kind: str) -> Finding:
    earlier, later = sorted((first, second), key=lambda photo: (photo.added, photo.id))
    reason = Reason(
        "same_photo",
        "{copy} is a {kind} of {original}, in {where}",
        copy=later.source,
        kind=kind,
        original=earlier.source,
        where="one record" if first.pet_id == second.pet_id else "two records",
    )
    pets = gallery.pet(earlier.pet_id), gallery.pet(later.pet_id)
    return Finding("same photo", pets, (earlier, later), reason)


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    """Each once: by kind, then by falling score, and across records first."""

    def place(finding: Finding) -> tuple[int, float, bool]:
        first, second = finding.pets
        return _ORDER.index(finding.kind), -(finding.score or 0), first.id == second.id

    distinct: dict[object, Finding] = {}
    for finding in sorted(findings, key=place):
        subjects = finding.photos if _is_about_photos(finding) else finding.pets
        distinct.setdefault((finding.kind, frozenset(each.id for each in subjects)), finding)
    return list(distinct.values())


def standing(gallery: Gallery, findings: Iterable[Finding], dismissed: bool) -> list[Finding]:
    """Less those whose photos have gone meanwhile and, unless asked for, the dismissed."""
    with gallery.snapshot():
        hidden = dismissals.every(gallery.database)
        return [
            replace(finding, dismissed=_pair(finding) in hidden)
            for finding in findings
            if (dismissed or _pair(finding) not in hidden)
            and all(gallery.has_photo(p.id) and gallery.photo(p.id) == p for p in finding.photos)
        ]


def dismiss(gallery: Gallery, finding: Finding, undo: bool) -> None:
    set_dismissed(gallery, _pair(finding), not undo)


def set_dismissed(gallery: Gallery, pair: Pair, dismissed: bool) -> None:
    with gallery.transaction():
        first, second = (gallery.pet(pet_id).id for pet_id in (pair.first_id, pair.second_id))
        (dismissals.add if dismissed else dismissals.delete)(gallery.database, pair)
        action = dismissals.DISMISSED if dismissed else dismissals.RESTORED
        for pet_id, other in {first: second, second: first}.items():
            history.log(gallery.database, pet_id, action, pair.detail(other))


def _is_about_photos(finding: Finding) -> bool:
    """Two dogs stay two whichever photos are compared; each reused photo is a case of its own."""
    return finding.kind in ("same photo", "two dogs")


def _pair(finding: Finding) -> Pair:
    first, second = sorted(pet.id for pet in finding.pets)
    photos = finding.photos if _is_about_photos(finding) else ()
    subject = " ".join(sorted(history.photo_subject(photo.sha256) for photo in photos))
    return Pair(first, second, finding.kind, subject)
