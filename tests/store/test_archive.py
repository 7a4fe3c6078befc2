import sys
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from petid.errors import GalleryError, OutputError
from petid.store import archive_reader, sqlite
from petid.store.archive_import import import_archive
from petid.store.archive_writer import export_archive
from petid.store.records import ImportSummary, Record
from tests.store.samples import Gallery, contents, derive, photo

TEXT = st.text(max_size=12) | st.text("'\"=+-@,;\\/. \t\r\n\0\ufeff1é", max_size=6)
RECORDS = st.builds(Record, TEXT.filter(str.strip), TEXT, TEXT, TEXT)
DOGS = st.lists(st.tuples(RECORDS, st.lists(TEXT, max_size=2)), max_size=5)


@pytest.fixture
def empty(tmp_path):
    with Gallery(tmp_path / "other.db", create=True) as opened:
        yield opened


@pytest.fixture
def archive(gallery, tmp_path):
    gallery.add_dog(Record("../Bella", "007", notes="=1+1"), [photo("a"), photo("b", whole=False)])
    gallery.add_dog(Record("Rex"), [photo("c")])
    assert export_archive(gallery, tmp_path / "out.zip") == 2
    return tmp_path / "out.zip"


def rewrite(archive, name, change):
    """Repack with one entry changed, or left out if `change` gives None."""
    with zipfile.ZipFile(archive) as old:
        entries = {entry: old.read(entry) for entry in old.namelist()}
    entries[name] = change(entries.get(name))
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as new:
        for entry, data in entries.items():
            if data is not None:
                new.writestr(entry, data)


@settings(max_examples=30, derandomize=True, deadline=None, database=None)
@given(DOGS, st.lists(st.integers(0, 99), max_size=3))
@example([(Record("'=x", "-1", "'-1", "long, " * 30_000), ["\r"]), (Record(" a "), ["'"])], [0])
def test_everything_survives_export_and_import(dogs, merges):
    with (
        tempfile.TemporaryDirectory() as folder,
        Gallery(Path(folder, "old.db"), create=True) as old,
        Gallery(Path(folder, "new.db"), create=True) as new,
    ):
        with old.transaction():
            old.remove(old.add_dog(Record("leaves a gap in the IDs"), [photo("gap")]).id)
            ids = []
            for record, sources in dogs:
                photos = [replace(photo(s, whole=len(s) % 2, repeats=2), source=s) for s in sources]
                ids.append(old.add_dog(record, photos).id)
            kept = []
            for choice in merges[: max(len(ids) - 1, 0)]:
                other = ids.pop(choice % len(ids))
                kept.append(old.merge(ids[choice % len(ids)], other, force=True).id)
        archive = Path(folder, "out.zip")
        assert export_archive(old, archive) == len(ids)
        assert import_archive(new, archive, derive) == ImportSummary(len(ids), old.photo_count(), 0)
        assert import_archive(new, archive, derive) == ImportSummary(0, 0, len(ids))
        assert contents(new) == contents(old)
        for dog_id in reversed(kept):
            assert new.unmerge(dog_id, force=True) == old.unmerge(dog_id, force=True)
            assert (new.dogs(), new.derived.members()) == (old.dogs(), old.derived.members())


def test_an_archive_holds_plain_photos_and_no_formula(gallery, archive):
    bella = gallery.find("../Bella").id
    with zipfile.ZipFile(archive) as opened:
        assert opened.read(f"photos/{bella}/1.jpg") == photo("a").picture
        assert opened.read(f"photos/{bella}/2-nose.png") == photo("b").crop
        assert f"{bella},../Bella,007,,'=1+1," in opened.read("dogs.csv").decode()
        assert "Bella" not in "".join(opened.namelist())


@pytest.mark.parametrize("name", ["gallery.db", "gallery.db-wal", "link.zip"])
def test_export_never_overwrites_the_gallery(gallery_file, tmp_path, name):
    dog = gallery_file.add_dog(Record("Bella"), [])
    (tmp_path / "link.zip").symlink_to(gallery_file.path)
    with pytest.raises(OutputError, match="gallery itself"):
        export_archive(gallery_file, tmp_path / name)
    assert gallery_file.dogs() == [dog]


def test_interruptions_leave_the_earlier_archive_and_the_gallery_whole(gallery, archive, empty):
    def interrupt(task, done, total):
        if done == 2:
            raise KeyboardInterrupt

    before = archive.read_bytes()
    with pytest.raises(KeyboardInterrupt):
        export_archive(gallery, archive, interrupt)
    assert archive.read_bytes() == before
    with pytest.raises(KeyboardInterrupt):
        import_archive(empty, archive, derive, interrupt)
    assert (empty.count(), empty.photo_count()) == (0, 0)


