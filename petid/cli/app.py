"""Put the commands together, and turn what stops them into one line and an exit code."""

import os
import sys
from contextlib import suppress
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from petid import __version__
from petid.cli import (
    claim,
    demo,
    embed,
    enroll,
    evaluate,
    gallery,
    locate,
    match,
    models,
    score,
    serve,
    train,
    ui,
    user,
    verify,
)
from petid.cli.device import RunsNetworks
from petid.cli.messages import printable
from petid.cli.wording import WORDING
from petid.errors import PetidError

COULD_NOT_RUN, INTERRUPTED = 2, 130


def _stop(message: str, code: int = COULD_NOT_RUN) -> NoReturn:
    with suppress(OSError):  # standard error may be the same closed pipe
        print(f"petid: {printable(message)}", file=sys.stderr)
    raise typer.Exit(code)


def _abandon_stdout() -> None:
    """Or Python would fail again, and loudly, on flushing it at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


class _Petid(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except PetidError as error:
            _stop(error.reason.worded(WORDING))
        except KeyboardInterrupt:
            training = ctx.invoked_subcommand == "train"
            remedy = "go on with the same command and --resume" if training else "run it again"
            _stop(f"interrupted; earlier output is whole; {remedy}", INTERRUPTED)
        except MemoryError:
            _stop("out of memory; close other programs, or give fewer photos at a time")
        except OSError as error:
            _abandon_stdout()
            if isinstance(error, BrokenPipeError):
                _stop("the output was closed before the end; -o FILE keeps all of it")
            where = error.filename or "the output"
            _stop(f"cannot use {where}: {error.strerror or error}; check the path and the disk")


app = typer.Typer(
    cls=_Petid,
    no_args_is_help=True,
    rich_markup_mode=None,  # importing Rich's help renderer doubles the time of --help
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"petid {__version__}")
        raise typer.Exit


@app.callback()
def petid(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Tell cats from dogs, name a dog by its nose print, and find a pet by its looks.

    Exit code 0: all done; 1: finished, but some inputs failed; 2: could not run.

    \b
    Example:
      petid demo
    """


for command in (
    *(score.score, enroll.enroll, match.match, verify.verify, claim.claim, locate.locate),
    *(embed.embed, evaluate.evaluate, demo.demo, ui.ui, serve.serve),
):
    app.command(cls=RunsNetworks)(command)
app.add_typer(gallery.app, name="gallery")
app.add_typer(claim.app, name="claims")
app.add_typer(user.app, name="user")
app.add_typer(models.app, name="models")
app.add_typer(train.app, name="train")
