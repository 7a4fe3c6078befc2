"""The record of each photo that was checked against a pet. The finding itself is opaque JSON."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, func, select

from petid.store.database import Database
from petid.store.schema import claim_images, claims

_MAX_ID = 2**63 - 1


@dataclass(frozen=True)
class StoredClaim:
    origin: str  # the record that it was checked against, which may since have been merged
    case_number: str
    time: str
    actor: str
    sha256: str
    source: str
    finding: dict[str, Any]
    id: int = 0

    @property
    def key(self) -> str:
        """The same in every copy of the gallery, unlike its ID."""
        return json.dumps([self.origin, self.case_number or self.source, self.sha256])


@dataclass(frozen=True)
class ClaimImages:
    picture: bytes
    crop: bytes  # the nose, or the whole photo if it shows none
    signature: bytes
    vector: bytes
    fingerprint: str  # of what made the vector


def chosen(
    origins: Sequence[str] | None = None,
    case: str | None = None,
    sha256: str | None = None,
    ids: Sequence[int] | None = None,
) -> list[ColumnElement[bool]]:
    """Conditions for the functions below; None leaves one out."""
    texts = {"case_number": case, "sha256": sha256}
    found = [claims.c[column] == text for column, text in texts.items() if text is not None]
    if origins is not None:
        found.append(claims.c.origin.in_(origins))
    if ids is not None:
        found.append(claims.c.id.in_([each for each in ids if 0 < each <= _MAX_ID]))
    return found


def read(
    database: Database,
    where: Sequence[ColumnElement[bool]],
    offset: int = 0,
    limit: int | None = None,
) -> list[StoredClaim]:
    """Oldest first."""
    query = select(claims).where(*where).order_by(claims.c.id).offset(offset).limit(limit)
    found = database.rows(query)
    return [StoredClaim(**row._asdict() | {"finding": json.loads(row.finding)}) for row in found]


def count(database: Database, where: Sequence[ColumnElement[bool]] = ()) -> int:
    return database.value(select(func.count()).select_from(claims).where(*where))


def images(database: Database, claim_id: int) -> tuple[bytes, bytes]:
    """The picture and the crop."""
    query = select(claim_images.c.picture, claim_images.c.crop).filter_by(claim_id=claim_id)
    return tuple(database.rows(query)[0])


def descriptions(database: Database, from_id: int) -> Sequence[tuple[int, bytes, bytes, str]]:
    """The ID, signature, vector and fingerprint of this claim and each later one."""
    query = select(*claim_images.c["claim_id", "signature", "vector", "fingerprint"])
    return database.rows(query.where(claim_images.c.claim_id >= from_id).order_by("claim_id"))


def save(database: Database, claim: StoredClaim, pictures: ClaimImages) -> int:
    """A claim that has an ID takes the place of the one stored under it."""
    row = vars(claim) | {"finding": json.dumps(claim.finding)}
    del row["id"]
    if claim_id := claim.id:
        database.run(claims.update().filter_by(id=claim_id).values(row))
        database.run(claim_images.delete().filter_by(claim_id=claim_id))
    else:
        claim_id = database.run(claims.insert().returning(claims.c.id), **row).scalar_one()
    database.run(claim_images.insert(), claim_id=claim_id, **vars(pictures))
    return claim_id


def erase(database: Database, where: Sequence[ColumnElement[bool]]) -> int:
    doomed = claim_images.c.claim_id.in_(select(claims.c.id).where(*where))
    database.run(claim_images.delete().where(doomed))
    if erased := database.run(claims.delete().where(*where)).rowcount:
        database.erase_on_commit(claims)
    return erased
