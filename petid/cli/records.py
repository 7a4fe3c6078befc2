"""petid gallery list, show, edit, move, merge, unmerge and remove"""

from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from petid.cli.fields import Details, Species, Status, StatusDate, read_details
from petid.cli.lost_and_found import tell_pairs
from petid.cli.messages import confirm_erasure, mention_cats, say
from petid.cli.meter import meter
from petid.cli.opening import open_registry
from petid.cli.options import Csv, GalleryFile, Output, Yes
from petid.cli.outputs import Outputs, show_counts
from petid.cli.screen import show_table
from petid.errors import GalleryError, InputError, ModelError
from petid.reports.words import counted

if TYPE_CHECKING:
    from petid.store.records import Pet

PetName = Annotated[str, Argument(metavar="PET", help="The pet's name, ID, ref or microchip.")]
NewText = Annotated[str | None, Option(metavar="TEXT", help="The new text.")]
Force = Annotated[bool, Option("--force", help="Go ahead despite doubts over a microchip.")]


def _show_pets(outputs: Outputs, *pets: Pet, species: str = "") -> None:
    from petid.reports.objects import pet_object
    from petid.reports.records import gallery_table

    if outputs.json:
        outputs.objects(map(pet_object, pets))
    else:
        outputs.table(*gallery_table(pets, species))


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
        noun, where = f"{status or ''} {kind}".strip(), registry.gallery.name
        say(f"{counted(len(pets), noun)} in {where}{' with that text' * bool(search)}.")
        if not species:
            mention_cats(registry.gallery.count(search, species="cat", status=status))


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
                tell_pairs(edited, pairs)
    _show_pets(Outputs.choose(csv), edited)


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
    show_counts(csv, **counts, photos_removed=1 if photo else owner.photos)
