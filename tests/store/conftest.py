import os
import secrets

import pytest
from sqlalchemy import create_engine

from petid.store.database import Database
from tests.store.samples import Gallery

POSTGRES = os.environ.get("PETID_TEST_POSTGRES")


@pytest.fixture
def gallery_file(tmp_path):
    with Gallery(tmp_path / "gallery.db", create=True) as opened:
        yield opened


@pytest.fixture
def gallery(request):
    """On SQLite or, if one is named, in a schema of its own on a PostgreSQL server."""
    if not POSTGRES:
        yield request.getfixturevalue("gallery_file")
        return
    name = f"test_{secrets.token_hex(4)}"
    engine = create_engine(POSTGRES, connect_args={"options": f"-c search_path={name}"})
    with engine.begin() as connection:
        connection.exec_driver_sql(f"CREATE SCHEMA {name}")
    with Gallery(Database(engine, name), create=True) as opened:
        yield opened
    with engine.begin() as connection:
        connection.exec_driver_sql(f"DROP SCHEMA {name} CASCADE")
    engine.dispose()
