"""Who may use a served gallery. Only hashes of passwords and tokens are kept."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import bindparam, func, select

from petid.store import history
from petid.store.database import Database
from petid.store.schema import accounts, idempotency_keys, tokens

type Role = Literal["viewer", "staff", "admin"]
type TokenKind = Literal["api", "session"]
ROLES: tuple[Role, ...] = ("viewer", "staff", "admin")  # each may do all that the one before may


@dataclass(frozen=True)
class Account:
    name: str
    role: Role
    created: str = ""
    has_password: bool = False
    tokens: int = 0  # for programs; sessions are not counted

    def may(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)


_OWN_TOKENS = select(func.count()).where(
    tokens.c.account == accounts.c.name, tokens.c.kind == "api"
)
_ALL = select(
    *accounts.c["name", "role", "created"],
    accounts.c.password_hash != "",
    _OWN_TOKENS.scalar_subquery(),
).order_by(accounts.c.name)
_HOLDER = select(tokens.c.account).where(
    tokens.c.digest == bindparam("digest"),
    (tokens.c.expires == "") | (tokens.c.expires > bindparam("now")),
)
_WITH_TOKEN = _ALL.where(accounts.c.name.in_(_HOLDER))


def every(database: Database) -> list[Account]:
    return [Account(*row) for row in database.rows(_ALL)]


def with_token(database: Database, digest: str) -> Account | None:
    found = database.rows(_WITH_TOKEN, digest=digest, now=history.now())
    return Account(*found[0]) if found else None


def password_hash(database: Database, name: str) -> str:
    return database.value(select(accounts.c.password_hash).filter_by(name=name)) or ""


def insert(database: Database, name: str, role: Role, hashed: str) -> None:
    row = {"name": name, "role": role, "password_hash": hashed, "created": history.now()}
    database.run(accounts.insert(), **row)


def update(database: Database, name: str, **columns: str) -> None:
    database.run(accounts.update().filter_by(name=name).values(columns))


def delete(database: Database, name: str) -> None:
    """Its tokens go with it."""
    database.run(idempotency_keys.delete().filter_by(account=name))
    database.run(accounts.delete().filter_by(name=name))


def insert_token(database: Database, digest: str, name: str, kind: TokenKind, expires: str) -> None:
    now = history.now()
    database.run(tokens.delete().where(tokens.c.expires != "", tokens.c.expires <= now))
    database.run(
        tokens.insert(), digest=digest, account=name, kind=kind, created=now, expires=expires
    )


def delete_tokens(database: Database, **columns: str) -> int:
    return database.run(tokens.delete().filter_by(**columns)).rowcount
