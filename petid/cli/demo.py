"""petid demo"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from petid.atomic import replacing
from petid.cli.messages import say, use_model
from petid.cli.meter import meter
from petid.cli.options import Seed
from petid.cli.outputs import Outputs


def demo(
    seed: Seed = 0,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Keep the pictures and a report here.")
    ] = None,
) -> None:
    """Try petid on drawn noses, with no photos of your own.

    Your gallery is not touched.

    \b
    Example:
      petid demo --out demo/
    """
    from petid.cli.opening import scratch_registry
    from petid.media.decode import encode_png
    from petid.registry.samples import enroll_samples, sample_queries
    from petid.reports.objects import match_object
    from petid.reports.rows import MATCH_SUMMARY_COLUMNS, match_summary_row

    outputs = Outputs.choose(False, report=out and out / "report.html")
    say("These noses are drawn, not photographed: they show how petid works, not how well.")
    with scratch_registry(use_model("nose", "bundled")) as registry, meter() as progress:
        enroll_samples(registry, seed, progress)
        queries, gallery = sample_queries(seed), registry.gallery
        say(f"Enrolled {gallery.count()} drawn dogs in a scratch gallery. Matching new pictures:")
        captures = registry.capture(list(queries.values()), cropped=True)
        named = [replace(each, photo=name) for name, each in zip(queries, captures, strict=True)]
        matches = list(registry.match(named, top=3))
        if outputs.json:
            outputs.objects(map(match_object, matches))
        else:
            outputs.table(MATCH_SUMMARY_COLUMNS, map(match_summary_row, matches))
        if not out:
            say("Next: `petid enroll NAME PHOTO` and `petid match PHOTO`, or `petid ui`.")
            return
        from petid.reports.pages import match_page

        pictures = {f"queries/{name}.png": encode_png(view) for name, view in queries.items()} | {
            f"dogs/{dog.name}/drawn {number}.png": gallery.crop(photo.id)
            for dog in gallery.dogs()
            for number, photo in enumerate(gallery.photos(dog.id), start=1)
        }
        for name, picture in pictures.items():
            with replacing(out / name) as draft:
                draft.write_bytes(picture)
        outputs.page(match_page(registry, matches))
