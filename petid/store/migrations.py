"""Bring a database up to the present schema."""

import os
from collections.abc import Callable

from sqlalchemy import Connection

from petid.errors import GalleryError
from petid.store import history, merges, rows, schema, version_1
from petid.store.database import Database
from petid.store.derived import DerivedStore
from petid.store.records import BoundModel

_FIRST_BUNDLED_MODEL = "a0be28d0ac56bd95"  # version 1 did not record which model was petid's own


def _to_version_2(database: Database, connection: Connection) -> None:
    """Version 1 was SQLite's alone. Its images stay where they are, so this is quick."""
    sql = connection.exec_driver_sql
    replaced = ("events", "merges", "vectors", "revision")
    for index in ("events_by_origin", "merges_by_kept", "photos_by_dog"):
        sql(f"DROP INDEX {index}")
    for table in replaced:
        sql(f"ALTER TABLE {table} RENAME TO old_{table}")
    sql("ALTER TABLE photos RENAME COLUMN dog_id TO pet_id")
    sql("ALTER TABLE photos ADD COLUMN taken TEXT NOT NULL DEFAULT ''")
    sql("CREATE INDEX photos_by_pet ON photos (pet_id)")
    sql("CREATE INDEX photos_by_origin ON photos (origin)")
    _create(database, connection)
    sql("UPDATE revision SET last_photo_id = (SELECT coalesce(max(seq), 0) FROM sqlite_sequence)")

    old_merges = sql("SELECT * FROM old_merges ORDER BY id").mappings()
    records = list(sql("SELECT * FROM dogs").mappings())
    for old in old_merges.all():
        merges.insert(database, merges.Merge(old["kept_id"], old["dog_id"], version_1.gave(old)))
        records.append(old)
    rows.insert_pets(
        database,
        (
            (old.get("dog_id") or old["id"], version_1.values(old), old["enrolled"])
            for old in records
        ),
    )
    for merge in merges.every(database):
        merges.regroup(database, merge.kept_id)
    old_events = sql("SELECT origin, time, action, detail FROM old_events ORDER BY id")
    history.insert(database, version_1.entries(old_events))

    for fingerprint, folder in sql("SELECT fingerprint, folder FROM model").all():
        bundled = fingerprint == _FIRST_BUNDLED_MODEL
        model = BoundModel(fingerprint, fingerprint, os.fsdecode(folder), bundled)
        DerivedStore(database).set_model(model)
    sql(
        "INSERT INTO features SELECT photo_id, 'nose',"
        " coalesce((SELECT fingerprint FROM model), ''), features, ridges FROM descriptions"
    )
    sql("INSERT INTO vectors SELECT photo_id, 'nose', vector FROM old_vectors")
    sql("INSERT INTO adaptations SELECT 'nose', state FROM adaptation")
    for table in ("dogs", "descriptions", "model", "adaptation", *(f"old_{t}" for t in replaced)):
        sql(f"DROP TABLE {table}")


def _to_version_3(_: Database, connection: Connection) -> None:
    connection.exec_driver_sql("ALTER TABLE photos ADD COLUMN pet_box TEXT NOT NULL DEFAULT ''")


MIGRATIONS: dict[int, Callable[[Database, Connection], None]] = {2: _to_version_2, 3: _to_version_3}
"""Step n takes a database from version n - 1 to n. A blank one gets the present tables at once."""


def _create(database: Database, connection: Connection) -> None:
    schema.metadata.create_all(connection)
    database.run(schema.revision.insert(), **dict.fromkeys(schema.revision.c.keys(), 0))


def _usable_version(database: Database) -> int:
    if (version := database.stored_version()) > schema.VERSION:
        raise GalleryError(
            f"{database.name} was written by a newer petid (schema {version}, and this one reads"
            f" up to {schema.VERSION}); upgrade petid"
        )
    return version


def upgrade(database: Database) -> None:
    """Run the migrations that the database lacks, all or none."""
    if _usable_version(database) == schema.VERSION:
        return
    with database.transaction(has_schema=False) as connection:
        if version := _usable_version(database):  # another process may have been first
            for step in range(version + 1, schema.VERSION + 1):
                MIGRATIONS[step](database, connection)
        else:
            _create(database, connection)
        database.mark_version()
