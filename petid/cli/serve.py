"""petid serve"""

from typing import Annotated

from typer import Option

from petid.cli.messages import say
from petid.cli.models import fetch_models
from petid.cli.options import GalleryFile, ModelFolder


def serve(
    gallery: GalleryFile = None,
    host: Annotated[str, Option(metavar="H", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, metavar="P", help="0 is any free one.")] = 8000,
    public_url: Annotated[
        str | None, Option(metavar="URL", help="Where people reach it, through a TLS proxy.")
    ] = None,
    model: ModelFolder = None,
) -> None:
    """Serve the HTTP API and the app to those who have an account.

    \b
    Example:
      petid serve --gallery shelter.db --public-url https://pets.example.org
    """
    from petid.cli.meter import meter
    from petid.server.launch import launch_service

    fetch_models()
    launch_service(gallery, host, port, public_url, say, model, meter)
