"""A gallery on a PostgreSQL server, named by a URL whose password no message may hold."""

import re

from sqlalchemy import URL, create_engine, make_url
from sqlalchemy.exc import ArgumentError

from petid.errors import GalleryError
from petid.store.database import Database

_ANY_URL = re.compile(r"\s*[\w+]{2,}://|postgres(ql)?:/")  # a Path turns :// into :/
_SCHEMES = ("postgresql", "postgres", "postgresql+psycopg")
_IDLE_CONNECTIONS = 8
# A writer that has vanished with its machine would otherwise hold the lock for hours.
_SETTINGS = (
    "-c lock_timeout=60s -c tcp_keepalives_idle=20 -c tcp_keepalives_interval=5"
    " -c tcp_keepalives_count=4"
)
_TOO_LONG = "54000"  # SQLSTATE of a key that no index can hold


def is_url(place: object) -> bool:
    return bool(_ANY_URL.match(str(place)))


def _parsed(text: str) -> URL:
    try:
        url = make_url(text.strip())
    except ArgumentError, ValueError:
        url = None
    # With an @ in the password, part of it would be taken for the host, and shown.
    if not url or url.drivername not in _SCHEMES or "@" in f"{url.host}{url.database}":
        raise GalleryError(
            "the gallery's URL is not of the form postgresql://USER:PASSWORD@HOST:PORT/DATABASE; "
            "in a password, write @ as %40"
        )
    return url


class PostgresServer(Database):
    is_remote = True

    def __init__(self, address: str) -> None:
        url = _parsed(address)
        shown = URL.create("postgresql", url.username, None, url.host, url.port, url.database)
        settings = {"connect_timeout": "10", "client_encoding": "utf8", **url.query}
        settings["options"] = f"{_SETTINGS} {url.query.get('options', '')}"
        try:
            engine = create_engine(
                url.set(drivername="postgresql+psycopg", query=settings),
                pool_size=_IDLE_CONNECTIONS,
                max_overflow=-1,
                pool_pre_ping=True,  # so that a restart of the server fails no later request
            )
        except ImportError:
            raise GalleryError(
                "PostgreSQL's driver is not installed; install petid with its `postgres` extra"
            ) from None
        super().__init__(engine, str(shown))

    def _explained(self, error: BaseException | None) -> GalleryError:
        if getattr(error, "sqlstate", None) == _TOO_LONG:
            return GalleryError("a name, ref or microchip is too long for PostgreSQL; shorten it")
        return super()._explained(error)

    def _explain(self, error: BaseException | None) -> str:
        cause = str(error).partition("\n")[0]  # later lines may quote a record
        return f"cannot be used ({cause}); check the server and the URL, then try again"
