"""petid models"""

from typer import Typer

from petid.cli.messages import say
from petid.cli.meter import meter

app = Typer(no_args_is_help=True)


@app.callback()
def models() -> None:
    """Look after the models.

    \b
    Example:
      petid models download
    """


@app.command()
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
