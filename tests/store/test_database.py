import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from sqlalchemy import text

from petid.errors import GalleryError
from petid.store import sqlite
from petid.store.records import Record
from tests.store import samples
from tests.store.samples import Gallery, contents, photo


def test_a_failed_transaction_undoes_everything_in_it(gallery):
    with pytest.raises(KeyboardInterrupt), gallery.transaction():
        gallery.add_dog(Record("Bella"), [photo("a")])
        raise KeyboardInterrupt
    assert (gallery.count(), gallery.photo_count()) == (0, 0)


def test_a_failed_inner_block_undoes_only_itself(gallery):
    with gallery.transaction():
        kept = gallery.add_dog(Record("Bella"), [])
        with pytest.raises(GalleryError), gallery.transaction():
            gallery.add_dog(Record("Rex"), [])
            gallery.remove("nobody")
    assert gallery.dogs() == [kept]


def test_a_snapshot_does_not_see_another_threads_changes(gallery):
    with ThreadPoolExecutor(1) as pool, gallery.snapshot():
        pool.submit(gallery.add_dog, Record("Bella"), []).result()
        assert gallery.count() == 0
        with pytest.raises(RuntimeError, match="snapshot"):
            gallery.add_dog(Record("Rex"), [])
    assert gallery.count() == 1


def test_threads_share_one_gallery(gallery):
    with ThreadPoolExecutor(8) as pool:
        written = pool.map(samples.write_dogs, [gallery] * 4, "abcd")
        read = pool.map(samples.count_torn_reads, [gallery] * 4)
        assert {dog for dogs in written for dog in dogs} == set(gallery.dogs())
        assert list(read) == [0] * 4


def test_four_writers_and_four_readers_create_and_share_one_file(tmp_path):
    path, context = tmp_path / "new" / "gallery.db", multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(8, context, context.Barrier(8).wait) as pool:
        writers = [pool.submit(samples.opened, path, samples.write_dogs, name) for name in "abcd"]
        readers = [pool.submit(samples.opened, path, samples.count_torn_reads) for _ in range(4)]
        acknowledged = {dog for writer in writers for dog in writer.result()}
        assert [reader.result() for reader in readers] == [0] * 4
    with Gallery(path) as gallery:
        assert set(gallery.dogs()) == acknowledged
        assert (gallery.count(), gallery.photo_count()) == (40, 80)


def test_a_lock_held_too_long_is_explained(gallery_file, monkeypatch):
    monkeypatch.setattr(sqlite, "LOCK_WAIT_SECONDS", 0.1)
    with gallery_file.transaction(), Gallery(gallery_file.path) as other:
        assert other.count() == 0
        with pytest.raises(GalleryError, match="locked by another program"):
            other.add_dog(Record("Bella"), [])


@pytest.mark.parametrize(
    ("pragma", "message"),
    [("max_page_count = 1", "disk is full"), ("query_only = 1", "permissions")],
)
def test_a_full_or_read_only_disk_leaves_the_gallery_as_it_was(gallery_file, pragma, message):
    gallery_file.add_dog(Record("Bella"), [photo("a")])
    before = contents(gallery_file)
    with gallery_file.database.snapshot() as connection:
        connection.exec_driver_sql(f"PRAGMA {pragma}").close()
    with pytest.raises(GalleryError, match=message):
        gallery_file.add_dog(Record("Rex"), [photo("b", repeats=50_000)])
    assert contents(gallery_file) == before


def test_carrying_on_after_a_full_disk_cannot_commit_half_a_transaction(gallery_file):
    gallery_file.database.rows(text("PRAGMA max_page_count = 1"))
    with pytest.raises(GalleryError, match="earlier error"), gallery_file.transaction():
        gallery_file.add_dog(Record("Bella"), [])
        with pytest.raises(GalleryError, match="disk is full"):
            gallery_file.add_dog(Record("Rex"), [photo("b", repeats=50_000)])
        gallery_file.add_dog(Record("Fido"), [])
    assert gallery_file.count() == 0


def test_a_closed_gallery_says_so(gallery):
    gallery.close()
    with pytest.raises(GalleryError, match="closed"):
        gallery.count()
