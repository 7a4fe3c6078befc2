"""petid gallery"""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from petid.cli.messages import announce_model, can_ask, confirm, counted, say, use_model
from petid.cli.meter import meter
from petid.cli.options import Csv, FalseMatchRate, GalleryFile, ModelFolder, Output, Report
from petid.cli.outputs import Outputs, check_output
from petid.cli.screen import show_table
from petid.errors import GalleryError, InputError
from petid.matching.verdict import FALSE_MATCH_RATE

if TYPE_CHECKING:
    from petid.registry.registry import Registry
    from petid.store.records import Dog

app = Typer(no_args_is_help=True)

DogName = Annotated[str, Argument(metavar="DOG", help="The dog's name or ID.")]
Archive = Annotated[Path, Argument(metavar="FILE.zip", help="The archive.")]
NewText = Annotated[str | None, Option(metavar="TEXT", help="The new text.")]


@app.callback()
def gallery() -> None:
    """List, change, audit and move the enrolled dogs.

    --csv writes to standard output.

    \b
    Example:
      petid gallery list
    """


def _open(gallery: Path | None, create: bool = False) -> Registry:
    from petid.registry.registry import Registry

    return Registry(gallery, create=create)


def _label(dog: Dog) -> str:
    return f"{dog.name} ({dog.id})"


def _show_dogs(outputs: Outputs, *dogs: Dog) -> None:
    from petid.reports.rows import GALLERY_COLUMNS, gallery_row

    outputs.table(GALLERY_COLUMNS, map(gallery_row, dogs))


def _show_counts(csv: bool, **counts: int) -> None:
    if csv:
        Outputs.choose(csv).table(list(counts), [list(counts.values())])


@app.command("list")
def list_dogs(
    search: Annotated[
        str, Option(metavar="TEXT", help="Only dogs with this text in their ID or any field.")
    ] = "",
    gallery: GalleryFile = None,
    csv: Csv = False,
    output: Output = None,
) -> None:
    """List the dogs.

    \b
    Example:
      petid gallery list --search bella
    """
    outputs = Outputs.choose(csv, output)
    with _open(gallery) as registry:
        dogs = registry.gallery.dogs(search)
    _show_dogs(outputs, *dogs)
    say(f"{counted(len(dogs), 'dog')} {'found in' if search else 'in'} {registry.gallery.path}.")


@app.command()
def show(dog: DogName, gallery: GalleryFile = None, csv: Csv = False) -> None:
    """Show a dog's record, photos and history.

    --csv gives a row for each photo.

    \b
    Example:
      petid gallery show Bella
    """
    from petid.reports import rows

    with _open(gallery) as registry, registry.gallery.snapshot():
        found = registry.gallery.find(dog)
        photos = [rows.photo_row(photo) for photo in registry.gallery.photos(found.id)]
        history = registry.gallery.history(found.id)
    record = rows.gallery_row(found)
    if csv:
        Outputs.choose(csv).table(
            (*rows.GALLERY_COLUMNS, *rows.PHOTO_COLUMNS),
            [(*record, *photo) for photo in photos or [(None,) * len(rows.PHOTO_COLUMNS)]],
        )
        return
    show_table(("field", "value"), zip(rows.GALLERY_COLUMNS, record, strict=True))
    print()
    show_table(rows.PHOTO_COLUMNS, photos)
    print()
    show_table(rows.HISTORY_COLUMNS, map(rows.history_row, history))


@app.command()
def edit(
    dog: DogName,
    name: NewText = None,
    microchip: NewText = None,
    owner: NewText = None,
    notes: NewText = None,
    gallery: GalleryFile = None,
    csv: Csv = False,
) -> None:
    """Change a dog's record.

    Empty text clears a field.

    \b
    Example:
      petid gallery edit Bella --owner "Ana Silva, 555 0100"
    """
    if all(text is None for text in (name, microchip, owner, notes)):
        raise InputError("nothing to change; give --name, --microchip, --owner or --notes")
    with _open(gallery) as registry:
        dog_id = registry.gallery.find(dog).id
        edited = registry.gallery.edit(
            dog_id, name=name, microchip=microchip, owner=owner, notes=notes
        )
    _show_dogs(Outputs.choose(csv), edited)


@app.command()
def merge(
    keep: Annotated[str, Argument(metavar="KEEP", help="Name or ID of the record that stays.")],
    other: Annotated[str, Argument(metavar="OTHER", help="Name or ID of the one to fold in.")],
    gallery: GalleryFile = None,
    csv: Csv = False,
) -> None:
    """Make two records of one dog into one.

    \b
    Example:
      petid gallery merge Bella "Stray 17"
    """
    with _open(gallery) as registry:
        kept, gone = registry.gallery.find(keep), registry.gallery.find(other)
        merged = registry.gallery.merge(kept.id, gone.id)
    say(f"Merged {_label(gone)} into {_label(kept)}; `petid gallery unmerge {kept.id}` undoes it.")
    _show_dogs(Outputs.choose(csv), merged)


