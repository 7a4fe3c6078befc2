"""What came of recent requests that bore a key, so that one sent twice is acted on once."""

import json
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import select

from petid.errors import InputError
from petid.reasons import Reason
from petid.store import history
from petid.store.database import Database
from petid.store.schema import idempotency_keys as keys

KEPT = timedelta(days=7)
type Outcome = dict[str, Any]
"""JSON with IDs and no owner's details. It is erased with the pet of its "pet_id"."""


def recall(database: Database, key: str, digest: str) -> Outcome | None:
    """Each person has keys of their own. `digest` is of all that the request asks."""
    query = select(keys.c.request_digest, keys.c.outcome).filter_by(
        account=history.actor(), key=key
    )
    for asked, outcome in database.rows(query.where(keys.c.time > _oldest())):
        if asked != digest:
            sentence = "this key was used for another request; give each its own"
            raise InputError(Reason("key_reused", sentence))
        return json.loads(outcome)
    return None


def once(database: Database, key: str, digest: str, act: Callable[[], Outcome]) -> Outcome:
    """The change and its key are one transaction, so no crash can part them."""
    with database.transaction():
        if (outcome := recall(database, key, digest)) is None:
            outcome = act()
            database.run(keys.delete().where(keys.c.time <= _oldest()))
            database.run(
                keys.insert(),
                account=history.actor(),
                key=key,
                request_digest=digest,
                time=history.now(),
                origin=outcome.get("pet_id", ""),
                outcome=json.dumps(outcome),
            )
        return outcome


def _oldest() -> str:
    return (datetime.now(UTC) - KEPT).isoformat(timespec="seconds")
