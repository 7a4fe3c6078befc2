"""petid match"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from petid import shards
from petid.cli.messages import announce_registry, finish
from petid.cli.meter import meter
from petid.cli.options import (
    Cropped,
    Csv,
    FalseMatchRate,
    GalleryFile,
    ModelFolder,
    Output,
    Paths,
    Report,
)
from petid.cli.outputs import Outputs
from petid.matching.verdict import FALSE_MATCH_RATE


def match(
    paths: Paths,
    together: Annotated[
        bool,
        Option("--together", help="The photos show one dog: check that they agree, and pool them."),
    ] = False,
    csv: Csv = False,
    output: Output = None,
    report: Report = None,
    gallery: GalleryFile = None,
    cropped: Cropped = False,
    model: ModelFolder = None,
    top: Annotated[int, Option(min=1, metavar="N", help="Candidates to list.")] = 5,
    false_match_rate: FalseMatchRate = FALSE_MATCH_RATE,
) -> None:
    """Find which enrolled dog each photo shows.

    The verdict is match, review, unknown, retake or error. A score is not a probability. --csv
    writes matches.csv.

    \b
    Example:
      petid match stray.jpg --report stray.html
    """
    from petid.media.find import find_photos
    from petid.registry.registry import Registry
    from petid.registry.results import Match
    from petid.reports import objects, rows

    alone = together or report is not None  # these need every photo's pixels in one process
    if alone and not shards.leads():
        return
    photos = find_photos(paths)
    outputs = Outputs.choose(csv, output, "matches.csv", report, photos)
    with Registry(gallery, create=False, model=model) as registry, meter() as progress:
        announce_registry(registry, model, cropped)
        dogs = registry.gallery.count()
        top = min(top, max(dogs, 1))
        page = None
        if report:
            from petid.reports.pages import MatchReport

            page = MatchReport(registry, false_match_rate)

        def shaped(result: Match) -> object:
            if outputs.json:
                return objects.match_object(result)
            return rows.match_row(result, top) if outputs.csv else rows.match_summary_row(result)

        def work(share: Sequence[Path]) -> Iterator[Any]:
            for result in registry.match(
                share,
                cropped=cropped,
                together=together,
                false_match_rate=false_match_rate,
                top=top,
                progress=progress,
            ):
                if page:
                    page.add(result)
                yield result.verdict, shaped(result)

        columns = rows.match_columns(top) if outputs.csv else rows.MATCH_SUMMARY_COLUMNS
        setting = f"{registry.model.card.fingerprint} {dogs}"
        failed = 0

        def results() -> Iterator[Any]:
            nonlocal failed
            for verdict, row in work(photos) if alone else shards.map_shards(work, photos, setting):
                failed += verdict == "error"
                yield row

        if outputs.json:
            outputs.objects(results())
        else:
            outputs.table(columns, results())
        if page:
            outputs.page(page.page())
    finish(failed)
