"""Account: who is signed in and, for an admin, everyone's accounts."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from petid.errors import InputError
from petid.reports.words import counted
from petid.store.accounts import ROLES
from petid.store.keys import name_key
from petid.ui.render import may, visitor
from petid.ui.replies import Reply, done, shown
from petid.ui.visits import Text, Visit, page
from petid.ui.workspace import Workspace

router = APIRouter(prefix="/account")


def refuse_own(name: str) -> None:
    """So that a server is never left without an admin."""
    if visitor.get().created and name_key(name) == name_key(visitor.get().name):
        raise InputError("an admin cannot remove their own account or role; ask another admin")


@router.get("")
def accounts(request: Request, workspace: Visit) -> HTMLResponse:
    everyone = workspace.registry.accounts.all() if may("admin") else []
    return page(request, "account", own=visitor.get(), accounts=everyone, roles=ROLES)


@router.post("/add")
def add(workspace: Visit, name: Text, role: Text, password: Text = "") -> Reply:
    added = workspace.registry.accounts.add(name, role, password or None)
    return done("account", f"Added {added.name}.")


@router.post("/edit")
def edit(workspace: Visit, name: Text, role: Text, password: Text = "") -> Reply:
    change_account(workspace, name, role, password)
    return done("account", f"Saved {name}.")


def change_account(workspace: Workspace, name: str, role: str | None, password: str | None) -> None:
    accounts = workspace.registry.accounts
    with workspace.gallery.transaction():
        if role and role != accounts.named(name).role:
            refuse_own(name)
            accounts.set_role(name, role)
        if password:
            accounts.set_password(name, password)


@router.post("/remove")
def remove(workspace: Visit, name: Text) -> Reply:
    refuse_own(name)
    workspace.registry.accounts.remove(name)
    return done("account", f"Removed {name}.")


@router.post("/token")
def token(workspace: Visit, name: Text) -> Reply:
    return shown("token", token=workspace.registry.accounts.new_token(name))


@router.post("/revoke")
def revoke(workspace: Visit, name: Text) -> Reply:
    revoked = workspace.registry.accounts.revoke_tokens(name)
    return done("account", f"Revoked {counted(revoked, 'token')} of {name}.")
