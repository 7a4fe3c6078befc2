"""Connections and transactions on one SQLite file, shared by threads and processes."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from petid.errors import GalleryError
from petid.store.keys import storable

LOCK_WAIT_SECONDS = 60.0
ERASE_WAIT_SECONDS = 5.0
_POLL_SECONDS = 0.05  # SQLite's own wait is kept short because Ctrl-C cannot interrupt it

_PRAGMAS = (
    "synchronous = FULL",  # a commit reaches the disk before it is acknowledged
    "fullfsync = ON",  # which on macOS takes more than fsync
    "foreign_keys = ON",
    "secure_delete = ON",
    "temp_store = MEMORY",  # no records in temporary files
    "journal_size_limit = 67108864",  # give the disk back after a reindex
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


class _ThreadState(threading.local):
    connection: sqlite3.Connection | None = None
    writing = False
    erasing = False
    to_scrub: frozenset[str] = frozenset()


class Database:
    """Lends a connection to each thread for as long as it is in a transaction or snapshot."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._uri = f"{path.resolve().as_uri()}?mode=rw"
        self._thread = _ThreadState()
        self._pool_lock = threading.Lock()
        self._idle: list[sqlite3.Connection] = []
        self._closed = False
        self._erasure_pending = False

    def close(self) -> None:
        """Close idle connections now, and busy ones as their threads finish with them."""
        if self._erasure_pending and not self._closed:
            self._empty_log(wait=0)
        with self._pool_lock:
            self._closed = True
            while self._idle:
                self._idle.pop().close()

    def rows(self, sql: str, *values: object) -> list[Any]:
        """Every row of a query, read in this thread's transaction or else in a snapshot."""
        with self.snapshot() as connection:
            return connection.execute(sql, _storable(values)).fetchall()

    def run(self, sql: str, *values: object) -> sqlite3.Cursor:
        """Execute a change inside this thread's transaction."""
        with self._explaining():
            return self._joined(writing=True).execute(sql, _storable(values))

    @contextmanager
    def snapshot(self) -> Iterator[sqlite3.Connection]:
        """Read the file as it is now, whatever others commit meanwhile."""
        if self._thread.connection is not None:
            with self._explaining():
                yield self._joined(writing=False)
            return
        with self._borrowed(writing=False) as connection:
            connection.execute("BEGIN")
            _when_unlocked(connection, "PRAGMA schema_version")  # the first read fixes the view
            yield connection

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Keep all of the block's changes or none. An inner block that fails undoes only itself."""
        if self._thread.connection is not None:
            with self._savepoint():
                yield
            return
        self._thread.erasing, self._thread.to_scrub = False, frozenset()
        with self._borrowed(writing=True) as connection:
            _when_unlocked(connection, "BEGIN IMMEDIATE")
            yield
            for table in self._thread.to_scrub:
                self._scrub(table)
            self.run("COMMIT")
        if self._thread.erasing:
            self._empty_log(wait=ERASE_WAIT_SECONDS)
        elif self._erasure_pending:
            self._empty_log(wait=0)

    def erase_on_commit(self, *tables: str) -> None:
        """Have what this transaction deletes leave the write-ahead log, and scrub `tables`."""
        self._thread.erasing = True
        self._thread.to_scrub |= set(tables)

    def use_write_ahead_log(self) -> None:
        """Let readers and a writer work at once. The file remembers the choice."""
        with self._borrowed(writing=False) as connection:
            _when_unlocked(connection, "PRAGMA journal_mode = WAL")

    def _scrub(self, table: str) -> None:
        # secure_delete misses the stale copy that a row can leave when it moves between pages.
        # Emptying the table zeroes all of its pages, without the cost of a VACUUM of the photos.
        self.run(f"CREATE TEMP TABLE survivors AS SELECT * FROM {table}")
        self.run(f"DELETE FROM {table}")
        self.run(f"INSERT INTO {table} SELECT * FROM temp.survivors")
        self.run("DROP TABLE temp.survivors")

    def _empty_log(self, wait: float) -> None:
        # A long read elsewhere, such as an export, still needs the old pages. The deletion is
        # committed, so that is no failure: the next change or close tries again.
        deadline = time.monotonic() + wait
        self._erasure_pending = True
        with suppress(GalleryError), self._borrowed(writing=False) as connection:
            while connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                if time.monotonic() >= deadline:
                    return
                time.sleep(_POLL_SECONDS)
            self._erasure_pending = False

    @contextmanager
    def _savepoint(self) -> Iterator[None]:
        self.run("SAVEPOINT inner_block")
        connection = self._joined(writing=True)
        try:
            yield
        except BaseException:
            if connection.in_transaction:
                self.run("ROLLBACK TO inner_block")
            raise
        finally:
            if connection.in_transaction:
                self.run("RELEASE inner_block")

    def _joined(self, *, writing: bool) -> sqlite3.Connection:
        connection = self._thread.connection
        if connection is None or (writing and not self._thread.writing):
            raise RuntimeError("changes need a transaction, and one cannot start in a snapshot")
        if not connection.in_transaction:  # SQLite rolls back by itself when the disk is full
            raise GalleryError(f"an earlier error undid this change to {self.path}; start it again")
        return connection

    @contextmanager
    def _borrowed(self, *, writing: bool) -> Iterator[sqlite3.Connection]:
        with self._pool_lock:
            if self._closed:
                raise GalleryError(f"{self.path} has been closed; open it again")
            connection = self._idle.pop() if self._idle else None
        with self._explaining():
            connection = connection or self._connect()
            try:
                self._thread.connection, self._thread.writing = connection, writing
                yield connection
            finally:
                self._thread.connection = None
                connection.rollback()
                with self._pool_lock:
                    if self._closed:
                        connection.close()
                    else:
                        self._idle.append(connection)

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self._uri,
            timeout=_POLL_SECONDS,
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

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            unforeseen = f"cannot be used ({error}); restore it from a backup if this persists"
            explanation = _EXPLANATIONS.get(_primary_code(error), unforeseen)
            raise GalleryError(" ".join(f"{self.path} {explanation}".splitlines())) from error


def _when_unlocked(connection: sqlite3.Connection, sql: str) -> None:
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    while True:
        try:
            connection.execute(sql).fetchall()
            return
        except sqlite3.OperationalError as error:
            if _primary_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() >= deadline:
                raise
            time.sleep(_POLL_SECONDS / 10)


def _primary_code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _storable(values: tuple[object, ...]) -> list[object]:
    return [storable(value) if isinstance(value, str) else value for value in values]
