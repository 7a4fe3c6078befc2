"""petid verify"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from petid.cli.fields import Which
from petid.cli.messages import finish, mention_which, say, use_model
from petid.cli.meter import meter
from petid.cli.options import Cropped, Csv, FalseMatchRate, ModelFolder, Output, Report
from petid.cli.outputs import Outputs
from petid.errors import InputError
from petid.matching.verdict import FALSE_MATCH_RATE

if TYPE_CHECKING:
    from petid.datasets.tables import PhotoPair


def _pairs(photos: list[str], table: Path | None, images: Path | None) -> list[PhotoPair]:
    from petid.datasets.tables import PhotoPair, read_pairs

    if table and images and not photos:
        return read_pairs(table, images)
    if len(photos) != 2 or table or images:
        raise InputError("give either two photos, or --pairs TABLE with --images FOLDER")
    for photo in photos:
        if not Path(photo).is_file():
            raise InputError(f"{photo} is not a photo file; check the path")
    return [PhotoPair(photos[0], photos[1], Path(photos[0]), Path(photos[1]))]


def verify(
    photos: Annotated[list[str] | None, Argument(metavar="PHOTO", help="Two of them.")] = None,
    pairs: Annotated[
        Path | None, Option(metavar="TABLE", help="A CSV table with columns imageA and imageB.")
    ] = None,
    images: Annotated[
        Path | None, Option(metavar="FOLDER", help="Where the table's photos are.")
    ] = None,
    which: Which = None,
    csv: Csv = False,
    output: Output = None,
    details: Annotated[
        bool, Option("--details", help="Add the verdict and the reason to the CSV.")
    ] = False,
    report: Report = None,
    cropped: Cropped = False,
    model: ModelFolder = None,
    false_match_rate: FalseMatchRate = FALSE_MATCH_RATE,
) -> None:
    """Tell whether two photos show the same dog.

    The verdict is same, different or inconclusive. The prediction is a score, higher for the same
    dog, and not a probability. --csv writes pairs.csv, as the Pet Biometric Challenge takes it.

    \b
    Examples:
      petid verify claim.jpg policy.jpg --report finding.html
      petid verify --pairs test_data.csv --images images/ --csv
    """
    from petid.registry.comparing import verify_pairs
    from petid.reports.rows import VERIFY_COLUMNS, VERIFY_DETAILS_COLUMNS, verify_row

    wanted = _pairs(photos or [], pairs, images)
    files = [(pair.path_a, pair.path_b) for pair in wanted]
    inputs = [*filter(None, [pairs]), *(path for both in files for path in both)]
    outputs = Outputs.choose(csv, output, "pairs.csv", report, inputs)
    in_use = use_model("nose", model)
    with meter() as progress:
        comparisons = verify_pairs(
            files,
            cropped=cropped,
            which=which or 0,
            model=in_use,
            locator=use_model("locator"),
            false_match_rate=false_match_rate,
            progress=progress,
        )
    details = details or outputs.json or outputs.csv is None
    outputs.table(
        VERIFY_DETAILS_COLUMNS if details else VERIFY_COLUMNS,
        (
            verify_row(comparison, (pair.name_a, pair.name_b), details)
            for pair, comparison in zip(wanted, comparisons, strict=True)
        ),
        exact=not details,
    )
    errors = [each.reason for each in comparisons if each.verdict == "error"]
    if not details:  # the contest's format has no place for these
        for reason in dict.fromkeys(errors):
            say(reason)
        if not pairs and not errors:
            [only] = comparisons
            say("; ".join(filter(None, (f"Verdict: {only.verdict}", only.reason))))
    if not pairs:
        both = comparisons[0].first, comparisons[0].second
        mention_which(sum(bool(each.in_view.remarks) for each in both))
    if report:
        from petid.reports.pages import comparisons_page

        outputs.page(comparisons_page(comparisons, in_use))
    finish(len(errors), "pair")
