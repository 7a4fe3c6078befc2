import pytest

from petid.errors import GalleryError
from petid.store.records import Record
from tests.store.samples import photo


def sources(gallery, dog):
    return [stored.source for stored in gallery.photos(dog.id)]


def test_a_merge_loses_no_field_and_can_be_undone(gallery):
    keep = gallery.add_dog(Record("Bella", "001", "", "shy"), [photo("a")])
    other = gallery.add_dog(Record("Stray", "002", "Ann", "limps"), [photo("a"), photo("b")])
    photos, history = gallery.photos(other.id), gallery.history(other.id)

    merged = gallery.merge(keep.id, other.id, force=True)
    notes = f"shy\nMerged from {other.id}, name: Stray; microchip: 002; notes: limps"
    assert (merged.record, merged.photos) == (Record("Bella", "001", "Ann", notes), 3)
    assert gallery.dogs() == [merged]
    assert set(history) < set(gallery.history(keep.id))
    assert gallery.last_merged(keep.id)
    with pytest.raises(GalleryError, match=f"merged into {keep.id}"):
        gallery.find(other.id)

    assert gallery.unmerge(keep.id) == other
    assert gallery.dogs() == [keep, other]
    assert gallery.photos(other.id) == photos
    assert gallery.history(other.id)[:-2] == history
    assert [event.action for event in gallery.history(keep.id)[-2:]] == ["merged", "unmerged"]
    assert not gallery.last_merged(keep.id)


def test_changes_made_after_a_merge_outlast_its_undoing(gallery):
    keep = gallery.add_dog(Record("Bella"), [photo("a")])
    other = gallery.add_dog(Record("Stray", "002", "Ann"), [photo("b"), photo("c")])
    merged = gallery.merge(keep.id, other.id)
    gallery.edit(keep.id, owner="Bob", notes=merged.notes + "vaccinated")
    gallery.remove_photo(gallery.photos(keep.id)[-1].id)
    gallery.add_photos(keep.id, [photo("d")])

    assert gallery.unmerge(keep.id).record == other.record
    assert gallery.dog(keep.id).record == Record("Bella", "", "Bob", "vaccinated")
    assert (sources(gallery, keep), sources(gallery, other)) == (["a.jpg", "d.jpg"], ["b.jpg"])


def test_merges_of_merged_records_are_undone_latest_first(gallery):
    a, b, c, d = (gallery.add_dog(Record(name), [photo(name)]) for name in "abcd")
    b_with_c = gallery.merge(b.id, c.id)
    gallery.merge(a.id, b.id)
    gallery.merge(a.id, d.id)
    assert [gallery.unmerge(dog.id) for dog in (a, a, b)] == [d, b_with_c, c]
    assert gallery.dogs() == [a, b, c, d]
    assert sources(gallery, c) == ["c.jpg"]