def test_others_may_write_while_deriving(archive, empty, monkeypatch):
    monkeypatch.setattr(sqlite, "LOCK_WAIT_SECONDS", 0)

    def derive_while(change):
        def meddling(crops):
            with Gallery(empty.path) as other:
                change(other)
            return derive(crops)

        return meddling

    import_archive(empty, archive, derive_while(lambda g: import_archive(g, archive, derive)))
    assert (empty.count(), empty.photo_count()) == (2, 3)
    for dog in empty.dogs():
        empty.remove(dog.id)
    meddling = derive_while(lambda g: g.add_dog(Record("Fido"), [photo("f")]))
    import_archive(empty, archive, meddling, restore_erased=True)
    assert (empty.count(), empty.photo_count()) == (3, 4)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("petid-archive.json", lambda _: b'{"format_version": 4}', "newer petid"),
        ("petid-archive.json", lambda _: b"[]", "no format version"),
        ("petid-archive.json", lambda _: None, "missing"),
        ("../escape.jpg", lambda _: b"x", "outside"),
        ("/escape.jpg", lambda _: b"x", "outside"),
        ("photos\\..\\..\\escape.jpg", lambda _: b"x", "outside"),
        ("large.jpg", lambda _: bytes(2_000_001), "over 2 MB"),
        ("bomb.jpg", lambda _: bytes(1_000_000), "times its size"),
        ("dogs.csv", lambda text: text.replace(b"name", b"nom"), "other columns"),
        ("dogs.csv", lambda text: text.replace(b"Rex", b""), "or a name"),
        ("dogs.csv", lambda text: text.replace(b"D-", b"../"), "valid ID"),
        ("dogs.csv", lambda text: text + text.splitlines()[-1], "listed twice"),
        ("dogs.csv", lambda text: text.splitlines()[0], "not listed"),
        ("photos.csv", lambda text: text.replace(b",30,", b",wide,"), "row 2"),
        ("photos.csv", lambda text: text.replace(b"3.jpg", b"9.jpg"), "missing"),
    ],
)
def test_a_bad_archive_is_refused_before_any_work(
    archive, empty, monkeypatch, name, change, message
):
    monkeypatch.setattr(archive_reader, "MAX_ENTRY_BYTES", 2_000_000)
    monkeypatch.setattr(archive_reader, "EXPANSION_ALLOWANCE_BYTES", 100_000)
    rewrite(archive, name, change)
    with pytest.raises(GalleryError, match=message):
        import_archive(empty, archive, lambda crops: pytest.fail("derived"))
    assert empty.count() == 0


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-100], lambda data: data.replace(b"\xff\xd8<c>", b"\xff\xd8<x>")]
)
def test_a_damaged_archive_adds_nothing(archive, empty, damage):
    archive.write_bytes(damage(archive.read_bytes()))
    with pytest.raises(GalleryError, match="cannot import"):
        import_archive(empty, archive, derive)
    assert empty.count() == 0


def test_export_replaces_only_an_archive_of_the_same_gallery(gallery, archive, empty):
    table, before = Path("intake.csv"), archive.read_bytes()
    table.write_text("name\nRex\n")
    with pytest.raises(OutputError, match="not an archive"):
        export_archive(gallery, table)
    with pytest.raises(OutputError, match="holds 2 records"):
        export_archive(empty, archive)
    empty.add_dog(Record("Fido"))
    with pytest.raises(OutputError, match="holds 2 records"):
        export_archive(empty, archive)
    assert (table.read_text(), archive.read_bytes()) == ("name\nRex\n", before)
    gallery.remove(gallery.find("Rex").id)
    assert export_archive(gallery, archive) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="needs file modes and files with no name")
def test_an_archive_is_private_and_has_no_name_until_it_is_whole(gallery, archive):
    archive.chmod(0o644)
    before, during = set(archive.parent.iterdir()), []
    export_archive(gallery, archive, lambda *_: during.append(set(archive.parent.iterdir())))
    assert during == [before] * 3
    assert archive.stat().st_mode & 0o777 == 0o600


def test_elsewhere_the_next_export_removes_a_killed_ones_draft(gallery, archive, monkeypatch):
    monkeypatch.delattr("os.O_TMPFILE", raising=False)
    drafts = []
    export_archive(gallery, archive, lambda *_: drafts.extend(archive.parent.glob(".out*")))
    drafts[0].write_bytes(b"as a kill would leave it")
    export_archive(gallery, archive)
    assert not drafts[0].exists()
