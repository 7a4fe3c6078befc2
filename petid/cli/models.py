"""petid models"""

from typer import Typer

from petid.cli.device import RunsNetworks
from petid.cli.messages import say
from petid.cli.meter import meter
from petid.errors import ModelError

app = Typer(no_args_is_help=True)


def fetch_models() -> None:
    """For a server, which may be asked for any of them later. Its records work without."""
    from petid.models.catalog import TASKS, open_model

    try:
        for task in TASKS:
            open_model(task).fetch()
    except ModelError as error:
        say(f"Not every model is ready: {error}.")


@app.callback()
def models() -> None:
    """Look after the models.

    \b
    Example:
      petid models download
    """


@app.command(cls=RunsNetworks)
def download() -> None:
    """Fetch and prepare all the models, so that every command then works offline.

    \b
    Example:
      petid models download
    """
    from petid.models.catalog import every_model

    for model in every_model():
        with meter() as progress:
            model.prepare(progress)
        say(f"The {model} is ready.")
