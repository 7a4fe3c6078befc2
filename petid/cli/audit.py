"""petid gallery audit"""

from petid.cli.fields import Species
from petid.cli.messages import announce_registry, mention_cats, say
from petid.cli.meter import meter
from petid.cli.opening import open_registry
from petid.cli.options import Csv, FalseMatchRate, GalleryFile, Output, Report
from petid.cli.outputs import Outputs
from petid.matching.verdict import FALSE_MATCH_RATE
from petid.reports.words import counted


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
        if not species:
            mention_cats(registry.gallery.count(species="cat"))
        if report:
            from petid.reports.pages import findings_page

            outputs.page(findings_page(registry, findings, false_match_rate))
