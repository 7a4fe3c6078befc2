"""petid locate"""

from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Annotated

from typer import Option

from petid.atomic import check_writable
from petid.cli.messages import finish, use_model
from petid.cli.meter import meter
from petid.cli.options import Csv, ModelFolder, Output, Paths
from petid.cli.outputs import Outputs


def locate(
    paths: Paths,
    csv: Csv = False,
    output: Output = None,
    save_crops: Annotated[
        Path | None, Option(metavar="DIR", help="Save each nose here, at full resolution.")
    ] = None,
    model: ModelFolder = None,
) -> None:
    """Find dogs' noses in photos.

    Boxes are in pixels of the upright photo. --csv writes noses.csv.

    \b
    Example:
      petid locate photos/ --save-crops noses/
    """
    from petid.media.find import find_photos
    from petid.reports.crops import CropFolder
    from petid.reports.rows import LOCATE_COLUMNS, Row, locate_rows
    from petid.traits.nose import locate as locating

    photos = find_photos(paths, videos=True)
    outputs = Outputs.choose(csv, output, "noses.csv", inputs=photos)
    if save_crops:
        check_writable(save_crops / "nose.png")
    crops = CropFolder(save_crops) if save_crops else None
    in_use = use_model("locator", model)
    failed = 0

    def rows() -> Iterator[Row]:
        nonlocal failed
        for photo, location in zip(photos, locating.locate(photos, in_use, progress), strict=True):
            failed += location.failed
            if crops:
                saved = [path.as_posix() for path in crops.save(photo, location)]
                yield from ((*row, crop) for row, crop in zip_longest(locate_rows(location), saved))
            else:
                yield from locate_rows(location)

    with meter() as progress:
        outputs.table((*LOCATE_COLUMNS, "crop") if crops else LOCATE_COLUMNS, rows())
    finish(failed)
