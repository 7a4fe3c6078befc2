"""Enrol a table or a folder of pets, or say what that would do."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import batched, islice
from pathlib import Path

from petid.datasets.layouts import read_enrolments
from petid.parallel import map_chunks
from petid.progress import Progress
from petid.reasons import Reason
from petid.registry import doubts
from petid.registry.capture import Capture
from petid.registry.context import GalleryContext
from petid.registry.outcomes import BulkEnrolled, PlannedRow, Preview
from petid.registry.planning import Listed, Planner, photo_problem
from petid.store import writes
from petid.store.gallery import Gallery
from petid.store.records import NewPhoto, Pet, Values

_PETS_A_COMMIT = 100
_RECORDS_A_COMMIT = 1000  # where there are no photos


@dataclass
class _Ready:
    """An entry whose photos have been read."""

    listed: Listed
    photos: list[NewPhoto] = field(default_factory=list)
    problems: list[Reason] = field(default_factory=list)
    doubts: list[Reason] = field(default_factory=list)


@dataclass
class Tally:
    """Outlives an attempt that a change of model has cut short."""

    added: int = 0
    updated: int = 0
    photos: int = 0
    warnings: list[Reason] = field(default_factory=list)


def preview(gallery: Gallery, source: Path, within: Path | None) -> Preview:
    found, planner = read_enrolments(source), Planner(gallery)
    listed = [Listed.of(entry, within) for entry in found.pets]
    with gallery.snapshot():
        return Preview(tuple(map(planner.plan, listed)), found.columns)


def enroll_many(
    gallery: Gallery,
    load: Callable[[], GalleryContext],
    source: Path,
    within: Path | None,
    cropped: bool,
    progress: Progress,
    tally: Tally,
) -> BulkEnrolled:
    """Commits as it goes, so that an interrupted run is finished by running it again.

    The model is loaded only if there are photos to read.
    """
    found = read_enrolments(source)
    entries = [Listed.of(entry, within) for entry in found.pets]
    with gallery.snapshot():
        before, planner = gallery.photo_count(), Planner(gallery)
        work, present = [], 0
        for listed in entries:
            plan = planner.plan(listed) if listed.digests else None
            paths = planner.new_photos(listed, plan.pet) if plan else []
            if plan and plan.action == "question":
                paths = []
            else:
                present += len(listed.digests) - len(paths)
            work.append((listed, plan.pet if plan else None, paths))
    context = load() if any(paths for _, _, paths in work) else None
    ready = (
        _read(context, work, cropped, bool(before), progress) if context else map(_Ready, entries)
    )
    planner, problems = Planner(gallery), []
    size = _PETS_A_COMMIT if context else _RECORDS_A_COMMIT
    for done, batch in enumerate(batched(ready, size, strict=False)):
        step = Tally()
        # A gallery that is searched on the way must keep its index up; any other, only at the end.
        with context.adding(None if before else False) if context else gallery.transaction():
            bare: list[Values] = []  # new records with no photo, which go in together
            for each in batch:  # planned anew inside the write, in case someone else was first
                plan = planner.plan(each.listed)
                if plan.action == "add" and not each.listed.entry.photos:
                    bare.append(plan.changes)
                else:
                    problems += _save(gallery, planner, each, plan, step)
            for pet_id in writes.add_pets(gallery.database, bare):
                planner.claim(pet_id)
            step.added += len(bare)
        for name, count in vars(step).items():
            setattr(tally, name, getattr(tally, name) + count)
        if not context:
            progress("Enrolling", done * size + len(batch), len(entries))
    if context:
        with context.adding(refit=tally.photos > before / 20 or None):
            pass
    outcome = tally.added, tally.photos, present, tuple(problems), tally.updated
    return BulkEnrolled(*outcome, (*found.notices, *tally.warnings))


def _read(
    context: GalleryContext,
    work: Sequence[tuple[Listed, Pet | None, list[Path]]],
    cropped: bool,
    searching: bool,
    progress: Progress,
) -> Iterator[_Ready]:
    def prepare(chunk: Sequence[Path]) -> list[tuple[Capture, NewPhoto | None]]:
        captures = context.extractor.capture(list(enumerate(chunk)), cropped)
        return [(capture, capture.to_store() if capture.usable else None) for capture in captures]

    every = [path for _, _, paths in work for path in paths]
    prepared = map_chunks(prepare, every, "Enrolling", progress)
    for listed, pet, paths in work:
        ready, usable = _Ready(listed), []
        for capture, photo in islice(prepared, len(paths)):
            if photo:
                ready.photos.append(photo)
                usable.append(capture)
            else:
                ready.problems.append(photo_problem(capture.photo, capture.advice[0]))
        if searching and pet:
            ready.doubts += doubts.record_doubts(context, usable, pet)
        elif searching:
            matched, likely = doubts.lookalikes(context, usable, None)
            ready.doubts += matched + doubts.likely_doubts(likely, matched)
        ready.doubts += doubts.mixture_doubts(context, usable)
        yield ready
    next(prepared, None)  # lets the workers go, and the refit have their cores


def _save(
    gallery: Gallery, planner: Planner, ready: _Ready, plan: PlannedRow, tally: Tally
) -> list[Reason]:
    """Gives what was left out."""
    listed, database = ready.listed, gallery.database
    problems = [*listed.problems, *ready.problems]
    if plan.action == "question":
        return list(filter(None, [plan.reason]))
    if plan.pet:
        pet_id = plan.pet.id
        writes.edit(database, plan.pet, plan.changes)
        tally.updated += bool(plan.changes)
    elif listed.entry.photos and not (ready.photos or plan.record.ref or plan.record.microchip):
        # Once its photos are put right, nothing would tie the row to this record.
        reason = Reason("no_usable_photo", "not enrolled, for want of a usable photo")
        return [*problems, listed.remark(reason)]
    else:
        planner.claim(pet_id := writes.add_pet(database, plan.changes))
        tally.added += 1
    if added := writes.add_photos(database, pet_id, ready.photos):
        tally.photos += added
        tally.warnings += [listed.remark(doubt, own_id=pet_id) for doubt in ready.doubts]
    return problems
