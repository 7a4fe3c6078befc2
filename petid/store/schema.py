"""The gallery's tables, the same on SQLite and PostgreSQL.

`origin` is the record that a photo or event is filed under. A merge leaves it alone, which is what
lets the merge be undone. Large values have tables of their own, which are never scanned. Tables
of users' text are emptied and refilled to erase it, so no foreign key points at them.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Dialect,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

from petid.store.keys import storable
from petid.store.records import FIELDS

VERSION = 3
NOSE, LOOKS = "nose", "looks"  # the traits

metadata = MetaData()


class _Text(TypeDecorator[str]):
    """Takes any Python string, and sorts by code point on either database."""

    impl = Text().with_variant(Text(collation="C"), "postgresql")
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and storable(value)


_Id = BigInteger().with_variant(Integer, "sqlite")  # SQLite numbers the rows of an INTEGER key only


def _texts(*names: str, key: bool = False) -> list[Column[str]]:
    return [Column(name, _Text, nullable=False, primary_key=key) for name in names]


def _numbers(*names: str) -> list[Column[int]]:
    return [Column(name, BigInteger, nullable=False) for name in names]


def _bytes(name: str, nullable: bool = False) -> Column[bytes]:
    return Column(name, LargeBinary, nullable=nullable)


def _serial() -> Column[int]:
    return Column("id", _Id, primary_key=True)


def _of_photo() -> Column[Any]:
    photo = ForeignKey("photos.id", ondelete="CASCADE")
    return Column("photo_id", _Id, photo, primary_key=True, autoincrement=False)


pets = Table(
    "pets",
    metadata,
    *_texts("id", key=True),
    *_texts("holder"),  # the record that it was merged into, at the end of the chain; else ""
    *_texts("enrolled", *FIELDS, "details"),  # details are a JSON object
    *_texts("name_key", "microchip_key", "ref_key", "search_key"),
    *_numbers("version"),
    Index("pets_in_order", "holder", "species", "name_key", "id"),
    Index("pets_by_name", "name_key"),
    Index("pets_by_microchip", "microchip_key"),
    Index("pets_by_ref", "ref_key"),
)
merges = Table(
    "merges",
    metadata,
    _serial(),
    *_texts("kept_id", "pet_id", "gave"),  # a JSON object of the text added to each field
    Index("merges_by_kept", "kept_id"),
    Index("merges_by_pet", "pet_id", unique=True),
)
events = Table(
    "events",
    metadata,
    _serial(),
    *_texts("uid"),  # the same in every copy of the gallery, so an import knows what is new
    *_texts("origin", "time", "action", "detail", "actor"),
    *_texts("fields", "old", "new"),  # a JSON list of the fields changed, and an edit's values
    *_texts("subject"),  # the other record of a merge, or the start of a photo's digest
    Index("events_by_origin", "origin"),
)
erasures = Table("erasures", metadata, *_texts("id_digest", key=True), *_texts("time"))
dismissals = Table(  # pairs that a person has looked at: audit findings, lost and found
    "dismissals",
    metadata,
    *_texts("first_id", "second_id", "kind", "subject", key=True),
    *_texts("time", "actor"),
)

photos = Table(
    "photos",
    metadata,
    Column("id", _Id, primary_key=True, autoincrement=False),
    *_texts("pet_id", "origin", "sha256", "source", "added"),
    *_numbers("x0", "y0", "x1", "y1"),
    _bytes("signature"),
    *_texts("taken"),
    Column("pet_box", _Text, nullable=False, default=""),  # as `records.box_text` writes it
    Index("photos_by_pet", "pet_id"),
    Index("photos_by_origin", "origin"),
    Index("photos_by_digest", "sha256"),
)
images = Table("images", metadata, _of_photo(), _bytes("crop"), _bytes("picture", nullable=True))

features = Table(
    "features",
    metadata,
    _of_photo(),
    *_texts("trait", key=True),
    *_texts("fingerprint"),
    _bytes("features"),
    _bytes("ridges"),
)
vectors = Table("vectors", metadata, _of_photo(), *_texts("trait", key=True), _bytes("vector"))
adaptations = Table("adaptations", metadata, *_texts("trait", key=True), _bytes("state"))
models = Table(
    "models",
    metadata,
    *_texts("trait", key=True),
    *_texts("fingerprint", "model", "thresholds"),
    _bytes("folder"),
    Column("bundled", Boolean, nullable=False),
)
model_files = Table(  # for servers that share the database and no disk
    "model_files", metadata, *_texts("model", "name", key=True), _bytes("content")
)
revision = Table(  # one row, which every write locks first
    "revision",
    metadata,
    *_numbers("schema_version", "additions", "rewrites", "last_photo_id"),
    *_numbers("written", "log_base"),  # see `sqlite.SqliteFile`
)

accounts = Table(
    "accounts", metadata, *_texts("name", key=True), *_texts("role", "password_hash", "created")
)
tokens = Table(
    "tokens",
    metadata,
    *_texts("digest", key=True),
    Column("account", _Text, ForeignKey("accounts.name", ondelete="CASCADE"), nullable=False),
    *_texts("kind", "created", "expires"),
)
claims = Table(  # a row for each photo that was checked
    "claims",
    metadata,
    _serial(),
    *_texts("origin", "case_number", "time", "actor", "sha256", "source"),
    *_texts("finding"),  # a JSON object
    Index("claims_by_origin", "origin"),
    Index("claims_by_digest", "sha256"),
    Index("claims_by_case", "case_number"),
    sqlite_autoincrement=True,  # an erased check's number may be on a report
)
claim_images = Table(
    "claim_images",
    metadata,
    Column("claim_id", _Id, primary_key=True, autoincrement=False),
    *_texts("fingerprint"),
    *map(_bytes, ("signature", "vector", "picture", "crop")),
)
idempotency_keys = Table(
    "idempotency_keys",
    metadata,
    *_texts("account", "key", key=True),
    *_texts("request_digest", "time", "origin", "outcome"),
    Index("idempotency_keys_by_time", "time"),
)
