import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from petid.errors import GalleryError
from petid.store import schema
from petid.store.gallery import gallery_place
from petid.store.records import BoundModel, Dog, Record
from tests.store.samples import Gallery, photo

VERSION_1 = Path(__file__).with_name("version_1.sql").read_text()


def build(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return path


def test_the_default_path_follows_the_environment(tmp_path, monkeypatch):
    monkeypatch.delenv("PETID_GALLERY", raising=False)
    assert gallery_place().parts[-2:] == ("petid", "gallery.db")
    monkeypatch.setenv("PETID_GALLERY", str(tmp_path / "é #1 100%.db"))
    with Gallery(create=True) as gallery:
        assert gallery.path == tmp_path / "é #1 100%.db"
    assert list(tmp_path.iterdir()) == [gallery.path]


def test_a_missing_gallery_is_not_made(tmp_path):
    with pytest.raises(GalleryError, match="no gallery at"):
        Gallery(tmp_path / "missing.db")
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(os.name != "posix", reason="file modes are POSIX")
def test_new_files_are_private(gallery_file):
    gallery_file.add_dog(Record("Bella"), [])
    assert {file.stat().st_mode & 0o777 for file in gallery_file.path.parent.iterdir()} == {0o600}


@pytest.mark.parametrize("create", [False, True])
@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: build(path, VERSION_1 + "PRAGMA user_version = 99;"), "newer petid"),
        (lambda path: build(path, "CREATE TABLE invoices (total)"), "not a petid gallery"),
        (lambda path: path.write_text("name,microchip\n" * 50), "not a petid gallery"),
        (lambda path: os.truncate(build(path, VERSION_1), 9000), "damaged"),
    ],
)
def test_a_file_that_is_not_ours_to_change_is_refused_untouched(tmp_path, make, message, create):
    path = tmp_path / "file.db"
    make(path)
    before = path.read_bytes()
    with pytest.raises(GalleryError, match=message):
        Gallery(path, create=create)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == {path: before}


def test_a_folder_or_an_impossible_place_is_refused(gallery_file):
    with pytest.raises(GalleryError, match="is a folder"):
        Gallery(gallery_file.path.parent, create=True)
    with pytest.raises(GalleryError, match="choose another place"):
        Gallery(gallery_file.path / "inside.db", create=True)


def test_a_version_1_gallery_opens_whole(tmp_path):
    with Gallery(build(tmp_path / "old.db", VERSION_1)) as gallery:
        assert gallery.database.stored_version() == schema.VERSION
        bella = Dog("D-AAAAAAAA", "Bella", "007", "Ann", "", 2, "2025-01-01T10:00:00+00:00")
        assert gallery.dogs("ANN") == gallery.named("Bella") == [bella]
        assert [stored.box for stored in gallery.photos(bella.id)] == [(1, 2, 3, 4), (5, 6, 7, 8)]
        assert [gallery.crop(1), gallery.picture(1), gallery.picture(2)] == [b"\3", b"\4", b"\5"]
        assert [e.action for e in gallery.history(bella.id)] == ["enrolled", "enrolled", "merged"]
        derived = gallery.derived
        assert derived.model() == BoundModel("abc", "abc", "/models/nose", bundled=False)
        assert derived.adaptation() == b"\x0b"
        assert derived.members()[0] == (1, bella.id, "aa", b"\1", b"\x0a")
        assert derived.features([1]) + derived.ridges([1]) == [b"\6", b"\7"]
        assert gallery.unmerge(bella.id).photos == 1
        assert gallery.add_photos(bella.id, [photo("new")]) == 1
