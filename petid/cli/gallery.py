"""petid gallery"""

from collections import Counter
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from petid.cli import lost_and_found
from petid.cli.fields import Details, Species, Status, StatusDate, read_details
from petid.cli.messages import (
    announce_registry,
    confirm_erasure,
    counted,
    counted_pets,
    say,
    use_model,
)
from petid.cli.meter import meter
from petid.cli.opening import open_registry
from petid.cli.options import Csv, FalseMatchRate, GalleryFile, ModelFolder, Output, Report, Yes
from petid.cli.outputs import Outputs, check_output
from petid.cli.screen import show_table
from petid.errors import GalleryError, InputError, ModelError
from petid.matching.verdict import FALSE_MATCH_RATE

if TYPE_CHECKING:
    from petid.registry.registry import Registry
    from petid.store.records import ImportSummary, Pet

app = Typer(no_args_is_help=True)

PetName = Annotated[str, Argument(metavar="PET", help="The pet's name, ID, ref or microchip.")]
Archive = Annotated[Path, Argument(metavar="FILE.zip", help="The archive.")]
NewText = Annotated[str | None, Option(metavar="TEXT", help="The new text.")]
Force = Annotated[bool, Option("--force", help="Go ahead despite doubts over a microchip.")]


@app.callback()
def gallery() -> None:
    """List, change, audit and move the enrolled pets.

    --csv writes to standard output.

    \b
    Example:
      petid gallery list
    """


def _show_pets(outputs: Outputs, *pets: Pet, species: str = "") -> None:
    from petid.reports.objects import pet_object
    from petid.reports.records import gallery_table

    if outputs.json:
        outputs.objects(map(pet_object, pets))
    else:
        outputs.table(*gallery_table(pets, species))


def _mention_cats(registry: Registry, species: str | None) -> None:
    if not species and (cats := registry.gallery.count(species="cat")):
        say(f"For the {counted(cats, 'cat')}, add --species cat.")


def _show_counts(csv: bool, **counts: int) -> None:
    """JSON counts the cats and the dogs together, as pets."""
    if (outputs := Outputs.choose(csv)).json:
        together: Counter[str] = Counter()
        for name, count in counts.items():
            together[name.replace("cats", "dogs")] += count
        counts = together
    if csv:
        outputs.table(list(counts), [list(counts.values())])


@app.command("list")
def list_pets(
    search: Annotated[
        str, Option(metavar="TEXT", help="Only pets with this text in their ID, fields or details.")
    ] = "",
    species: Species = None,
    status: Status = None,
    gallery: GalleryFile = None,
    csv: Csv = False,
    output: Output = None,
) -> None:
    """List the dogs or, with --species cat, the cats.

    \b
    Example:
      petid gallery list --search bella
    """
    outputs, kind = Outputs.choose(csv, output), species or "dog"
    with open_registry(gallery) as registry:
        pets = registry.gallery.pets(search, species=kind, status=status)
        _show_pets(outputs, *pets, species=kind)
        where = f"{'found in' if search or status else 'in'} {registry.gallery.name}"
        say(f"{counted(len(pets), kind)} {where}.")
        _mention_cats(registry, species)


