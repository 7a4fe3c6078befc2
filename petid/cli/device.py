"""--device, for every command that runs a network."""

import os
from typing import Annotated, Any

from typer import Option, Typer
from typer.main import get_command

from petid.cli.json_option import Command

Device = Annotated[
    str, Option(metavar="D", envvar="PETID_DEVICE", help="auto, cpu, cuda, cuda:1 or mps.")
]
_holder = Typer(add_completion=False)


@_holder.command()
def _with_device(device: Device = "auto") -> None:
    """Only there to lend its option."""


class RunsNetworks(Command):
    """Takes --device, and makes it the device of every model that the command opens."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.params = [*self.params, *get_command(_holder).params]

    def invoke(self, ctx: Any) -> Any:
        device = ctx.params.pop("device")
        if device not in ("auto", "cpu"):
            from petid.models.devices import choose_device

            choose_device(device)  # a wrong name fails before any work
        before = os.environ.get("PETID_DEVICE", "auto")
        os.environ["PETID_DEVICE"] = device
        try:
            return super().invoke(ctx)
        finally:
            os.environ["PETID_DEVICE"] = before
