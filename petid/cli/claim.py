"""petid claim, and petid claims"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from petid.cli.fields import Which
from petid.cli.json_option import Command
from petid.cli.messages import SOME_FAILED, announce_registry, confirm_erasure, mention_which, say
from petid.cli.meter import meter
from petid.cli.opening import open_registry
from petid.cli.options import (
    Cropped,
    Csv,
    FalseMatchRate,
    GalleryFile,
    ModelFolder,
    Output,
    Report,
    Yes,
)
from petid.cli.outputs import Outputs
from petid.errors import InputError
from petid.matching.verdict import FALSE_MATCH_RATE
from petid.reports.words import counted

if TYPE_CHECKING:
    from petid.registry.claim_results import Check
    from petid.registry.registry import Registry

app = Typer(no_args_is_help=True)

_CROWDED = ("several_pets", "one_of_several")
Pet = Annotated[str | None, Option(metavar="PET", help="The pet's ref, microchip, name or ID.")]
Case = Annotated[str | None, Option(metavar="C", help="The claim's case number.")]


def _show(outputs: Outputs, checks: Iterable[Check]) -> None:
    from petid.reports import claims

    if outputs.csv:
        outputs.table(claims.CHECK_COLUMNS, map(claims.check_row, checks))
    else:
        outputs.table(claims.SUMMARY_COLUMNS, map(claims.summary_row, checks))


def _report(outputs: Outputs, registry: Registry, checks: list[Check]) -> None:
    from petid.reports.claims import claims_page

    if outputs.report:
        outputs.page(claims_page(registry, checks))


def claim(
    photos: Annotated[
        list[str] | None,
        Argument(metavar="PHOTO", help="The claim's photos or videos, or folders."),
    ] = None,
    pet: Pet = None,
    case: Case = None,
    which: Which = None,
    source: Annotated[
        Path | None, Option("--from", metavar="TABLE", help="Check many: columns photo and ref.")
    ] = None,
    csv: Csv = False,
    output: Output = None,
    report: Report = None,
    gallery: GalleryFile = None,
    cropped: Cropped = False,
    model: ModelFolder = None,
    false_match_rate: FalseMatchRate = FALSE_MATCH_RATE,
) -> None:
    """Check that a claim's photos show the pet on the policy, and are new.

    The verdict is same, different, inconclusive or error. Each check is recorded. --csv writes
    checks.csv.

    \b
    Examples:
      petid claim vet.jpg --pet P-1001 --case C-77 --report C-77.html
      petid claim --from claims.xlsx -o checked.xlsx
    """
    from petid.datasets.layouts.claims import read_claims
    from petid.media.find import find_photos
    from petid.registry.claim_results import Claim
    from petid.registry.claiming import claims_in
    from petid.reports.claims import table_columns, table_rows

    if any((photos, pet, case, which)) if source else not (photos and pet):
        raise InputError("give either photos with --pet PET, or --from TABLE alone")
    table = read_claims(source) if source else None
    files = [row.photo for row in table.rows] if table else find_photos(photos or [], videos=True)
    outputs = Outputs.choose(csv, output, "checks.csv", report, [*filter(None, [source]), *files])
    done: list[Check] = []
    with open_registry(gallery, model=model) as registry, meter() as progress:
        pet_id = "" if table else registry.gallery.find(pet or "").id
        announce_registry(registry, model, cropped)
        if table:
            wanted = claims_in(table)
        elif which:
            captures = registry.capture(files, cropped=cropped, which=which, progress=progress)
            wanted = [Claim(capture, pet_id, case or "") for capture in captures]
        else:
            wanted = [Claim(file, pet_id, case or "") for file in files]

        def checks() -> Iterator[Check]:
            for check in registry.check_claims(
                wanted, cropped=cropped, false_match_rate=false_match_rate, progress=progress
            ):
                done.append(check)
                yield check

        if table:
            outputs.table(table_columns(table), table_rows(table, checks()), own_headings=True)
        else:
            _show(outputs, checks())
        _report(outputs, registry, done)
    if not table:
        mention_which(sum(any(r.code in _CROWDED for r in check.remarks) for check in done))
    if failed := sum(check.verdict == "error" for check in done):
        say(f"{counted(failed, 'photo')} could not be checked.")
        raise Exit(SOME_FAILED)


@app.callback()
def claims() -> None:
    """List, export and erase the checks that `petid claim` has recorded.

    \b
    Example:
      petid claims list --pet P-1001
    """


def _recorded(registry: Registry, pet: str | None, case: str | None) -> list[Check]:
    return registry.claims.all(None if pet is None else registry.gallery.find(pet).id, case)


@app.command("list", cls=Command)
def list_checks(
    pet: Pet = None,
    case: Case = None,
    gallery: GalleryFile = None,
    csv: Csv = False,
    output: Output = None,
    report: Report = None,
) -> None:
    """List the checks, oldest first. --csv writes to standard output.

    \b
    Examples:
      petid claims list -o checks.xlsx
      petid claims list --case C-77 --report C-77.html
    """
    outputs = Outputs.choose(csv, output, report=report)
    with open_registry(gallery) as registry:
        _show(outputs, checks := _recorded(registry, pet, case))
        _report(outputs, registry, checks)
    say(f"{counted(len(checks), 'check')}.")


@app.command()
def remove(
    ids: Annotated[list[int] | None, Argument(metavar="ID", help="`list` shows the IDs.")] = None,
    pet: Pet = None,
    case: Case = None,
    yes: Yes = False,
    gallery: GalleryFile = None,
) -> None:
    """Erase checks, with their photos, for good.

    \b
    Example:
      petid claims remove --case C-77
    """
    if bool(ids) == bool(pet or case):
        raise InputError("give either IDs, or --pet or --case")
    with open_registry(gallery) as registry:
        if not (ids := ids or [check.id or 0 for check in _recorded(registry, pet, case)]):
            raise InputError("there is no such check; `petid claims list` shows them")
        confirm_erasure(what := counted(len(set(ids)), "check"), yes)
        registry.claims.remove(ids)
    say(f"Removed {what}.")
