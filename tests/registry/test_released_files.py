"""release_0.1.zip holds a gallery and its archive, as release 0.1.0 wrote them from drawn noses
with its bundled model, and what that release read back from them.
"""

import json
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from dataclasses import astuple
from pathlib import Path

import pytest

from petid import Record, Registry, draw_nose

ROOT = Path(__file__).parents[2]
KILLED_MIGRATION = """
import os, sys
from sqlalchemy import Engine, event
from petid.store.gallery import Gallery

@event.listens_for(Engine, "after_cursor_execute")
def die(connection, cursor, statement, *_):
    cursor.connection.execute("PRAGMA cache_size = 1")  # so that changes reach the disk early
    if statement.startswith(sys.argv[1]):
        os._exit(9)

Gallery("gallery.db")
"""


@pytest.fixture(autouse=True)
def released():
    with zipfile.ZipFile(Path(__file__).with_name("release_0.1.zip")) as files:
        files.extractall()


def assert_whole(gallery):
    written = json.loads(Path("contents.json").read_text(encoding="utf-8"))
    assert len(gallery.dogs()) == len(written) == 3
    for dog, was in zip(gallery.dogs(), written, strict=True):
        assert {field: getattr(dog, field) for field in was["dog"]} == was["dog"]
        photos = [astuple(photo)[:6] for photo in gallery.photos(dog.id)]
        assert json.loads(json.dumps(photos)) == was["photos"]
        assert [list(astuple(event)[:3]) for event in gallery.history(dog.id)] == was["history"]
    with zipfile.ZipFile("archive.zip") as archive:
        assert gallery.crop(3) == archive.read(f"photos/{gallery.find('Zoë').id}/3-nose.png")
    stray = gallery.unmerge(gallery.find("Bella").id)
    assert (stray.record, stray.photos) == (
        Record("Stray 17", "900000000000002", "Bo Lind", "limps"),
        1,
    )
    assert gallery.find("Bella").notes == "shy"


def test_the_gallery_opens_whole_and_names_its_dog_with_the_bundled_model():
    with Registry("gallery.db") as registry:
        assert_whole(registry.gallery)
        assert registry.model_in_use().why.code == "bundled"
        [match] = registry.match(draw_nose(2, 1, side=128), cropped=True)
        assert match.candidates[0].dog.name == "Zoë"
        rex = registry.enroll("Rex", draw_nose(3, side=128), cropped=True, force=True).dog
        assert registry.gallery.photos(rex.id)[0].id == 5  # 4 was removed


def test_the_archive_opens_whole(registry):
    registry.import_from("archive.zip")
    assert_whole(registry.gallery)


def test_the_archive_is_known_as_the_migrated_gallerys_own_past(quick_nose_model):
    with Registry("gallery.db") as registry:
        registry.reindex(quick_nose_model)
        bella = registry.gallery.edit(registry.gallery.find("Bella").id, microchip="", owner="")
        done = registry.import_from("archive.zip")
        assert (done.dogs_present, done.dogs_updated, done.clashes) == (3, 0, ())
        assert registry.gallery.find("Bella") == bella
    left = Path("gallery.db").read_bytes()
    assert [t for t in (b"Ana Silva", b"Bo Lind", b"000 017", b"00000002") if t in left] == []


def test_a_migrated_gallery_has_the_tables_of_a_new_one():
    def layout(path):
        Registry(path).close()
        with closing(sqlite3.connect(path)) as file:
            return set(
                file.execute(
                    "SELECT m.name, c.name FROM sqlite_master m"
                    " LEFT JOIN pragma_table_info(m.name) c WHERE m.name NOT LIKE 'sqlite%'"
                )
            )

    assert layout("gallery.db") == layout("new.db")


@pytest.mark.parametrize("at", ["INSERT INTO pets", "DROP TABLE old_revision"])
def test_a_kill_during_the_migration_leaves_the_old_file(at, monkeypatch):
    def dump(path):
        with closing(sqlite3.connect(path)) as file:
            return [*file.iterdump(), *file.execute("PRAGMA user_version")]

    before = dump(shutil.copy("gallery.db", "before.db"))
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    assert subprocess.run([sys.executable, "-c", KILLED_MIGRATION, at]).returncode == 9
    assert dump("gallery.db") == before
    with Registry("gallery.db") as registry:
        assert_whole(registry.gallery)
