"""petid match"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from petid import shards
from petid.cli.fields import SeenAs, Which
from petid.cli.messages import announce_registry, finish, mention_which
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
        Option("--together", help="The photos show one pet: check that they agree, and pool them."),
    ] = False,
    species: SeenAs = None,
    which: Which = None,
    csv: Csv = False,
    output: Output = None,
    report: Report = None,
    gallery: GalleryFile = None,
    cropped: Cropped = False,
    model: ModelFolder = None,
    top: Annotated[int, Option(min=1, metavar="N", help="Candidates to list.")] = 5,
    false_match_rate: FalseMatchRate = FALSE_MATCH_RATE,
) -> None:
    """Find which enrolled pet each photo shows.

    The verdict is match, review, unknown, retake or error. Only a dog's nose gives a name; looks
    give a shortlist. A score is not a probability. --csv writes matches.csv.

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
    photos = find_photos(paths, videos=True)
    outputs = Outputs.choose(csv, output, "matches.csv", report, photos)
    with Registry(gallery, create=False, model=model) as registry, meter() as progress:
        announce_registry(registry, model, cropped)
        pets = registry.gallery.count(species=None)
        top = min(top, max(pets, 1))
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
                species=species or "",
                which=which or 0,
                progress=progress,
            ):
                if page:
                    page.add(result)
                yield result.verdict, bool(result.capture.in_view.remarks), shaped(result)

        columns = rows.match_columns(top) if outputs.csv else rows.MATCH_SUMMARY_COLUMNS
        setting = f"{registry.model.card.fingerprint} {pets}"
        failed = crowded = 0

        def results() -> Iterator[Any]:
            nonlocal failed, crowded
            found = work(photos) if alone else shards.map_shards(work, photos, setting)
            for verdict, has_several, row in found:
                failed += verdict == "error"
                crowded += has_several
                yield row

        if outputs.json:
            outputs.objects(results())
        else:
            outputs.table(columns, results())
        if page:
            outputs.page(page.page())
    mention_which(crowded)
    finish(failed)
