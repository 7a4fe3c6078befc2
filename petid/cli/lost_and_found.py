"""petid gallery lost-and-found, dismiss and reunite"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from petid.cli.messages import say
from petid.cli.meter import meter
from petid.cli.opening import open_registry
from petid.cli.options import Csv, GalleryFile, Output
from petid.cli.outputs import Outputs
from petid.reports.words import counted

if TYPE_CHECKING:
    from petid.registry.results import OpenPair
    from petid.store.records import Pet

Lost = Annotated[str, Argument(metavar="LOST", help="The lost pet's name, ID, ref or microchip.")]
Found = Annotated[str, Argument(metavar="FOUND", help="The found pet's.")]


def tell_pairs(pet: Pet, pairs: Sequence[OpenPair]) -> None:
    from petid.reports.lost_and_found import no_resemblance, resemblance

    for pair in pairs:
        say(resemblance(pair, pet.id))
    if not pairs and (none := no_resemblance(pet)):
        say(none)


def lost_and_found(
    pet: Annotated[str | None, Argument(metavar="PET", help="Only this pet's pairs.")] = None,
    dismissed: Annotated[bool, Option("--dismissed", help="Dismissed pairs too.")] = False,
    gallery: GalleryFile = None,
    csv: Csv = False,
    output: Output = None,
) -> None:
    """List the lost pets and found pets that resemble each other.

    \b
    Example:
      petid gallery lost-and-found
    """
    from petid.reports import lost_and_found as table

    outputs = Outputs.choose(csv, output)
    with open_registry(gallery) as registry, meter() as progress:
        pairs = registry.lost_and_found(pet, dismissed=dismissed, progress=progress)
        lost, found = (registry.gallery.count(species=None, status=s) for s in ("lost", "found"))
    if outputs.csv:
        outputs.table(table.PAIR_COLUMNS, map(table.pair_row, pairs))
    else:
        outputs.table(table.PAIR_SUMMARY_COLUMNS, map(table.pair_summary_row, pairs))
    say(f"{counted(len(pairs), 'pair')} among {counted(lost, 'lost pet')} and {found} found.")


def dismiss(
    lost: Lost,
    found: Found,
    undo: Annotated[bool, Option("--undo", help="List the pair again.")] = False,
    gallery: GalleryFile = None,
) -> None:
    """Say that a lost pet and a found one are two pets.

    \b
    Example:
      petid gallery dismiss Bella "Stray 17"
    """
    with open_registry(gallery) as registry:
        registry.dismiss_pair(lost, found, undo=undo)
    say("The pair is open again." if undo else "Dismissed; --undo lists the pair again.")


def reunite(lost: Lost, found: Found, gallery: GalleryFile = None) -> None:
    """Say that a found pet is a lost one: both are then reunited.

    \b
    Example:
      petid gallery reunite Bella "Stray 17"
    """
    with open_registry(gallery) as registry:
        registry.reunite(lost, found)
        ids = " ".join(registry.gallery.find(each).id for each in (lost, found))
    say(f"Both are reunited; `petid gallery merge {ids}` makes the two records one.")
