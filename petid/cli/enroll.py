"""petid enroll"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from petid.cli.messages import SOME_FAILED, announce_registry, counted, say
from petid.cli.meter import meter
from petid.cli.options import Cropped, GalleryFile, ModelFolder
from petid.errors import InputError

if TYPE_CHECKING:
    from petid.registry.capture import Photos
    from petid.store.records import Record


def enroll(
    name: Annotated[str | None, Argument(metavar="NAME", help="The dog's name.")] = None,
    photos: Annotated[
        list[str] | None, Argument(metavar="PHOTO", help="Photos of it, or folders of them.")
    ] = None,
    source: Annotated[
        Path | None,
        Option("--from", metavar="FOLDER|TABLE", help="Enrol many: a folder a dog, or a table."),
    ] = None,
    dog_id: Annotated[
        str | None, Option("--id", metavar="ID", help="Add the photos to the dog with this ID.")
    ] = None,
    new: Annotated[
        bool, Option("--new", help="Start a record, even if a dog has this name already.")
    ] = False,
    force: Annotated[
        bool, Option("--force", help="Go ahead though the photos seem to show another dog.")
    ] = False,
    microchip: Annotated[str, Option(metavar="TEXT", help="The microchip's number.")] = "",
    owner: Annotated[str, Option(metavar="TEXT", help="The owner, and how to reach them.")] = "",
    notes: Annotated[str, Option(metavar="TEXT", help="Anything else.")] = "",
    gallery: GalleryFile = None,
    cropped: Cropped = False,
    model: ModelFolder = None,
) -> None:
    """Add a dog, or more photos of one, to the gallery.

    \b
    Examples:
      petid enroll Bella bella1.jpg bella2.jpg --microchip 056000000000017
      petid enroll --from dogs/
    """
    from petid.store.records import Record

    if source and any((name, dog_id, new, force, microchip, owner, notes)):
        raise InputError("--from takes names and records from its folder or table; give no others")
    if source:
        complete = _enroll_many(source, gallery, cropped, model)
    elif name is not None and photos:
        record = Record(name, microchip, owner, notes)
        complete = _enroll_one(record, photos, dog_id, new, force, gallery, cropped, model)
    else:
        raise InputError("give a name and photos, as in `petid enroll Bella bella.jpg`, or --from")
    if not complete:
        raise Exit(SOME_FAILED)


def _is_absent(gallery: Path | None) -> bool:
    from petid.store.gallery import default_gallery_path

    return not (gallery or default_gallery_path()).expanduser().exists()


def _enroll_one(
    record: Record,
    paths: list[str],
    dog_id: str | None,
    new: bool,
    force: bool,
    gallery: Path | None,
    cropped: bool,
    model: str | None,
) -> bool:
    from petid.cli.scratch import scratch_registry
    from petid.media.find import find_photos
    from petid.registry.registry import Registry

    photos: Photos = find_photos(paths)
    with meter() as progress:
        if _is_absent(gallery) and not dog_id:
            # A rehearsal, so that a failure leaves no file. Deleting the file afterwards could
            # take another process's dogs with it.
            with scratch_registry(model) as trial:
                photos = trial.enroll(
                    record, photos, cropped=cropped, force=force, progress=progress
                ).captures
        with Registry(gallery, create=not dog_id, model=model) as registry:
            announce_registry(registry, model, cropped)
            done = registry.enroll(
                record,
                photos,
                cropped=cropped,
                dog_id=dog_id,
                new=new,
                force=force,
                progress=progress,
            )
    for capture in done.captures:
        if capture.advice:
            fate = "Kept" if capture.usable else "Left out"
            say(f"{fate} {capture.photo}: {'; '.join(capture.advice)}")
    dog, added = f"{done.dog.name} ({done.dog.id})", counted(done.added, "photo")
    if done.new:
        say(f"Enrolled {dog} with {added} in {registry.gallery.path}.")
    else:
        say(f"Added {added} to {dog}, who now has {done.dog.photos}.")
    return all(capture.usable for capture in done.captures)


def _enroll_many(source: Path, gallery: Path | None, cropped: bool, model: str | None) -> bool:
    from petid.datasets.layouts import read_enrolments
    from petid.models.catalog import open_model
    from petid.registry.registry import Registry

    if _is_absent(gallery):  # a bad table or model must not leave an empty gallery behind
        read_enrolments(source)
        open_model("nose", model)
    with Registry(gallery, model=model) as registry, meter() as progress:
        announce_registry(registry, model, cropped)
        done = registry.enroll_from(source, cropped=cropped, progress=progress)
    for problem in done.problems:
        say(f"Left out {problem}")
    present = f"; {counted(done.photos_present, 'photo')} there already"
    say(
        f"Enrolled {counted(done.dogs_added, 'dog')} and {counted(done.photos_added, 'photo')} "
        f"in {registry.gallery.path}{present if done.photos_present else ''}."
    )
    return not done.problems
