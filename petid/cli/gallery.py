"""petid gallery"""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from petid.cli.fields import Details, Species, Status, StatusDate, read_details
from petid.cli.messages import announce_registry, confirm_erasure, counted, say, use_model
from petid.cli.meter import meter
from petid.cli.opening import open_registry
from petid.cli.options import Csv, FalseMatchRate, GalleryFile, ModelFolder, Output, Report, Yes
from petid.cli.outputs import Outputs, check_output
from petid.cli.screen import show_table
from petid.errors import GalleryError, InputError
from petid.matching.verdict import FALSE_MATCH_RATE

if TYPE_CHECKING:
    from petid.store.records import ImportSummary, Pet

app = Typer(no_args_is_help=True)

DogName = Annotated[str, Argument(metavar="DOG", help="The dog's name, ID, ref or microchip.")]
Archive = Annotated[Path, Argument(metavar="FILE.zip", help="The archive.")]
NewText = Annotated[str | None, Option(metavar="TEXT", help="The new text.")]
Force = Annotated[bool, Option("--force", help="Go ahead despite doubts over a microchip.")]


@app.callback()
def gallery() -> None:
    """List, change, audit and move the enrolled dogs.

    --csv writes to standard output.

    \b
    Example:
      petid gallery list
    """


def _show_dogs(outputs: Outputs, *dogs: Pet, species: str = "") -> None:
    from petid.reports.objects import pet_object
    from petid.reports.records import gallery_table

    if outputs.json:
        outputs.objects(map(pet_object, dogs))
    else:
        outputs.table(*gallery_table(dogs, species))


def _show_counts(csv: bool, **counts: int) -> None:
    if csv:
        Outputs.choose(csv).table(list(counts), [list(counts.values())])


@app.command("list")
def list_dogs(
    search: Annotated[
        str, Option(metavar="TEXT", help="Only dogs with this text in their ID, fields or details.")
    ] = "",
    species: Species = None,
    status: Status = None,
    gallery: GalleryFile = None,
    csv: Csv = False,
    output: Output = None,
) -> None:
    """List the dogs.

    \b
    Example:
      petid gallery list --search bella
    """
    outputs, species = Outputs.choose(csv, output), species or "dog"
    with open_registry(gallery) as registry:
        dogs = registry.gallery.pets(search, species=species, status=status)
    _show_dogs(outputs, *dogs, species=species)
    where = f"{'found in' if search or status else 'in'} {registry.gallery.name}"
    say(f"{counted(len(dogs), species)} {where}.")


@app.command()
def show(dog: DogName, gallery: GalleryFile = None, csv: Csv = False) -> None:
    """Show a dog's record, photos and history.

    --csv gives a row for each photo, and --json the record alone.

    \b
    Example:
      petid gallery show Bella
    """
    from petid.reports import records

    with open_registry(gallery) as registry, registry.gallery.snapshot():
        found = registry.gallery.find(dog)
        photos, history = registry.gallery.photos(found.id), registry.gallery.history(found.id)
    if (outputs := Outputs.choose(csv)).json:
        _show_dogs(outputs, found)
        return
    if csv:
        outputs.table(*records.record_table(found, photos))
        return
    columns, [record] = records.gallery_table([found])
    show_table(("field", "value"), zip(columns, record, strict=True))
    print()
    show_table(records.PHOTO_COLUMNS, map(records.photo_row, photos))
    print()
    show_table(records.HISTORY_COLUMNS, map(records.history_row, history))


@app.command()
def edit(
    dog: DogName,
    name: NewText = None,
    microchip: NewText = None,
    owner: NewText = None,
    notes: NewText = None,
    ref: NewText = None,
    species: Species = None,
    status: Status = None,
    status_date: StatusDate = None,
    status_place: NewText = None,
    detail: Details = None,
    force: Force = False,
    gallery: GalleryFile = None,
    csv: Csv = False,
) -> None:
    """Change a dog's record.

    Empty text clears a field, and erases its earlier values from the history.

    \b
    Examples:
      petid gallery edit Bella --owner "Ana Silva, 555 0100"
      petid gallery edit Bella --status lost --status-date 2026-01-31 --detail Breed=Beagle
    """
    fields: dict[str, Any] = {
        "name": name,
        "microchip": microchip,
        "owner": owner,
        "notes": notes,
        "ref": ref,
    }
    fields |= {
        "species": species,
        "status": status,
        "status_date": status_date,
        "status_place": status_place,
    }
    if not detail and all(text is None for text in fields.values()):
        raise InputError("nothing to change; give --name, --microchip, --owner or another field")
    with open_registry(gallery) as registry:
        dog_id = registry.gallery.find(dog).id
        edited = registry.gallery.edit(dog_id, details=read_details(detail), force=force, **fields)
    _show_dogs(Outputs.choose(csv), edited)


@app.command()
def move(
    photo: Annotated[int, Argument(metavar="PHOTO_ID", help="`show` lists the photos' IDs.")],
    dog: DogName,
    gallery: GalleryFile = None,
    csv: Csv = False,
) -> None:
    """Move a photo to another dog's record.

    \b
    Example:
      petid gallery move 12 Bella
    """
    with open_registry(gallery) as registry:
        records = registry.gallery
        earlier = records.photo(photo).pet_id
        moved = records.move_photo(photo, records.find(dog).id, pet_id=earlier)
        left, joined = records.pet(earlier), records.pet(moved.pet_id)
    say(f"Moved {moved.source} from {left.label} to {joined.label}.")
    _show_dogs(Outputs.choose(csv), left, joined)


