"""A PostgreSQL server of one's own, on loopback, for tests and trials."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

INSTALL = "install PostgreSQL (apt install postgresql)"
PASSWORD = "scratch-password"


def programs() -> Path | None:
    """The folder of the server's programs, which Debian keeps off the PATH."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=""
    )
    return Path(found).resolve().parent if found else None


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class ScratchPostgres:
    def __init__(self, folder: Path, durable: bool) -> None:
        self._folder, self._port = folder, free_port()
        self._user = "nobody" if os.name != "nt" and os.geteuid() == 0 else None  # it refuses root
        self.url = f"postgresql://petid:{PASSWORD}@127.0.0.1:{self._port}/postgres"
        (folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(folder, self._user)
            shutil.chown(folder / "password", self._user)
        self._run(
            "initdb", "-U", "petid", "-E", "UTF8", "-A", "scram-sha-256", "-N", "--pwfile=password"
        )
        with (folder / "data/postgresql.conf").open("a") as settings:
            settings.write(
                f"port = {self._port}\nlisten_addresses = '127.0.0.1'\n"
                f"unix_socket_directories = ''\nfsync = {durable}\n"
            )

    def _run(self, program: str, *arguments: str) -> None:
        command = [f"{programs()}/{program}", "-D", "data", *arguments]
        subprocess.run(
            command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL
        )

    def start(self) -> None:
        self._run("pg_ctl", "start", "-l", "log")

    def crash(self) -> None:
        """Stop without a checkpoint, so that the next start has to recover."""
        if (self._folder / "data/postmaster.pid").exists():
            self._run("pg_ctl", "stop", "-m", "immediate")

    def blank_url(self) -> str:
        """Of a new schema, which is far quicker to make than a database."""
        import psycopg

        name = f"gallery_{secrets.token_hex(4)}"
        with psycopg.connect(self.url) as connection:
            connection.execute(f"CREATE SCHEMA {name}")
        return f"{self.url}?options=-csearch_path%3D{name}"


@contextmanager
def scratch_postgres(durable: bool = True) -> Iterator[ScratchPostgres]:
    if not programs():
        raise SystemExit(INSTALL)
    with tempfile.TemporaryDirectory(prefix="petid-postgres-") as folder:
        server = ScratchPostgres(Path(folder), durable)
        try:
            server.start()
            yield server
        finally:
            server.crash()
