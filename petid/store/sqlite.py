"""What a gallery in one SQLite file needs: locks, erasure, and a file that can be copied."""

import os
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path, PurePath
from typing import cast
from urllib.parse import quote

from sqlalchemy import Connection, QueuePool, create_engine
from sqlalchemy.exc import DBAPIError

from petid.errors import GalleryError
from petid.store import schema
from petid.store.database import Database

APPLICATION_ID = int.from_bytes(b"PtID")
LOCK_WAIT_SECONDS = 60.0
ERASE_WAIT_SECONDS = 5.0
_CHECKPOINT_WAIT_SECONDS = 0.02
_POLL_SECONDS = 0.005  # SQLite's own wait is not used, because Ctrl-C cannot interrupt it

_PRAGMAS = (
    "synchronous = FULL",  # a commit reaches the disk before it is acknowledged
    "fullfsync = ON",  # which on macOS takes more than fsync
    "foreign_keys = ON",
    "secure_delete = ON",
    "temp_store = MEMORY",  # no records in temporary files
)

_NO_ACCESS = "cannot be opened for writing; check the permissions of the file and its folder"
_EXPLANATIONS = {
    sqlite3.SQLITE_BUSY: "is locked by another program; try again when that has finished",
    sqlite3.SQLITE_CANTOPEN: _NO_ACCESS,
    sqlite3.SQLITE_CORRUPT: "is damaged; restore it from a backup or an exported archive",
    sqlite3.SQLITE_FULL: "cannot grow because the disk is full; free some space and try again",
    sqlite3.SQLITE_IOERR: "met a disk error; check that the disk is not full and try again",
    sqlite3.SQLITE_NOTADB: "is not a petid gallery, or is damaged; choose another file",
    sqlite3.SQLITE_READONLY: _NO_ACCESS,
}


def file_uri(path: PurePath) -> str:
    """SQLite takes no host in a URI, so a Windows share's name must be part of the path."""
    text = path.as_posix()
    return "file://" + quote(os.fsencode(text if text.startswith("/") else f"/{text}"), safe="/:")


