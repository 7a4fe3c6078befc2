import random
import re

import pytest

from petid.store import sqlite
from petid.store.records import Record
from tests.store.samples import Gallery, photo


def on_disk(gallery):
    return b"".join(file.read_bytes() for file in gallery.path.parent.iterdir())


def secret_dog(gallery, label="secret"):
    record = Record(f"{label} name", f"{label} chip", f"{label} owner", f"{label} notes")
    return gallery.add_dog(record, [photo(label, repeats=3000)])


def test_a_removed_dog_leaves_no_bytes_while_the_gallery_is_open_elsewhere(gallery_file):
    kept = gallery_file.add_dog(Record("Rex"), [photo("kept")])
    dog, absorbed = secret_dog(gallery_file), secret_dog(gallery_file, "secret twin")
    gallery_file.derived.set_vectors([(gallery_file.photos(dog.id)[0].id, b"secret vector")])
    gallery_file.edit(dog.id, name="secret alias")
    gallery_file.merge(dog.id, absorbed.id, force=True)
    with Gallery(gallery_file.path) as elsewhere:
        assert b"secret twin owner" in on_disk(gallery_file)
        with gallery_file.transaction():
            gallery_file.remove(dog.id)
        assert elsewhere.dogs() == [kept]
        left = on_disk(gallery_file)
    for trace in ("secret", dog.id, absorbed.id, photo("secret").sha256):
        assert trace.encode() not in left
    assert photo("kept").crop in left


def test_a_dog_merged_by_mistake_leaves_no_details_with_the_other(gallery_file):
    kept = gallery_file.add_dog(Record("Rex"), [])
    gallery_file.merge(kept.id, secret_dog(gallery_file).id)
    gallery_file.remove(gallery_file.unmerge(kept.id).id)
    assert b"secret" not in on_disk(gallery_file)


def test_a_removed_photo_leaves_no_bytes(gallery_file):
    gallery_file.remove_photo(gallery_file.photos(secret_dog(gallery_file).id)[0].id)
    assert b"<secret>" not in on_disk(gallery_file)


def test_records_that_moved_between_pages_leave_no_stale_copy(gallery_file):
    chance = random.Random(0)
    with gallery_file.transaction():
        marks = [f"{chance.random()}<{number}>" for number in range(1000)]
        ids = [
            gallery_file.add_dog(Record(m, m, m, m * chance.randint(1, 9)), []).id for m in marks
        ]
        removed = chance.sample(range(1000), 700)
        for number in removed:
            gallery_file.remove(ids[number])
    left = {int(number) for number in re.findall(rb"\d{5}<(\d+)>", on_disk(gallery_file))}
    assert left == set(range(1000)) - set(removed)


def test_erasure_held_up_by_a_long_read_finishes_afterwards(gallery_file, monkeypatch):
    monkeypatch.setattr(sqlite, "ERASE_WAIT_SECONDS", 0)
    dog = secret_dog(gallery_file)
    with Gallery(gallery_file.path) as reader:
        with reader.snapshot():
            gallery_file.remove(dog.id)
            assert reader.dogs() == [dog]
        gallery_file.add_dog(Record("Rex"), [])
        assert b"secret" not in on_disk(gallery_file)


@pytest.mark.parametrize("kept_owner", ["", "secret Bo"])
def test_clearing_a_field_erases_it_from_history_and_merged_records(gallery_file, kept_owner):
    gallery = gallery_file
    keep = gallery.add_dog(Record("Bella", owner=kept_owner, notes="shy"))
    other = gallery.add_dog(Record("Stray", owner="secret Ann", notes="limps"))
    gallery.edit(other.id, owner="secret Ann Lee")
    merged = gallery.merge(keep.id, other.id)
    gallery.edit(keep.id, notes=merged.notes + "\nvaccinated")
    assert b"secret" in on_disk(gallery)
    assert "limps" in gallery.edit(keep.id, owner="").notes
    assert b"secret" not in on_disk(gallery)
    assert gallery.unmerge(keep.id).record == Record("Stray", notes="limps")
    assert gallery.dog(keep.id).record == Record("Bella", notes="shy\nvaccinated")


def test_clearing_a_detail_or_a_microchip_erases_its_past(gallery_file):
    dog = gallery_file.add_dog(Record("Bella", "777111", details={"Phone": "secret 1"}))
    gallery_file.edit(dog.id, microchip="777112", details={"phone": "secret 2"})
    assert gallery_file.history(dog.id)[-1].detail == 'Phone from "secret 1" to "secret 2"'
    assert gallery_file.edit(dog.id, microchip="", details={"Phone": ""}).record == Record("Bella")
    assert not re.search(b"secret|77711", on_disk(gallery_file))
