"""Enrol a table or a folder of pets, or say what that would do."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import batched, chain, groupby, islice
from pathlib import Path

from petid.datasets.layouts import read_enrolments
from petid.parallel import map_chunks
from petid.progress import Progress
from petid.reasons import Reason
from petid.registry import doubts
from petid.registry.capture import Capture
from petid.registry.choosing import Hint
from petid.registry.clips import as_photos
from petid.registry.context import GalleryContext
from petid.registry.enrolling import add_pet
from petid.registry.outcomes import BulkEnrolled, PlannedRow, Preview
from petid.registry.planning import Listed, Planner, photo_problem
from petid.registry.settling import settled
from petid.store import writes
from petid.store.gallery import Gallery
from petid.store.records import DEFAULTS, NewPhoto, Values

_PETS_A_COMMIT = 100
_RECORDS_A_COMMIT = 1000  # where there are no photos


@dataclass
class _Ready:
    """An entry whose photos have been read."""

    listed: Listed
    photos: list[NewPhoto] = field(default_factory=list)
    captures: list[Capture] = field(default_factory=list)  # of those photos, without pixels
    problems: list[Reason] = field(default_factory=list)
    doubts: list[Reason] = field(default_factory=list)


@dataclass
class Tally:
    """Outlives an attempt that a change of model has cut short."""

    added: Counter[str] = field(default_factory=Counter)  # by species
    updated: Counter[str] = field(default_factory=Counter)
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
            work.append((listed, plan, paths))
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
            step.added.update(values.get("species", DEFAULTS["species"]) for values in bare)
        for name, count in vars(step).items():
            setattr(tally, name, getattr(tally, name) + count)
        if not context:
            progress("Enrolling", done * size + len(batch), len(entries))
    if context:
        with context.adding(refit=tally.photos > before / 20 or None):
            pass
    outcome = tally.added["dog"], tally.photos, present, tuple(problems), tally.updated["dog"]
    warnings = (*found.notices, *tally.warnings)
    return BulkEnrolled(*outcome, warnings, tally.added["cat"], tally.updated["cat"])


def _hint(plan: PlannedRow) -> Hint:
    return Hint(species=plan.changes.get("species") or (plan.pet.species if plan.pet else ""))


def _read(
    context: GalleryContext,
    work: Sequence[tuple[Listed, PlannedRow | None, list[Path]]],
    cropped: bool,
    searching: bool,
    progress: Progress,
) -> Iterator[_Ready]:
    def prepare(chunk: Sequence[tuple[Hint, Path]]) -> list[list[tuple[Capture, NewPhoto | None]]]:
        captures = [
            capture
            for hint, some in groupby(chunk, lambda pair: pair[0])
            for capture in context.extractor.capture([(0, p) for _, p in some], cropped, hint=hint)
        ]
        return [
            [(each, each.to_store() if each.usable else None) for each in as_photos([file])]
            for file in captures
        ]

    every = [(_hint(plan), path) for _, plan, paths in work if plan for path in paths]
    prepared = map_chunks(prepare, every, "Enrolling", progress)
    for listed, plan, paths in work:
        ready, usable, pet = _Ready(listed), [], plan.pet if plan else None
        own = list(chain(*islice(prepared, len(paths))))
        captures = settled(context, [capture for capture, _ in own], pet, guess=True)
        for capture, (_, photo) in zip(captures, own, strict=True):
            if capture.usable:
                ready.photos.append(photo or capture.to_store())
                ready.captures.append(replace(capture, picture=None, crop=None, print=None))
                ready.doubts += [
                    Reason(each.code, "{photo}: {what}", photo=capture.photo, what=each)
                    for each in capture.in_view.remarks
                ]
                usable.append(capture)
            else:
                ready.problems.append(photo_problem(capture.photo, capture.advice[0]))
        if searching and pet:
            ready.doubts += doubts.record_doubts(context, usable, pet)
        elif pet:
            ready.doubts += doubts.species_doubts(context, usable, pet)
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
        tally.updated[plan.changes.get("species", plan.pet.species)] += bool(plan.changes)
    elif listed.entry.photos and not (ready.photos or plan.record.ref or plan.record.microchip):
        # Once its photos are put right, nothing would tie the row to this record.
        reason = Reason("no_usable_photo", "not enrolled, for want of a usable photo")
        return [*problems, listed.remark(reason)]
    else:
        planner.claim(pet_id := add_pet(gallery, plan.changes, ready.captures))
        tally.added[gallery.pet(pet_id).species] += 1
    if added := writes.add_photos(database, pet_id, ready.photos):
        tally.photos += added
        tally.warnings += [listed.remark(doubt, own_id=pet_id) for doubt in ready.doubts]
    return problems
