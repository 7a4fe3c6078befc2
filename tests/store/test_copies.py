"""People back a gallery up by copying its file."""

import shutil
from pathlib import Path, PureWindowsPath

import pytest

from petid.store.records import Record
from petid.store.sqlite import file_uri
from tests.store.samples import Gallery, photo


def names_in(path):
    with Gallery(path) as gallery:
        return [dog.name for dog in gallery.dogs()]


def crash_after(gallery, name):
    """The files as a kill would leave them, with the last change in the log alone."""
    with Gallery(gallery.path) as reader, reader.snapshot():
        gallery.add_dog(Record(name), [photo(name, repeats=9000)])
        for suffix in ("", "-wal"):
            shutil.copy(f"{gallery.path}{suffix}", f"crashed.db{suffix}")
    assert Path("crashed.db-wal").stat().st_size


def test_the_file_of_an_open_and_idle_gallery_holds_everything(gallery_file):
    gallery_file.add_dog(Record("Bella"), [photo("a")])
    assert names_in(shutil.copy(gallery_file.path, "first.db")) == ["Bella"]
    with Gallery(gallery_file.path) as reader:
        with reader.snapshot():
            gallery_file.add_dog(Record("Rex"))
        assert names_in(shutil.copy(gallery_file.path, "second.db")) == ["Bella", "Rex"]


def test_a_crashed_gallery_gets_its_own_log_back(gallery_file):
    gallery_file.add_dog(Record("Bella"))
    crash_after(gallery_file, "Rex")
    assert names_in("crashed.db") == ["Bella", "Rex"]


@pytest.mark.parametrize("dogs_between", [1, 60])
def test_a_copy_put_back_after_a_crash_opens_as_it_was(gallery_file, dogs_between):
    gallery_file.add_dog(Record("Bella"), [photo("a")])
    shutil.copy(gallery_file.path, "copy.db")
    for number in range(dogs_between):
        gallery_file.add_dog(Record("Later", notes="long " * 200), [photo(number)])
    crash_after(gallery_file, "Rex")
    shutil.copy("copy.db", "crashed.db")
    assert names_in("crashed.db") == ["Bella"]
    assert Path("crashed.db").read_bytes() == Path("copy.db").read_bytes()
    assert Path("crashed.db-wal.set-aside").exists()


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (r"\\server\share\a b.db", "file:////server/share/a%20b.db"),
        (r"C:\#.db", "file:///C:/%23.db"),
    ],
)
def test_a_windows_path_becomes_a_uri_with_no_host(path, uri):
    assert file_uri(PureWindowsPath(path)) == uri
