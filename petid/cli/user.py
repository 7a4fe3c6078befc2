"""petid user"""

import sys
from typing import Annotated, Literal

import typer
from typer import Argument, Option, Typer

from petid.cli.json_option import Command
from petid.cli.messages import can_ask, say
from petid.cli.opening import open_registry
from petid.cli.options import Csv, GalleryFile, Output
from petid.cli.outputs import Outputs
from petid.reports.words import counted

app = Typer(no_args_is_help=True)

Name = Annotated[str, Argument(metavar="NAME", help="The account's name.")]
Role = Annotated[Literal["viewer", "staff", "admin"], Option(help="What it may do.")]


@app.callback()
def user() -> None:
    """Look after the accounts that `petid serve` lets in.

    A viewer searches and matches, and sees no owner's details. Staff also enrol, edit and check
    claims. An admin also deletes, exports and looks after accounts.

    \b
    Example:
      petid user add ana --role admin
    """


def _ask_password() -> str:
    return typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)


@app.command()
def add(name: Name, role: Role, gallery: GalleryFile = None) -> None:
    """Add an account, and start the gallery if there is none.

    On a terminal it asks for a password. Elsewhere the account is for tokens only.

    \b
    Example:
      petid user add ana --role admin
    """
    from petid.registry.accounts import check_new_account

    check_new_account(name, role)
    password = _ask_password() if can_ask() else None
    with open_registry(gallery, create=True) as registry:
        added = registry.accounts.add(name, role, password)
    say(f"Added {added.name} ({role}) to {registry.gallery.name}.")
    if password is None:
        say("It has no password: `petid user token` gives it a token, `petid user password` one.")


@app.command("list", cls=Command)
def list_accounts(gallery: GalleryFile = None, csv: Csv = False, output: Output = None) -> None:
    """List the accounts.

    \b
    Example:
      petid user list
    """
    from dataclasses import astuple, fields

    from petid.store.accounts import Account

    outputs = Outputs.choose(csv, output)
    with open_registry(gallery) as registry:
        accounts = registry.accounts.all()
    outputs.table([field.name for field in fields(Account)], map(astuple, accounts))
    say(f"{counted(len(accounts), 'account')} in {registry.gallery.name}.")


@app.command()
def remove(name: Name, gallery: GalleryFile = None) -> None:
    """Remove an account with its tokens. History keeps its name.

    \b
    Example:
      petid user remove ana
    """
    with open_registry(gallery) as registry:
        registry.accounts.remove(name)
    say(f"Removed {name}.")


@app.command("role")
def set_role(name: Name, role: Role, gallery: GalleryFile = None) -> None:
    """Give an account another role.

    \b
    Example:
      petid user role ana --role staff
    """
    with open_registry(gallery) as registry:
        registry.accounts.set_role(name, role)
    say(f"The role of {name} is now {role}.")


@app.command()
def password(name: Name, gallery: GalleryFile = None) -> None:
    """Set a new password, and sign the account out everywhere.

    On a terminal it asks. Elsewhere it reads one line of standard input.

    \b
    Example:
      petid user password ana
    """
    with open_registry(gallery) as registry:
        registry.accounts.named(name)
        new = _ask_password() if can_ask() else sys.stdin.readline().rstrip("\r\n")
        registry.accounts.set_password(name, new)
    say(f"{name} has a new password.")


@app.command()
def token(
    name: Name,
    revoke: Annotated[bool, Option("--revoke", help="End all of its tokens instead.")] = False,
    gallery: GalleryFile = None,
) -> None:
    """Print a new token for a program. It cannot be shown again.

    \b
    Example:
      petid user token claims-system
    """
    with open_registry(gallery) as registry:
        if revoke:
            say(f"Revoked {counted(registry.accounts.revoke_tokens(name), 'token')} of {name}.")
        else:
            print(registry.accounts.new_token(name))
