"""Transactions and snapshots on a database that threads and processes share."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, CursorResult, Engine, Executable, Table, select
from sqlalchemy.exc import DBAPIError

from petid.errors import GalleryError, UnavailableError
from petid.store import schema

_LOCK_REVISION = select(schema.revision.c.additions).with_for_update()


class _ThreadState(threading.local):
    connection: Connection | None = None
    writing = False
    erased: frozenset[Table] | None = None


class Database:
    """Lends a connection to each thread for as long as it is in a transaction or snapshot.

    It speaks PostgreSQL, which `postgres.PostgresServer` connects to; `sqlite.SqliteFile` adds what
    a file needs.
    """

    is_remote = False  # then those who use it may share no disk

    def __init__(self, engine: Engine, name: str) -> None:
        self.name = name  # for messages, so without a password
        self._engine = engine
        self._thread = _ThreadState()
        self._closed = False

    def close(self) -> None:
        """Close idle connections now, and busy ones as their threads finish with them."""
        self._closed = True
        self._engine.dispose()

    def rows(self, query: Executable, /, **values: object) -> Sequence[Any]:
        """Every row of a query, read in this thread's transaction or else in a snapshot."""
        if self._thread.connection is None:
            with self.snapshot():
                return self.rows(query, **values)
        try:  # not `_explaining`, as this runs for each row of a table
            return self._joined(writing=False).execute(query, values).all()
        except DBAPIError as error:
            raise self._explained(error.orig) from error.orig

    def value(self, query: Executable, /, **values: object) -> Any:
        """The first cell of a query, or None."""
        return next((row[0] for row in self.rows(query, **values)), None)

    def run(self, change: Executable, /, **values: object) -> CursorResult[Any]:
        """Execute a change inside this thread's transaction."""
        with self._explaining():
            return self._joined(writing=True).execute(change, values)

    def run_each(self, change: Executable, rows: Sequence[Mapping[str, object]]) -> None:
        if rows:
            with self._explaining():
                self._joined(writing=True).execute(change, rows)

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Read the database as it is now, whatever others commit meanwhile."""
        if self._thread.connection is not None:
            with self._explaining():
                yield self._joined(writing=False)
            return
        with self._borrowed(writing=False) as connection:
            self._begin_reading(connection)
            yield connection

    @contextmanager
    def transaction(self, *, has_schema: bool = True) -> Iterator[Connection]:
        """Keep all of the block's changes or none. An inner block that fails undoes only itself."""
        if self._thread.connection is not None:
            with self._savepoint() as connection:
                yield connection
            return
        with self._borrowed(writing=True) as connection:
            self._begin_writing(connection, has_schema)
            yield connection
            self._commit(self._joined(writing=True))

    def erase_on_commit(self, *tables: Table) -> None:
        """Have what this transaction deletes leave the disk, as far as the database allows."""
        self._thread.erased = (self._thread.erased or frozenset()) | set(tables)

    def stored_version(self) -> int:
        """The schema's version, 0 if the database is blank."""
        with self.snapshot() as connection:
            found = connection.exec_driver_sql(  # as of the snapshot, unlike to_regclass()
                "SELECT 1 FROM pg_tables"
                " WHERE tablename = 'revision' AND schemaname = current_schema()"
            )
            return self.value(select(schema.revision.c.schema_version)) if found.all() else 0

    def mark_version(self) -> None:
        self.run(schema.revision.update().values(schema_version=schema.VERSION))

    def _begin_reading(self, connection: Connection) -> None:
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        connection.exec_driver_sql("SELECT 1")  # the first read fixes the view

    def _begin_writing(self, connection: Connection, has_schema: bool) -> None:
        # One writer at a time: checks hold until the commit, and photo IDs commit in order.
        if has_schema:
            connection.execute(_LOCK_REVISION)
        else:
            connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('petid'))")

    def _commit(self, connection: Connection) -> None:
        connection.commit()

    def _is_undone(self, connection: Connection) -> bool:
        """Whether the database has ended the transaction by itself."""
        return connection.invalidated

    def _before_return(self, connection: Connection, wrote: bool) -> None:
        """Called between a transaction's or snapshot's end and its connection's return."""

    def _explain(self, error: BaseException | None) -> str:
        return f"cannot be used ({error})"

    @contextmanager
    def _savepoint(self) -> Iterator[Connection]:
        connection = self._joined(writing=True)
        with self._explaining():
            connection.exec_driver_sql("SAVEPOINT inner_block")
            try:
                yield connection
            except BaseException:
                if not self._is_undone(connection):
                    connection.exec_driver_sql("ROLLBACK TO inner_block")
                raise
            finally:
                if not self._is_undone(connection):
                    connection.exec_driver_sql("RELEASE inner_block")

    def _joined(self, *, writing: bool) -> Connection:
        connection = self._thread.connection
        if connection is None or (writing and not self._thread.writing):
            raise RuntimeError("changes need a transaction, and one cannot start in a snapshot")
        if self._is_undone(connection):
            raise UnavailableError(
                f"an earlier error undid this change to {self.name}; start it again"
            )
        return connection

    @contextmanager
    def _borrowed(self, *, writing: bool) -> Iterator[Connection]:
        if self._closed:
            raise GalleryError(f"{self.name} has been closed; open it again")
        with self._explaining(), self._engine.connect() as connection:
            state = self._thread
            state.connection, state.writing, state.erased = connection, writing, None
            try:
                yield connection
            finally:
                state.connection = None
                connection.rollback()
                if not connection.invalidated:
                    self._before_return(connection, writing)
                    if self._closed:
                        connection.invalidate()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            raise self._explained(error.orig) from error.orig

    def _explained(self, error: BaseException | None) -> GalleryError:
        """From the driver's error, as SQLAlchemy's own text would quote the user's records."""
        return UnavailableError(" ".join(f"{self.name} {self._explain(error)}".splitlines()))
