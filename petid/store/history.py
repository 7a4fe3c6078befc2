"""The log of what happened to each dog."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime

from petid.store.database import Database
from petid.store.records import Event, Record


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def log(database: Database, origin: str, action: str, detail: str = "") -> None:
    insert(database, origin, Event(now(), action, detail))


def insert(database: Database, origin: str, event: Event) -> None:
    database.run(
        "INSERT INTO events (origin, time, action, detail) VALUES (?, ?, ?, ?)",
        *(origin, event.when, event.action, event.detail),
    )


def read(database: Database, origins: Sequence[str]) -> list[Event]:
    rows = database.rows(
        "SELECT time, action, detail FROM events"
        " WHERE origin IN (SELECT value FROM json_each(?)) ORDER BY id",
        json.dumps(origins),
    )
    return [Event(*row) for row in rows]


def describe_edit(old: Record, new: Record) -> str:
    """Old contact details and notes are not quoted, so that clearing them gets rid of them."""
    return "; ".join(
        f'{field} from "{was}" to "{getattr(new, field)}"'
        if field in ("name", "microchip")
        else field
        for field, was in vars(old).items()
        if was != getattr(new, field)
    )
