"""petid enroll"""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from petid.cli.fields import Details, SeenAs, Status, StatusDate, Which, read_details
from petid.cli.lost_and_found import tell_pairs
from petid.cli.messages import SOME_FAILED, announce_registry, counted_pets, say
from petid.cli.meter import meter
from petid.cli.options import Cropped, GalleryFile, ModelFolder
from petid.cli.outputs import Outputs
from petid.errors import GalleryError, InputError
from petid.reports.words import counted

if TYPE_CHECKING:
    from petid.registry.capture import Photos
    from petid.store.records import Record


def enroll(
    name: Annotated[str | None, Argument(metavar="NAME", help="The pet's name.")] = None,
    photos: Annotated[
        list[str] | None, Argument(metavar="PHOTO", help="Photos or videos of it, or folders.")
    ] = None,
    source: Annotated[
        Path | None,
        Option("--from", metavar="FOLDER|TABLE", help="Enrol many: a folder a pet, or a table."),
    ] = None,
    pet_id: Annotated[
        str | None,
        Option("--id", metavar="ID", help="Add to the pet with this ID, ref or microchip."),
    ] = None,
    new: Annotated[
        bool, Option("--new", help="Start a record, even if a pet has this name already.")
    ] = False,
    force: Annotated[
        bool, Option("--force", help="Go ahead despite doubts over the photos, name or chip.")
    ] = False,
    microchip: Annotated[str, Option(metavar="TEXT", help="The microchip's number.")] = "",
    owner: Annotated[str, Option(metavar="TEXT", help="The owner, and how to reach them.")] = "",
    notes: Annotated[str, Option(metavar="TEXT", help="Anything else.")] = "",
    ref: Annotated[
        str, Option(metavar="TEXT", help="Your own ID for it, such as an Animal ID.")
    ] = "",
    species: SeenAs = None,
    which: Which = None,
    status: Status = None,
    status_date: StatusDate = None,
    status_place: Annotated[str, Option(metavar="TEXT", help="Where it was lost or found.")] = "",
    detail: Details = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="With --from: say what would be done, and do nothing.")
    ] = False,
    gallery: GalleryFile = None,
    cropped: Cropped = False,
    model: ModelFolder = None,
) -> None:
    """Add a dog or a cat, or more photos of one, to the gallery.

    \b
    Examples:
      petid enroll Bella bella1.jpg bella2.jpg --microchip 056000000000017
      petid enroll --from dogs/
    """
    from petid.store.records import FIELDS, Record

    fields = [microchip, owner, notes, ref, species, status, status_date, status_place]
    if source and any((name, pet_id, new, force, which, detail, *fields)):
        raise InputError("--from takes names and records from its folder or table; give no others")
    if dry_run and not source:
        raise InputError("--dry-run goes with --from")
    if source and dry_run:
        complete = _preview(source, gallery)
    elif source:
        complete = _enroll_many(source, gallery, cropped, model)
    elif name and not photos and os.path.exists(name):  # noqa: PTH110 (a name may be too long)
        raise InputError(f"{name} is a file or a folder; put the pet's name before it")
    elif name is not None:
        values = dict(zip(FIELDS, (name, *(text or "" for text in fields)), strict=True))
        record = Record(**values, details=read_details(detail))
        options = {"cropped": cropped, "which": which or 0, "force": force}
        complete = _enroll_one(record, photos or [], pet_id, new, gallery, model, options)
    else:
        raise InputError("give a name and photos, as in `petid enroll Bella bella.jpg`, or --from")
    if not complete:
        raise Exit(SOME_FAILED)


def _is_absent(gallery: str | None) -> bool:
    from petid.store.gallery import Gallery, gallery_place

    if isinstance(place := gallery_place(gallery), Path):
        return not place.exists()
    try:
        Gallery(place).close()
    except GalleryError as error:
        if error.reason.code != "no_gallery":
            raise
        return True
    return False


