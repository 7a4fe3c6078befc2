"""What a command says besides its results. It all goes to standard error."""

import re
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

import typer

from petid import shards
from petid.errors import InputError, ModelError
from petid.reports.words import counted

if TYPE_CHECKING:
    from petid.models.folder import Model
    from petid.registry.registry import Registry

SOME_FAILED = 1
# Control codes, the marks that reorder text, and bytes of file names that are not Unicode.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, keep: str = "") -> str:
    """Spell out whatever a terminal would obey instead of showing."""
    return _UNPRINTABLE.sub(lambda hit: hit[0] if hit[0] in keep else ascii(hit[0])[1:-1], text)


def counted_pets(dogs: int, cats: int) -> str:
    both = [counted(dogs, "dog")] * bool(dogs or not cats) + [counted(cats, "cat")] * bool(cats)
    return ", ".join(both)


def say(message: str) -> None:
    if shards.leads():
        print(printable(message), file=sys.stderr, flush=True)


def mention_cats(cats: int) -> None:
    """After a table of the dogs alone."""
    if cats:
        say(f"For the {counted(cats, 'cat')}, add --species cat.")


def mention_which(crowded: int) -> None:
    if crowded:
        say(f"Photos with several pets: {crowded}. --which N takes the Nth from the left.")


def can_ask() -> bool:
    return bool(sys.stdin and sys.stdin.isatty()) and shards.world() == 1


def confirm(question: str) -> bool:
    try:
        return typer.confirm(printable(question), err=True)
    except typer.Abort:  # Ctrl-C or the end of input
        say("")
        return False


def confirm_erasure(what: str, yes: bool) -> None:
    if not yes and not can_ask():
        raise InputError(f"nothing was removed; to erase {what} without being asked, add --yes")
    if not yes and not confirm(f"Erase {what} for good?"):
        raise InputError("nothing was removed")


def finish(failed: int, noun: str = "photo") -> None:
    """End a command whose table has a row for each input, failed or not."""
    if failed:
        say(f"{counted(failed, noun)} could not be read.")
        raise typer.Exit(SOME_FAILED)


def announce_model(model: Model, choice: str | None = None) -> None:
    """Name the model in use and, unless the user chose it, a trained one that is passed over."""
    from petid.models.catalog import TRAINED
    from petid.models.folder import Model

    say(f"Using the {model}.")
    model.fetch()  # now, though this run's photos may not need it
    folder = TRAINED / model.card.task
    if choice is None and model.folder != folder:
        with suppress(ModelError):  # usually there is none
            trained = Model.load(folder).card
            if trained.outdone:
                say(f"Passed over {folder}: it {trained.outdone}. --model {folder} uses it.")
            elif trained.fingerprint != model.card.fingerprint:
                say(f"The gallery keeps that model; `petid gallery reindex` moves it to {folder}.")


def use_model(task: str, choice: str | None = None) -> Model:
    from petid.models.catalog import open_model

    model = open_model(task, choice)
    announce_model(model, choice)
    return model


def announce_registry(registry: Registry, choice: str | None, cropped: bool) -> None:
    from petid.models.catalog import open_model

    in_use = registry.model_in_use()
    announce_model(in_use.model, choice)
    for notice in in_use.notices:
        say(f"Note: {notice}.")
    if not cropped:
        announce_model(registry.locator)
        announce_model(registry.looks_model)
        open_model("catdog").fetch()  # which recognises the species
