"""petid ui"""

import sys
from typing import Annotated

from typer import Option

from petid.cli.models import fetch_models
from petid.cli.options import GalleryFile, ModelFolder


def ui(
    gallery: GalleryFile = None,
    port: Annotated[
        int | None, Option(min=1, max=65535, metavar="N", help="Without it, a free one is chosen.")
    ] = None,
    lan: Annotated[
        bool, Option("--lan", help="Also serve phones on this network, with TLS and a password.")
    ] = False,
    model: ModelFolder = None,
) -> None:
    """Serve the app for your browser.

    \b
    Example:
      petid ui --gallery shelter.db --port 7860
    """
    from petid.cli.meter import meter
    from petid.server.launch import launch

    fetch_models()
    # Not `say`, which would spell out the line breaks of a QR code.
    launch(gallery, port, lan, lambda text: print(text, file=sys.stderr, flush=True), model, meter)
