"""Accounts and their tokens."""

from typing import Annotated, TypedDict

from fastapi import APIRouter
from pydantic import Field

from petid.errors import InputError
from petid.reasons import Reason
from petid.registry.accounts import SHORTEST_PASSWORD
from petid.server.v1.inputs import Once, Short, Strict
from petid.store.accounts import Account, Role
from petid.store.idempotency import Outcome
from petid.ui.render import visitor
from petid.ui.tabs.account import change_account, refuse_own
from petid.ui.visits import Visit

router = APIRouter(tags=["accounts"])
Password = Annotated[Short, Field(min_length=SHORTEST_PASSWORD)]


class NewAccount(Strict):
    name: Short
    role: Role
    password: Password | None = Field(None, description="Without one, it is for tokens only")


class AccountChanges(Strict):
    role: Role | None = None
    password: Password | None = None


class Token(TypedDict):
    token: str


@router.get("/me")
def whoami() -> Account:
    return visitor.get()


@router.get("/users")
def list_accounts(workspace: Visit) -> list[Account]:
    return workspace.registry.accounts.all()


@router.post("/users", status_code=201)
def add_account(workspace: Visit, once: Once, new: NewAccount) -> Account:
    accounts = workspace.registry.accounts

    def add() -> Outcome:
        return {"name": accounts.add(new.name, new.role, new.password).name}

    # Not the password, of which this would store a quick hash.
    return accounts.named(once([new.name, new.role], (), lambda: add)["name"])


@router.patch("/users/{name}")
def edit_account(workspace: Visit, name: str, changes: AccountChanges) -> Account:
    change_account(workspace, name, changes.role, changes.password)
    return workspace.registry.accounts.named(name)


@router.delete("/users/{name}", status_code=204)
def remove_account(workspace: Visit, name: str) -> None:
    refuse_own(name)
    workspace.registry.accounts.remove(name)


@router.post("/users/{name}/tokens", status_code=201)
def new_token(workspace: Visit, once: Once, name: str) -> Token:
    made: list[str] = []

    def issue() -> Outcome:
        made.append(workspace.registry.accounts.new_token(name))
        return {"name": name}

    once(None, (), lambda: issue)
    if not made:
        raise InputError(Reason("token_shown", "this key's token was made, and is shown only once"))
    return Token(token=made[0])


@router.delete("/users/{name}/tokens", status_code=204)
def revoke_tokens(workspace: Visit, name: str) -> None:
    workspace.registry.accounts.revoke_tokens(name)