@app.command()
def show(pet: PetName, gallery: GalleryFile = None, csv: Csv = False) -> None:
    """Show a pet's record, photos and history.

    --csv gives a row for each photo, and --json the record alone.

    \b
    Example:
      petid gallery show Bella
    """
    from petid.reports import records

    with open_registry(gallery) as registry, registry.gallery.snapshot():
        found = registry.gallery.find(pet)
        photos, history = registry.gallery.photos(found.id), registry.gallery.history(found.id)
    if (outputs := Outputs.choose(csv)).json:
        _show_pets(outputs, found)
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
    pet: PetName,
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
    """Change a pet's record.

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
        pet_id = registry.gallery.find(pet).id
        edited = registry.gallery.edit(pet_id, details=read_details(detail), force=force, **fields)
        if status in ("lost", "found") and edited.photos:
            with suppress(ModelError), meter() as progress:  # the record is saved all the same
                pairs = registry.lost_and_found(pet_id, progress=progress)
                lost_and_found.tell_pairs(pairs, pet_id)
    _show_pets(Outputs.choose(csv), edited)


@app.command()
def move(
    photo: Annotated[int, Argument(metavar="PHOTO_ID", help="`show` lists the photos' IDs.")],
    pet: PetName,
    gallery: GalleryFile = None,
    csv: Csv = False,
) -> None:
    """Move a photo to another pet's record.

    \b
    Example:
      petid gallery move 12 Bella
    """
    with open_registry(gallery) as registry:
        records = registry.gallery
        earlier = records.photo(photo).pet_id
        moved = records.move_photo(photo, records.find(pet).id, pet_id=earlier)
        left, joined = records.pet(earlier), records.pet(moved.pet_id)
    say(f"Moved {moved.source} from {left.label} to {joined.label}.")
    _show_pets(Outputs.choose(csv), left, joined)


@app.command()
def merge(
    keep: Annotated[str, Argument(metavar="KEEP", help="Name or ID of the record that stays.")],
    other: Annotated[str, Argument(metavar="OTHER", help="Name or ID of the one to fold in.")],
    force: Force = False,
    gallery: GalleryFile = None,
    csv: Csv = False,
) -> None:
    """Make two records of one pet into one.

    \b
    Example:
      petid gallery merge Bella "Stray 17"
    """
    with open_registry(gallery) as registry:
        kept, gone = registry.gallery.find(keep), registry.gallery.find(other)
        merged = registry.gallery.merge(kept.id, gone.id, force=force)
    say(f"Merged {gone.label} into {kept.label}; `petid gallery unmerge {kept.id}` undoes it.")
    _show_pets(Outputs.choose(csv), merged)


@app.command()
def unmerge(
    pet: PetName, force: Force = False, gallery: GalleryFile = None, csv: Csv = False
) -> None:
    """Undo a pet's latest merge.

    \b
    Example:
      petid gallery unmerge Bella
    """
    with open_registry(gallery) as registry:
        pet_id = registry.gallery.find(pet).id
        restored = registry.gallery.unmerge(pet_id, force=force)
        kept = registry.gallery.pet(pet_id)
    say(f"{restored.label} is a record of its own again.")
    _show_pets(Outputs.choose(csv), kept, restored)


@app.command()
def remove(
    pet: Annotated[
        str | None, Argument(metavar="PET", help="The pet's name, ID, ref or microchip.")
    ] = None,
    photo: Annotated[
        int | None,
        Option(min=1, max=2**63 - 1, metavar="ID", help="Only this photo; `show` lists the IDs."),
    ] = None,
    yes: Yes = False,
    gallery: GalleryFile = None,
    csv: Csv = False,
) -> None:
    """Erase a pet, or one photo, for good.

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
            owner = store.pet(stored.pet_id)
            if pet is not None and store.find(pet, exact=True).id != owner.id:
                raise GalleryError(f"photo {photo} is {owner.label}'s, not {pet}'s; check the ID")
            what = f"photo {photo} ({stored.source}) of {owner.label}"
        elif pet is not None:
            owner = store.find(pet, exact=True)
            what = f"{owner.label} with {counted(owner.photos, 'photo')}"
        else:
            raise InputError("nothing to remove; name a pet, or give --photo ID")
        confirm_erasure(what, yes)
        if photo is None:
            store.remove(owner.id, seen=owner.version)
        else:
            store.remove_photo(photo, pet_id=owner.id, seen=owner.version)
    say(f"Removed {what}.")
    counts = {f"{owner.species}s_removed": int(photo is None)}
    _show_counts(csv, **counts, photos_removed=1 if photo else owner.photos)


@app.command()
def audit(
    species: Species = None,
    gallery: GalleryFile = None,
    csv: Csv = False,
    output: Output = None,
    report: Report = None,
    false_match_rate: FalseMatchRate = FALSE_MATCH_RATE,
) -> None:
    """Find one pet under two records, or a photo or microchip used twice.

    It is of the dogs, unless --species says cat.

    \b
    Example:
      petid gallery audit --report audit.html
    """
    from petid.reports import rows

    outputs, kind = Outputs.choose(csv, output, report=report), species or "dog"
    with open_registry(gallery) as registry, meter() as progress:
        announce_registry(registry, None, cropped=True)
        findings = registry.audit(
            species=kind, false_match_rate=false_match_rate, progress=progress
        )
        columns = rows.AUDIT_COLUMNS if outputs.csv else rows.AUDIT_SUMMARY_COLUMNS
        shaped = map(rows.audit_row if outputs.csv else rows.audit_summary_row, findings)
        outputs.table(rows.of_species(columns, kind), shaped)
        pets = counted(registry.gallery.count(species=kind), kind)
        say(f"{counted(len(findings), 'finding')} in {pets}.")
        _mention_cats(registry, species)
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
        cats = registry.gallery.count(species="cat")
    say(f"Exported {counted_pets(dogs, cats)} to {archive}.")
    _show_counts(csv, dogs=dogs, cats=cats)


@app.command("import")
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
    updated = f", {done.pets_updated} of them updated" if done.pets_updated else ""
    say(
        f"Imported {counted_pets(done.dogs_added, done.cats_added)} and "
        f"{counted(done.photos_added, 'photo')}; "
        f"{counted_pets(done.dogs_present, done.cats_present)} there already{updated}."
    )


@app.command()
def reindex(
    model: ModelFolder = None,
    looks: Annotated[
        str | None, Option(metavar="M", help="A looks model's folder, or 'bundled'.")
    ] = None,
    gallery: GalleryFile = None,
    csv: Csv = False,
) -> None:
    """Describe every photo anew, as with another model.

    Without --model and --looks it takes the models that a new gallery would. It is all or nothing.

    \b
    Example:
      petid gallery reindex --model weights/nose
    """
    with open_registry(gallery) as registry, meter() as progress:
        photos = registry.reindex(use_model("nose", model), looks=looks, progress=progress)
    say(f"Reindexed {counted(photos, 'photo')}.")
    _show_counts(csv, photos=photos)


for command in (lost_and_found.lost_and_found, lost_and_found.dismiss, lost_and_found.reunite):
    app.command()(command)