@app.command()
def unmerge(dog: DogName, gallery: GalleryFile = None, csv: Csv = False) -> None:
    """Undo a dog's latest merge.

    \b
    Example:
      petid gallery unmerge Bella
    """
    with _open(gallery) as registry:
        dog_id = registry.gallery.find(dog).id
        restored = registry.gallery.unmerge(dog_id)
        kept = registry.gallery.dog(dog_id)
    say(f"{_label(restored)} is a record of its own again.")
    _show_dogs(Outputs.choose(csv), kept, restored)


@app.command()
def remove(
    dog: Annotated[str | None, Argument(metavar="DOG", help="The dog's name or ID.")] = None,
    photo: Annotated[
        int | None,
        Option(min=1, max=2**63 - 1, metavar="ID", help="Only this photo; `show` lists the IDs."),
    ] = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask first.")] = False,
    gallery: GalleryFile = None,
    csv: Csv = False,
) -> None:
    """Erase a dog, or one photo, for good.

    On a terminal it asks first.

    \b
    Examples:
      petid gallery remove Bella
      petid gallery remove Bella --photo 12
    """
    with _open(gallery) as registry:
        store = registry.gallery
        if photo is not None:
            stored = store.photo(photo)
            owner = store.dog(stored.dog_id)
            if dog is not None and store.find(dog).id != owner.id:
                raise GalleryError(f"photo {photo} is {_label(owner)}'s, not {dog}'s; check the ID")
            what = f"photo {photo} ({stored.source}) of {_label(owner)}"
        elif dog is not None:
            owner = store.find(dog)
            what = f"{_label(owner)} with {counted(owner.photos, 'photo')}"
        else:
            raise InputError("nothing to remove; name a dog, or give --photo ID")
        if not yes and can_ask() and not confirm(f"Erase {what} for good?"):
            raise InputError("nothing was removed")
        if photo is None:
            store.remove(owner.id)
        else:
            store.remove_photo(photo)
    say(f"Removed {what}.")
    _show_counts(csv, dogs_removed=int(photo is None), photos_removed=1 if photo else owner.photos)


@app.command()
def audit(
    gallery: GalleryFile = None,
    csv: Csv = False,
    output: Output = None,
    report: Report = None,
    false_match_rate: FalseMatchRate = FALSE_MATCH_RATE,
) -> None:
    """Find one dog under two records, or a photo used twice.

    \b
    Example:
      petid gallery audit --report audit.html
    """
    from petid.reports import rows

    outputs = Outputs.choose(csv, output, report=report)
    with _open(gallery) as registry, meter() as progress:
        announce_model(registry.model)
        findings = registry.audit(false_match_rate=false_match_rate, progress=progress)
        if outputs.csv:
            outputs.table(rows.AUDIT_COLUMNS, map(rows.audit_row, findings))
        else:
            outputs.table(rows.AUDIT_SUMMARY_COLUMNS, map(rows.audit_summary_row, findings))
        say(f"{counted(len(findings), 'finding')} in {counted(registry.gallery.count(), 'dog')}.")
        if report:
            from petid.reports.pages import findings_page

            outputs.page(findings_page(registry, findings, false_match_rate))


@app.command()
def export(archive: Archive, gallery: GalleryFile = None, csv: Csv = False) -> None:
    """Write the gallery as a zip of photos and CSV tables.

    \b
    Example:
      petid gallery export backup.zip
    """
    check_output(archive)
    with _open(gallery) as registry, meter() as progress:
        dogs = registry.export_to(archive, progress=progress)
    say(f"Exported {counted(dogs, 'dog')} to {archive}.")
    _show_counts(csv, dogs=dogs)


@app.command("import")
def import_archive(archive: Archive, gallery: GalleryFile = None, csv: Csv = False) -> None:
    """Add the dogs of an exported zip, all or none.

    \b
    Example:
      petid gallery import backup.zip --gallery new.db
    """
    from petid.store.archive_reader import ArchiveReader

    # Opened first, so that a bad archive leaves no empty gallery behind.
    with closing(ArchiveReader(archive)), _open(gallery, True) as registry, meter() as progress:
        announce_model(registry.model)
        done = registry.import_from(archive, progress=progress)
    say(
        f"Imported {counted(done.dogs_added, 'dog')} and {counted(done.photos_added, 'photo')}; "
        f"{counted(done.dogs_present, 'dog')} there already."
    )
    _show_counts(csv, **vars(done))


@app.command()
def reindex(model: ModelFolder = None, gallery: GalleryFile = None, csv: Csv = False) -> None:
    """Describe every photo anew, as with another model.

    Without --model it takes the nose model that a new gallery would. It is all or nothing.

    \b
    Example:
      petid gallery reindex --model weights/nose
    """
    with _open(gallery) as registry, meter() as progress:
        photos = registry.reindex(use_model("nose", model), progress=progress)
    say(f"Reindexed {counted(photos, 'photo')}.")
    _show_counts(csv, photos=photos)
