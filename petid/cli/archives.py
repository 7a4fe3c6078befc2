"""petid gallery export and import"""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from petid.cli.messages import announce_registry, counted_pets, say
from petid.cli.meter import meter
from petid.cli.opening import open_registry
from petid.cli.options import Csv, GalleryFile
from petid.cli.outputs import check_output, show_counts
from petid.reports.words import counted

if TYPE_CHECKING:
    from petid.store.records import ImportSummary

Archive = Annotated[Path, Argument(metavar="FILE.zip", help="The archive.")]


def export(archive: Archive, gallery: GalleryFile = None, csv: Csv = False) -> None:
    """Write the gallery as a zip of photos and CSV tables.

    \b
    Example:
      petid gallery export backup.zip
    """
    check_output(archive)
    with open_registry(gallery) as registry, meter() as progress:
        dogs = registry.export_to(archive, progress=progress)
        cats = registry.gallery.count(species="cat")
    say(f"Exported {counted_pets(dogs, cats)} to {archive}.")
    show_counts(csv, dogs=dogs, cats=cats)


def import_archive(
    archive: Archive,
    apply_removals: Annotated[
        bool, Option("--apply-removals", help="Erase here what the archive's gallery has erased.")
    ] = False,
    restore_erased: Annotated[
        bool, Option("--restore-erased", help="Bring back pets and photos that were erased here.")
    ] = False,
    gallery: GalleryFile = None,
    csv: Csv = False,
) -> None:
    """Bring in the pets and changes of an exported zip, all or none.

    Where both sides have changed a field, this gallery's stays, and the clash is listed.

    \b
    Example:
      petid gallery import backup.zip --gallery new.db
    """
    from petid.store.archive_reader import ArchiveReader

    # Opened first, so that a bad archive leaves no empty gallery behind.
    with (
        closing(ArchiveReader(archive)),
        open_registry(gallery, True) as registry,
        meter() as progress,
    ):
        announce_registry(registry, None, cropped=True)
        done = registry.import_from(
            archive, apply_removals=apply_removals, restore_erased=restore_erased, progress=progress
        )
    _tell_import(done)
    counts = {key: len(n) if isinstance(n, tuple) else n for key, n in vars(done).items()}
    show_counts(csv, **counts | {"removed": done.removed * len(done.removals)})


def _tell_import(done: ImportSummary) -> None:
    for clash in done.clashes:
        sides = f"kept {clash.ours!r}; the archive has {clash.theirs!r}"
        say(f"Clash over {clash.pet.label}, {clash.field}: {sides}.")
    for what in done.removals:
        fate = "now erased here too" if done.removed else "kept here; --apply-removals erases it"
        say(f"Erased in the archive's gallery: {what}, {fate}.")
    for what in done.erased:
        say(f"Erased here, so left out: {what}; --restore-erased brings it back.")
    updated = f", {done.pets_updated} of them updated" if done.pets_updated else ""
    say(
        f"Imported {counted_pets(done.dogs_added, done.cats_added)} and "
        f"{counted(done.photos_added, 'photo')}; "
        f"{counted_pets(done.dogs_present, done.cats_present)} there already{updated}."
    )
