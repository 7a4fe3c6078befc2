"""The log of who did what to each pet."""

import getpass
import json
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import bindparam, select

from petid.store.database import Database
from petid.store.records import Event, caption
from petid.store.schema import events

CLEARED = " cleared"
RECOGNISED = "species recognised"  # an action

_actor: ContextVar[str | None] = ContextVar("actor", default=None)


@dataclass(frozen=True)
class Entry:
    """An event as it is stored; see `schema.events`."""

    uid: str
    origin: str
    time: str
    action: str
    detail: str = ""
    actor: str = ""
    fields: tuple[str, ...] = ()
    old: str = ""
    new: str = ""
    subject: str = ""

    @property
    def is_clearing(self) -> bool:
        """Whether it tells that the first of its fields was cleared."""
        return self.action == "edited" and self.detail.endswith(CLEARED)

    @property
    def event(self) -> Event:
        detail = self.detail
        if self.action == "edited" and not detail:
            change = f' from "{self.old}" to "{self.new}"' if self.old or self.new else ""
            detail = caption(self.fields[0]) + change
        return Event(self.time, self.action, detail, self.actor)


_ALL = select(*(events.c[field.name] for field in fields(Entry))).order_by(events.c.id)
_OF_ORIGINS = _ALL.where(events.c.origin.in_(bindparam("origins", expanding=True)))
_INSERT = events.insert()


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@contextmanager
def acting_as(name: str) -> Iterator[None]:
    token = _actor.set(name)
    try:
        yield
    finally:
        _actor.reset(token)


def actor() -> str:
    """Whoever `acting_as` has named in this thread or task, or else the user's login name."""
    if (name := _actor.get()) is not None:
        return name
    try:
        return getpass.getuser()
    except OSError:  # a container's user may have no name
        return ""


def photo_subject(sha256: str) -> str:
    """Enough of a digest to tell one pet's photos apart."""
    return sha256[:8]


def entry(origin: str, action: str, detail: str = "", **more: Any) -> Entry:
    """Of what is happening now."""
    return Entry(secrets.token_hex(8), origin, now(), action, detail, actor(), **more)


def log(database: Database, origin: str, action: str, detail: str = "", **more: Any) -> None:
    insert(database, [entry(origin, action, detail, **more)])


def insert(database: Database, entries: Iterable[Entry]) -> None:
    database.run_each(_INSERT, [_row(entry) for entry in entries])


def rewrite(database: Database, entry: Entry) -> None:
    same = (events.c.origin == entry.origin) & (events.c.uid == entry.uid)
    database.run(events.update().where(same).values(_row(entry)))


def read(database: Database, origins: Sequence[str] | None = None) -> list[Entry]:
    """Oldest first: the entries of these records, or of all."""
    found = database.rows(_ALL) if origins is None else database.rows(_OF_ORIGINS, origins=origins)
    return [Entry(**row._asdict() | {"fields": tuple(json.loads(row.fields))}) for row in found]


def _row(entry: Entry) -> dict[str, Any]:
    return vars(entry) | {"fields": json.dumps(entry.fields)}