def _enroll_one(
    record: Record,
    paths: list[str],
    pet_id: str | None,
    new: bool,
    gallery: str | None,
    model: str | None,
    options: dict[str, Any],
) -> bool:
    from petid.cli.opening import scratch_registry
    from petid.media.find import find_photos
    from petid.registry.registry import Registry
    from petid.reports.objects import pet_object

    photos: Photos = find_photos(paths, videos=True) if paths else []
    with meter() as progress:
        if _is_absent(gallery) and not pet_id:
            # A rehearsal, so that a failure leaves no file. Deleting the file afterwards could
            # take another process's pets with it.
            with scratch_registry(model) as trial:
                photos = trial.enroll(record, photos, **options, progress=progress).captures
        with Registry(gallery, create=not pet_id, model=model) as registry:
            if paths:
                announce_registry(registry, model, options["cropped"])
            done = registry.enroll(
                record, photos, pet_id=pet_id, new=new, **options, progress=progress
            )
    for capture in done.captures:
        if capture.advice:
            fate = "Kept" if capture.usable else "Left out"
            say(f"{fate} {capture.photo}: {'; '.join(capture.advice)}")
    if (outputs := Outputs.choose(False)).json:
        outputs.objects([pet_object(done.pet)])
    pet, added = done.pet.label, counted(done.added, "photo")
    if done.new:
        kind = ", a cat," * (done.pet.species == "cat")
        say(f"Enrolled {pet}{kind} with {added} in {registry.gallery.name}.")
    elif paths:
        say(f"Added {added} to {pet}, who now has {done.pet.photos}.")
    else:
        say(f"The record of {pet} has what you gave.")
    for candidate in done.likely:
        merge = f"petid gallery merge {candidate.pet.id} {done.pet.id}"
        say(f"This may be {candidate.pet.label}, who is enrolled already; if so, run `{merge}`.")
    tell_pairs(done.pet, done.pairs)
    return all(capture.usable for capture in done.captures)


def _preview(source: Path, gallery: str | None) -> bool:
    from petid.cli.opening import scratch_registry
    from petid.registry.registry import Registry
    from petid.store.records import caption

    with scratch_registry(None) if _is_absent(gallery) else Registry(gallery) as registry:
        preview = registry.preview(source)
    Outputs.choose(False).table(
        ("row", "name", "action", "record", "new photos", "sets", "remark"),
        (
            (
                *(
                    row.row or None,
                    row.record.name,
                    row.action,
                    row.pet.id if row.pet else None,
                    row.photos,
                ),
                *(", ".join(map(caption, row.changes)), row.reason),
            )
            for row in preview.rows
        ),
    )
    if preview.columns:
        say("Columns: " + ", ".join(f"{each} ({use})" for each, use in preview.columns.items()))
    return not any(row.reason for row in preview.rows)


def _enroll_many(source: Path, gallery: str | None, cropped: bool, model: str | None) -> bool:
    from petid.datasets.layouts import read_enrolments
    from petid.models.catalog import open_model
    from petid.registry.registry import Registry

    # Read first: a bad table or model must not leave an empty gallery behind.
    entries = read_enrolments(source).pets
    has_photos = any(entry.photos for entry in entries)
    if _is_absent(gallery) and (has_photos or model):
        open_model("nose", model)
    with Registry(gallery, model=model) as registry, meter() as progress:
        if has_photos:
            announce_registry(registry, model, cropped)
        done = registry.enroll_from(source, cropped=cropped, progress=progress)
        statuses = {entry.fields.get("status") for entry in entries if entry.photos}
        pairs = registry.lost_and_found() if statuses & {"lost", "found"} else []
    for problem in done.problems:
        say(f"Left out {problem}")
    for warning in done.warnings:
        say(f"Check {warning}")
    if (outputs := Outputs.choose(False)).json:
        counts = ("pets_added", "photos_added", "photos_present", "pets_updated")
        outputs.table(counts, [[getattr(done, count) for count in counts]])
    present = f"; {counted(done.photos_present, 'photo')} there already" * bool(done.photos_present)
    updated = f"; updated {counted(done.pets_updated, 'record')}" * bool(done.pets_updated)
    say(
        f"Enrolled {counted_pets(done.dogs_added, done.cats_added)} and "
        f"{counted(done.photos_added, 'photo')} in {registry.gallery.name}{updated}{present}."
    )
    if pairs:
        say(f"`petid gallery lost-and-found` lists {counted(len(pairs), 'open pair')}.")
    return not done.problems
