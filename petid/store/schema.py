"""The gallery's tables, and bringing a file up to them."""

from petid.errors import GalleryError
from petid.store.database import Database

APPLICATION_ID = int.from_bytes(b"PtID")

# `origin` is the record that a photo or event was first filed under. A merge leaves it alone,
# which is what lets the merge be undone. Large values have tables of their own, never scanned.
_VERSION_1 = """
CREATE TABLE dogs (
    id TEXT PRIMARY KEY, enrolled TEXT NOT NULL,
    name TEXT NOT NULL, microchip TEXT NOT NULL, owner TEXT NOT NULL, notes TEXT NOT NULL,
    name_key TEXT NOT NULL, microchip_key TEXT NOT NULL, search_key TEXT NOT NULL
);
CREATE INDEX dogs_by_name ON dogs (name_key, id);
CREATE INDEX dogs_by_microchip ON dogs (microchip_key);
CREATE TABLE photos (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    dog_id TEXT NOT NULL, origin TEXT NOT NULL,
    sha256 TEXT NOT NULL, source TEXT NOT NULL, added TEXT NOT NULL,
    x0 INTEGER NOT NULL, y0 INTEGER NOT NULL, x1 INTEGER NOT NULL, y1 INTEGER NOT NULL,
    signature BLOB NOT NULL
);
CREATE INDEX photos_by_dog ON photos (dog_id);
CREATE INDEX photos_by_digest ON photos (sha256);
CREATE TABLE images (
    photo_id INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE,
    crop BLOB NOT NULL, picture BLOB
);
CREATE TABLE descriptions (
    photo_id INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE,
    features BLOB NOT NULL, ridges BLOB NOT NULL
);
CREATE TABLE vectors (
    photo_id INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE, vector BLOB NOT NULL
);
CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    origin TEXT NOT NULL, time TEXT NOT NULL, action TEXT NOT NULL, detail TEXT NOT NULL
);
CREATE INDEX events_by_origin ON events (origin);
CREATE TABLE merges (
    id INTEGER PRIMARY KEY, kept_id TEXT NOT NULL, dog_id TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL, microchip TEXT NOT NULL, owner TEXT NOT NULL, notes TEXT NOT NULL,
    enrolled TEXT NOT NULL,
    gave_microchip TEXT NOT NULL, gave_owner TEXT NOT NULL, gave_notes TEXT NOT NULL
);
CREATE INDEX merges_by_kept ON merges (kept_id);
CREATE TABLE model (fingerprint TEXT NOT NULL, folder BLOB NOT NULL);
CREATE TABLE adaptation (state BLOB NOT NULL);
CREATE TABLE revision (additions INTEGER NOT NULL, rewrites INTEGER NOT NULL);
INSERT INTO revision VALUES (0, 0)
"""

MIGRATIONS = (_VERSION_1,)
"""Script n takes a file from version n to n + 1. Append to this; never edit a released script."""


def stored_version(database: Database) -> int:
    """The file's schema version, 0 if it is blank. Refuses a file that we must not write to."""
    [(application, version, tables)] = database.rows(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    )
    if application != APPLICATION_ID and (application or version or tables):
        raise GalleryError(f"{database.path} is not a petid gallery; choose another file")
    if version > len(MIGRATIONS):
        raise GalleryError(
            f"{database.path} was written by a newer petid (schema {version}, and this one reads"
            f" up to {len(MIGRATIONS)}); upgrade petid"
        )
    return int(version)


def upgrade(database: Database) -> None:
    """Run the migrations that the file lacks, all or none."""
    if stored_version(database) == len(MIGRATIONS):
        return
    database.use_write_ahead_log()
    with database.transaction():
        for script in MIGRATIONS[stored_version(database) :]:  # another process may have been first
            for statement in script.split(";"):  # executescript() would commit half-way
                database.run(statement)
        database.run(f"PRAGMA application_id = {APPLICATION_ID}")
        database.run(f"PRAGMA user_version = {len(MIGRATIONS)}")
