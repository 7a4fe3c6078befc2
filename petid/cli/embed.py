"""petid embed"""

from pathlib import Path
from typing import Annotated

from typer import Option

import petid
from petid.atomic import replacing
from petid.cli.messages import finish, say, use_model
from petid.cli.meter import meter
from petid.cli.options import Cropped, ModelFolder, Paths
from petid.cli.outputs import check_output
from petid.errors import InputError, OutputError
from petid.reports.words import counted


def embed(
    paths: Paths,
    output: Annotated[Path, Option("-o", "--output", metavar="FILE.npz", help="Write them here.")],
    cropped: Cropped = False,
    model: ModelFolder = None,
) -> None:
    """Write each nose's vector, for your own analysis.

    The file holds paths and vectors, which numpy.load reads without pickle.

    \b
    Example:
      petid embed noses/ -o noses.npz
    """
    import numpy as np

    from petid.media.find import find_photos

    photos = find_photos(paths, videos=True)
    if output.suffix.lower() != ".npz":
        raise OutputError(f"vectors are written as NumPy's .npz; name a FILE.npz, not {output}")
    check_output(output, photos)
    in_use = use_model("nose", model)
    locator = None if cropped else use_model("locator")
    with meter() as progress:
        results = list(petid.embed(photos, in_use, progress, cropped=cropped, locator=locator))
    for each in results:
        if each.vector is None:
            say(f"Left out {each.photo}: {each.reason}")
    if not (described := [each for each in results if each.vector is not None]):
        raise InputError("no photo shows a single nose, so nothing was written")
    with replacing(output) as draft, draft.open("wb") as file:
        np.savez(
            file,
            paths=[each.photo for each in described],
            vectors=[each.vector for each in described],
            fingerprint=in_use.feature_fingerprint,
            allow_pickle=False,
        )
    say(f"Wrote {counted(len(described), 'vector')} to {output}.")
    finish(sum(each.failed for each in results))