@app.command()
def merge(
    keep: Annotated[str, Argument(metavar="KEEP", help="Name or ID of the record that stays.")],
    other: Annotated[str, Argument(metavar="OTHER", help="Name or ID of the one to fold in.")],
    force: Force = False,
    gallery: GalleryFile = None,
    csv: Csv = False,
) -> None:
    """Make two records of one dog into one.

    \b
    Example:
      petid gallery merge Bella "Stray 17"
    """
    with open_registry(gallery) as registry:
        kept, gone = registry.gallery.find(keep), registry.gallery.find(other)
        merged = registry.gallery.merge(kept.id, gone.id, force=force)
    say(f"Merged {gone.label} into {kept.label}; `petid gallery unmerge {kept.id}` undoes it.")
    _show_dogs(Outputs.choose(csv), merged)


@app.command()
def unmerge(
    dog: DogName, force: Force = False, gallery: GalleryFile = None, csv: Csv = False
) -> None:
    """Undo a dog's latest merge.

    \b
    Example:
      petid gallery unmerge Bella
    """
    with open_registry(gallery) as registry:
        dog_id = registry.gallery.find(dog).id
        restored = registry.gallery.unmerge(dog_id, force=force)
        kept = registry.gallery.dog(dog_id)
    say(f"{restored.label} is a record of its own again.")
    _show_dogs(Outputs.choose(csv), kept, restored)


@app.command()
def remove(
    dog: Annotated[
        str | None, Argument(metavar="DOG", help="The dog's name, ID, ref or microchip.")
    ] = None,
    photo: Annotated[
        int | None,
        Option(min=1, max=2**63 - 1, metavar="ID", help="Only this photo; `show` lists the IDs."),
    ] = None,
    yes: Yes = False,
    gallery: GalleryFile = None,
    csv: Csv = False,
) -> None:
    """Erase a dog, or one photo, for good.

    On a terminal it asks first; a script must give --yes. The letter case of a name counts.

    \b
    Examples:
      petid gallery remove Bella
      petid gallery remove Bella --photo 12
    """
    with open_registry(gallery) as registry:
        store = registry.gallery
        if photo is not None:
            stored = store.photo(photo)
            owner = store.dog(stored.dog_id)
            if dog is not None and store.find(dog, exact=True).id != owner.id:
                raise GalleryError(f"photo {photo} is {owner.label}'s, not {dog}'s; check the ID")
            what = f"photo {photo} ({stored.source}) of {owner.label}"
        elif dog is not None:
            owner = store.find(dog, exact=True)
            what = f"{owner.label} with {counted(owner.photos, 'photo')}"
        else:
            raise InputError("nothing to remove; name a dog, or give --photo ID")
        confirm_erasure(what, yes)
        if photo is None:
            store.remove(owner.id, seen=owner.version)
        else:
            store.remove_photo(photo, pet_id=owner.id, seen=owner.version)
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
    """Find one dog under two records, or a photo or microchip used twice.

    \b
    Example:
      petid gallery audit --report audit.html
    """
    from petid.reports import rows

    outputs = Outputs.choose(csv, output, report=report)
    with open_registry(gallery) as registry, meter() as progress:
        announce_registry(registry, None, cropped=True)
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
    with open_registry(gallery) as registry, meter() as progress:
        dogs = registry.export_to(archive, progress=progress)
    say(f"Exported {counted(dogs, 'dog')} to {archive}.")
    _show_counts(csv, dogs=dogs)


@app.command("import")
def import_archive(
    archive: Archive,
    apply_removals: Annotated[
        bool, Option("--apply-removals", help="Erase here what the archive's gallery has erased.")
    ] = False,
    restore_erased: Annotated[
        bool, Option("--restore-erased", help="Bring back dogs and photos that were erased here.")
    ] = False,
    gallery: GalleryFile = None,
    csv: Csv = False,
) -> None:
    """Bring in the dogs and changes of an exported zip, all or none.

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
    _show_counts(csv, **counts | {"removed": done.removed * len(done.removals)})


def _tell_import(done: ImportSummary) -> None:
    for clash in done.clashes:
        sides = f"kept {clash.ours!r}; the archive has {clash.theirs!r}"
        say(f"Clash over {clash.pet.label}, {clash.field}: {sides}.")
    for what in done.removals:
        fate = "now erased here too" if done.removed else "kept here; --apply-removals erases it"
        say(f"Erased in the archive's gallery: {what}, {fate}.")
    for what in done.erased:
        say(f"Erased here, so left out: {what}; --restore-erased brings it back.")
    updated = f", {done.dogs_updated} of them updated" if done.dogs_updated else ""
    say(
        f"Imported {counted(done.dogs_added, 'dog')} and {counted(done.photos_added, 'photo')}; "
        f"{counted(done.dogs_present, 'dog')} there already{updated}."
    )


@app.command()
def reindex(model: ModelFolder = None, gallery: GalleryFile = None, csv: Csv = False) -> None:
    """Describe every photo anew, as with another model.

    Without --model it takes the nose model that a new gallery would. It is all or nothing.

    \b
    Example:
      petid gallery reindex --model weights/nose
    """
    with open_registry(gallery) as registry, meter() as progress:
        photos = registry.reindex(use_model("nose", model), progress=progress)
    say(f"Reindexed {counted(photos, 'photo')}.")
    _show_counts(csv, photos=photos)
