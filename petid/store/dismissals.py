"""Pairs of records that a person has looked at, and that are not to be raised again."""

from dataclasses import dataclass

from sqlalchemy import select

from petid.store import history
from petid.store.database import Database
from petid.store.schema import dismissals

DISMISSED, RESTORED = "finding dismissed", "finding restored"  # actions


@dataclass(frozen=True)
class Pair:
    """Two records in the order of their IDs, and what was said of them."""

    first_id: str
    second_id: str
    kind: str
    subject: str = ""

    def detail(self, other_id: str) -> str:
        """As the history of one of the two tells of it."""
        return f"{self.kind} as {other_id}"


def every(database: Database) -> dict[Pair, tuple[str, str]]:
    """When and by whom each was dismissed."""
    found = database.rows(select(dismissals).order_by(*dismissals.primary_key))
    return {Pair(*row[:4]): (row.time, row.actor) for row in found}


def add(database: Database, pair: Pair, time: str = "", actor: str | None = None) -> None:
    delete(database, pair)
    actor = history.actor() if actor is None else actor
    database.run(dismissals.insert(), **vars(pair), time=time or history.now(), actor=actor)


def delete(database: Database, pair: Pair) -> None:
    database.run(dismissals.delete().filter_by(**vars(pair)))