class SqliteFile(Database):
    """The write-ahead log is emptied into the file after each change, or by the read that held
    that up. So whenever nothing is going on, the file alone is the whole gallery.

    A crash can still leave a log, which SQLite would replay onto whatever file has the name. Each
    change therefore records when it was `written`, and its `log_base`: that same time for the
    state on which the log began. A log belongs to a file whose own time lies between the two.
    """

    def __init__(self, path: Path) -> None:
        self._uri = file_uri(path.resolve())
        self._log = Path(f"{path.resolve()}-wal")
        engine = create_engine(
            "sqlite://", creator=self._connect, poolclass=QueuePool, pool_size=0, max_overflow=-1
        )
        super().__init__(engine, str(path))
        if self._has_log() and self._is_log_foreign():
            self._log.replace(f"{self._log}.set-aside")
            Path(f"{path.resolve()}-shm").unlink(missing_ok=True)

    def stored_version(self) -> int:
        with self.snapshot() as connection:
            application, version, tables = connection.exec_driver_sql(
                "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
                " FROM pragma_application_id, pragma_user_version"
            ).one()
        if application != APPLICATION_ID and (application or version or tables):
            raise GalleryError(f"{self.name} is not a petid gallery; choose another file")
        return int(version)

    def mark_version(self) -> None:
        super().mark_version()
        connection = self._joined(writing=True)
        connection.exec_driver_sql(f"PRAGMA application_id = {APPLICATION_ID}")
        connection.exec_driver_sql(f"PRAGMA user_version = {schema.VERSION}")

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            f"{self._uri}?mode=rw",
            timeout=0,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )
        try:
            for pragma in _PRAGMAS:
                _when_unlocked(connection, f"PRAGMA {pragma}")
        except BaseException:
            connection.close()
            raise
        return connection

    def _begin_reading(self, connection: Connection) -> None:
        connection.begin()
        _run(connection, "BEGIN", "PRAGMA schema_version")  # the first read fixes the view

    def _begin_writing(self, connection: Connection, has_schema: bool) -> None:
        connection.begin()
        if not has_schema:
            _run(connection, "PRAGMA journal_mode = WAL")  # which the file remembers
        _run(connection, "BEGIN IMMEDIATE")
        if has_schema:
            _run(
                connection,
                f"UPDATE revision SET written = max(written + 1, {time.time_ns()}),"
                f" log_base = {'log_base' if self._has_log() else 'written'}",
            )

    def _commit(self, connection: Connection) -> None:
        # secure_delete misses the stale copy that a row can leave when it moves between pages.
        # Emptying a table zeroes all of its pages, without the cost of a VACUUM of the photos.
        for table in self._thread.erased or ():
            _run(
                connection,
                f"CREATE TEMP TABLE survivors AS SELECT * FROM {table.name}",
                f"DELETE FROM {table.name}",
                f"INSERT INTO {table.name} SELECT * FROM temp.survivors",
                "DROP TABLE temp.survivors",
            )
        connection.commit()

    def _is_undone(self, connection: Connection) -> bool:
        # SQLite rolls back by itself when the disk is full.
        return connection.invalidated or not _driver(connection).in_transaction

    def _before_return(self, connection: Connection, wrote: bool) -> None:
        wait = _CHECKPOINT_WAIT_SECONDS if self._thread.erased is None else ERASE_WAIT_SECONDS
        deadline = time.monotonic() + wait * wrote
        with suppress(sqlite3.Error):  # the change is committed, and the next one tries again
            while self._has_log():
                checkpoint = _driver(connection).execute("PRAGMA wal_checkpoint(TRUNCATE)")
                if not checkpoint.fetchall()[0][0] or time.monotonic() >= deadline:
                    return
                time.sleep(_POLL_SECONDS)

    def _explain(self, error: BaseException | None) -> str:
        unforeseen = f"{super()._explain(error)}; restore it from a backup if this persists"
        return _EXPLANATIONS.get(_primary_code(error), unforeseen)

    def _has_log(self) -> bool:
        try:
            return self._log.stat().st_size > 0
        except OSError:
            return False

    def _is_log_foreign(self) -> bool:
        """Neither connection can write, so a wrong log is never replayed."""
        query = "SELECT log_base, written FROM revision"
        with (
            suppress(sqlite3.Error),  # no verdict on a file that cannot be read by itself
            closing(sqlite3.connect(f"{self._uri}?mode=ro", uri=True)) as with_log,
            closing(sqlite3.connect(f"{self._uri}?immutable=1", uri=True)) as alone,
        ):
            try:
                with_log.execute("BEGIN")  # no checkpoint can pass this view
                [(base, last)] = with_log.execute(query).fetchall()
            except sqlite3.DatabaseError as error:
                corrupt = _primary_code(error) == sqlite3.SQLITE_CORRUPT
                return corrupt and alone.execute("PRAGMA quick_check").fetchall() == [("ok",)]
            return not base <= alone.execute(query).fetchall()[0][1] <= last
        return False


def _driver(connection: Connection) -> sqlite3.Connection:
    return cast(sqlite3.Connection, connection.connection.driver_connection)


def _run(connection: Connection, *statements: str) -> None:
    for sql in statements:
        try:
            _when_unlocked(_driver(connection), sql)
        except sqlite3.Error as error:
            raise DBAPIError(sql, None, error) from error


def _when_unlocked(connection: sqlite3.Connection, sql: str) -> None:
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    while True:
        try:
            connection.execute(sql).fetchall()
            return
        except sqlite3.OperationalError as error:
            if _primary_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() >= deadline:
                raise
            time.sleep(_POLL_SECONDS)


def _primary_code(error: BaseException | None) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
