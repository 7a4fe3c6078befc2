"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

# Text, not Path: Path("") is the working folder, and an unset shell variable must not mean that.
Paths = Annotated[
    list[str], Argument(metavar="PATH", help="Photos, videos, or folders of them at any depth.")
]
Csv = Annotated[bool, Option("--csv", help="Write CSV instead of showing a table.")]
Output = Annotated[
    str | None,
    Option("-o", "--output", metavar="FILE", help="Write CSV or .xlsx here; - is standard output."),
]
Report = Annotated[
    Path | None, Option(metavar="FILE.html", help="Also write one page with the pictures.")
]
GalleryFile = Annotated[
    str | None,
    Option(
        "--gallery",
        metavar="FILE|URL",
        help="A file, or postgresql://… Without it: PETID_GALLERY, else one in your data folder.",
    ),
]
Cropped = Annotated[
    bool, Option("--cropped", help="The photos are nose crops already: skip the locator.")
]
ModelFolder = Annotated[
    str | None, Option("--model", metavar="M", help="A model's folder, or 'bundled'.")
]
FalseMatchRate = Annotated[
    float,
    Option(metavar="SHARE", help="The share of strangers that may be named; 0.005 is 0.5%."),
]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask first.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, metavar="N", help="Seeds all that is random.")]
