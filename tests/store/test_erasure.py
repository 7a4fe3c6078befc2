import random
import re

from petid.store import sqlite
from petid.store.records import Record
from tests.store.samples import Gallery, photo


def on_disk(gallery):
    return b"".join(file.read_bytes() for file in gallery.path.parent.iterdir())


def secret_dog(gallery, label="secret"):
    record = Record(f"{label} name", f"{label} chip", f"{label} owner", f"{label} notes")
    return gallery.add_dog(record, [photo(label, repeats=3000)])


def test_a_removed_dog_leaves_no_bytes_while_the_gallery_is_open_elsewhere(gallery):
    kept = gallery.add_dog(Record("Rex"), [photo("kept")])
    dog, absorbed = secret_dog(gallery), secret_dog(gallery, "secret twin")
    gallery.derived.set_vectors([(gallery.photos(dog.id)[0].id, b"secret vector")])
    gallery.edit(dog.id, name="secret alias")
    gallery.merge(dog.id, absorbed.id, force=True)
    with Gallery(gallery.path) as elsewhere:
        assert b"secret twin owner" in on_disk(gallery)
        with gallery.transaction():
            gallery.remove(dog.id)
        assert elsewhere.dogs() == [kept]
        left = on_disk(gallery)
    for trace in ("secret", dog.id, absorbed.id, photo("secret").sha256):
        assert trace.encode() not in left
    assert photo("kept").crop in left


def test_a_dog_merged_by_mistake_leaves_no_details_with_the_other(gallery):
    kept = gallery.add_dog(Record("Rex"), [])
    gallery.merge(kept.id, secret_dog(gallery).id)
    gallery.remove(gallery.unmerge(kept.id).id)
    assert b"secret" not in on_disk(gallery)


def test_a_removed_photo_leaves_no_bytes(gallery):
    gallery.remove_photo(gallery.photos(secret_dog(gallery).id)[0].id)
    assert b"<secret>" not in on_disk(gallery)


def test_records_that_moved_between_pages_leave_no_stale_copy(gallery):
    chance = random.Random(0)
    with gallery.transaction():
        marks = [f"{chance.random()}<{number}>" for number in range(1000)]
        ids = [gallery.add_dog(Record(m, m, m, m * chance.randint(1, 9)), []).id for m in marks]
        removed = chance.sample(range(1000), 700)
        for number in removed:
            gallery.remove(ids[number])
    left = {int(number) for number in re.findall(rb"\d{5}<(\d+)>", on_disk(gallery))}
    assert left == set(range(1000)) - set(removed)


def test_erasure_held_up_by_a_long_read_finishes_afterwards(gallery, monkeypatch):
    monkeypatch.setattr(sqlite, "ERASE_WAIT_SECONDS", 0)
    dog = secret_dog(gallery)
    with Gallery(gallery.path) as reader:
        with reader.snapshot():
            gallery.remove(dog.id)
            assert reader.dogs() == [dog]
        gallery.add_dog(Record("Rex"), [])
        assert b"secret" not in on_disk(gallery)
