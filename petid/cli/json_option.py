"""--json, for every command that gives a table."""

from typing import Annotated, Any

from typer import Option, Typer
from typer.core import TyperCommand
from typer.main import get_command

from petid.cli.outputs import as_json
from petid.errors import InputError

_TABLES_WITHOUT_CSV = ("demo", "enroll", "catdog", "nose", "looks", "locator")  # the tasks train
_holder = Typer(add_completion=False)


@_holder.command()
def _with_json(
    json: Annotated[
        bool, Option("--json", help="Write a JSON object a line, to standard output or -o.")
    ] = False,
) -> None:
    """Only there to lend its option."""


class Command(TyperCommand):
    """Takes --json if it gives a table, which its `Outputs` then write that way."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        if self.name in _TABLES_WITHOUT_CSV or any(each.name == "csv" for each in self.params):
            self.params = [*self.params, *get_command(_holder).params]

    def invoke(self, ctx: Any) -> Any:
        wanted = ctx.params.pop("json", False)
        for other in ("csv", "kaggle"):
            if wanted and ctx.params.get(other):
                raise InputError(f"--json and --{other} are two formats; give one of them")
        if wanted and "csv" in ctx.params:
            ctx.params["csv"] = True  # for a program, not for the eye
        with as_json.set(wanted):
            return super().invoke(ctx)
