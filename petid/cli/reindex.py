"""petid gallery reindex"""

from typing import Annotated

from typer import Option

from petid.cli.messages import say, use_model
from petid.cli.meter import meter
from petid.cli.opening import open_registry
from petid.cli.options import Csv, GalleryFile, ModelFolder
from petid.cli.outputs import show_counts
from petid.reports.words import counted


def reindex(
    model: ModelFolder = None,
    looks: Annotated[
        str | None, Option(metavar="M", help="A looks model's folder, or 'bundled'.")
    ] = None,
    gallery: GalleryFile = None,
    csv: Csv = False,
) -> None:
    """Describe every photo anew, as with another model.

    Without --model and --looks it takes the models that a new gallery would. It is all or nothing.

    \b
    Example:
      petid gallery reindex --model weights/nose
    """
    with open_registry(gallery) as registry, meter() as progress:
        photos = registry.reindex(use_model("nose", model), looks=looks, progress=progress)
    say(f"Reindexed {counted(photos, 'photo')}.")
    show_counts(csv, photos=photos)
