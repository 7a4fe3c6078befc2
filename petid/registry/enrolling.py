"""Put photos under the right dog, or stop and say why not."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from petid.datasets.layouts import Enrolment, read_enrolments
from petid.errors import EnrolmentError, PhotoError
from petid.matching.verdict import FALSE_MATCH_RATE
from petid.media.decode import photo_digest
from petid.parallel import map_chunks
from petid.progress import Progress
from petid.registry.agreement import odd_ones_out, unlike_record
from petid.registry.capture import Capture
from petid.registry.context import GalleryContext
from petid.registry.matching import identify
from petid.registry.results import BulkEnrolled, Enrolled
from petid.store.gallery import Gallery
from petid.store.records import Dog, NewPhoto, Record

_DOGS_A_COMMIT = 100


def _label(dog: Dog) -> str:
    return f"{dog.name} ({dog.id})"


def doubts(
    context: GalleryContext, captures: Sequence[Capture], dog: Dog | None, microchip: str
) -> list[str]:
    """Reasons to think again before these photos go to `dog`, or to a new record."""
    usable = [capture for capture in captures if capture.usable]
    found = [
        f"microchip {microchip} is {_label(other)}'s"
        for other in context.gallery.with_microchip(microchip)
        if not dog or other.id != dog.id
    ]
    for capture in usable:
        match = identify(context, [capture], FALSE_MATCH_RATE, 2)[0]
        assert match.limits
        fitting = [c.dog for c in match.candidates if c.score >= match.limits.match]
        fitting += [context.gallery.dog(match.copy_of.dog_id)] if match.copy_of else []
        if fitting and not (dog and dog.id in [each.id for each in fitting]):
            found.append(f"this seems to be {_label(fitting[0])}, who is enrolled already")
    if dog and usable and unlike_record(context, usable, dog):
        found.append(f"the photos seem to show another dog than {_label(dog)}")
    if odd := odd_ones_out(context, usable):
        found.append(f"{', '.join(odd)} and {usable[0].photo} seem to show different dogs")
    return list(dict.fromkeys(found))


def _the_one_named(gallery: Gallery, name: str) -> Dog | None:
    dogs = gallery.named(name) or gallery.named_in_any_case(name)
    if len(dogs) > 1:
        raise EnrolmentError(
            f"{len(dogs)} dogs are named {name}; choose one with --id "
            f"({', '.join(dog.id for dog in dogs)}), or enrol another with --new"
        )
    return dogs[0] if dogs else None


def _completed(gallery: Gallery, dog: Dog, record: Record) -> None:
    """Fill the dog's empty fields; a field that says something else is never overwritten."""
    for field in ("microchip", "owner", "notes"):
        given, held = getattr(record, field), getattr(dog, field)
        same_chip = field == "microchip" and dog.id in [d.id for d in gallery.with_microchip(given)]
        if given and held and given != held and not same_chip:
            raise EnrolmentError(
                f"{_label(dog)} has another {field} on record; change it with "
                "`petid gallery edit`, or enrol another dog with --new"
            )
        if given and not held:
            gallery.edit(dog.id, **{field: given})


def enroll_dog(
    context: GalleryContext,
    record: Record,
    captures: Sequence[Capture],
    dog_id: str | None,
    new: bool,
    force: bool,
) -> Enrolled:
    if dog_id and new:
        raise EnrolmentError("--id adds to a dog and --new starts another; give one of them")
    usable = [capture for capture in captures if capture.usable]
    if not usable:
        raise EnrolmentError(
            f"no photo can be enrolled; {captures[0].photo}: {captures[0].advice[0]}"
        )
    photos, gallery = [capture.to_store() for capture in usable], context.gallery

    def target() -> Dog | None:
        if dog_id:
            return gallery.find(dog_id)
        return None if new else _the_one_named(gallery, record.name)

    if not force and (reasons := doubts(context, usable, target(), record.microchip)):
        raise EnrolmentError(
            f"nothing was enrolled: {'; '.join(reasons)}. Add to a dog with --id ID, start "
            "another of the same name with --new, or go ahead as you are with --force"
        )
    with context.adding():
        if not (dog := target()):
            dog = gallery.add_dog(record, photos)
            return Enrolled(dog, True, dog.photos, tuple(captures))
        _completed(gallery, dog, record)
        added = gallery.add_photos(dog.id, photos)
        return Enrolled(gallery.dog(dog.id), False, added, tuple(captures))


def _digest(path: Path) -> str:
    try:
        return photo_digest(path)
    except PhotoError:  # capturing it reports the cause
        return ""


def _enrolled_before(gallery: Gallery, entry: Enrolment) -> tuple[Dog | None, Enrolment]:
    """The entry's dog, known by its microchip or its photos, and the entry less those photos."""
    owners = [{photo.dog_id for photo in gallery.with_digest(_digest(p))} for p in entry.photos]
    holders = [gallery.dog(dog_id) for dog_id in sorted(set().union(*owners))]
    named = [dog for dog in holders if dog.name == entry.name]
    renamed = [dog for dog in holders if entry.name in gallery.former_names(dog.id)]
    dog = next(iter(gallery.with_microchip(entry.microchip) + named + renamed), None)
    fresh = [p for p, own in zip(entry.photos, owners, strict=True) if not dog or dog.id not in own]
    return dog, replace(entry, photos=tuple(fresh))


def enroll_many(
    context: GalleryContext, source: Path, cropped: bool, progress: Progress
) -> BulkEnrolled:
    """Commits as it goes, so that an interrupted run is finished by running it again."""
    gallery, entries = context.gallery, read_enrolments(source)
    with gallery.snapshot():
        plan = [_enrolled_before(gallery, entry) for entry in entries]
    paths = [path for _, entry in plan for path in entry.photos]
    problems: list[str] = []

    def prepare(chunk: Sequence[Path]) -> list[NewPhoto | str]:
        return [
            capture.to_store() if capture.usable else f"{capture.photo}: {capture.advice[0]}"
            for capture in context.extractor.capture(list(enumerate(chunk)), cropped)
        ]

    prepared = map_chunks(prepare, paths, "Enrolling", progress)

    def ready() -> Iterator[tuple[Dog | None, Record, list[NewPhoto]]]:
        for dog, entry in plan:
            outcomes = list(islice(prepared, len(entry.photos)))
            problems.extend(outcome for outcome in outcomes if isinstance(outcome, str))
            photos = [outcome for outcome in outcomes if isinstance(outcome, NewPhoto)]
            if dog and dog.name != entry.name and entry.name not in gallery.former_names(dog.id):
                problems.append(f"{entry.name}: microchip {entry.microchip} is {_label(dog)}'s")
            elif photos:
                yield dog, Record(entry.name, entry.microchip, entry.owner, entry.notes), photos
            elif not dog:
                problems.append(f"{entry.name}: not enrolled, for want of a usable photo")

    dogs_added, before, waiting = 0, gallery.photo_count(), ready()
    photos_added = 0
    while batch := list(islice(waiting, _DOGS_A_COMMIT)):
        with context.adding(refit=False):
            for dog, record, photos in batch:
                dogs_added += not dog
                photos_added += gallery.add_photos((dog or gallery.add_dog(record, [])).id, photos)
    next(prepared, None)  # lets the workers go, and the refit have their cores
    with context.adding(refit=photos_added > before / 20 or None):
        pass
    present = sum(len(entry.photos) for entry in entries) - len(paths)
    return BulkEnrolled(dogs_added, photos_added, present, tuple(problems))
