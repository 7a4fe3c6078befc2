from datetime import date

import pytest

from petid import Record, draw_nose
from petid.errors import GalleryError


def listed(registry, *pet, **options):
    return [(p.lost.name, p.found.name, p.basis) for p in registry.lost_and_found(*pet, **options)]


@pytest.fixture
def lost(shelter, seen):
    shelter.enroll(Record("Ada", status="lost"), seen("ginger"))
    shelter.enroll("At home", seen("tabby", 2))
    record = Record("Tom", status="lost", status_date="2026-01-31", status_place="Mill Lane")
    return shelter.enroll(record, seen("tabby")).pet


def test_enrolling_either_side_shows_the_other(shelter, lost, seen):
    found = shelter.enroll(Record("Stray", status="found"), seen("tabby", 1))
    [pair] = found.pairs
    assert (pair.lost, pair.found, pair.basis) == (lost, found.pet, "looks")
    assert [shelter.gallery.photo(i).pet_id for i in pair.photo_ids] == [lost.id, found.pet.id]
    assert shelter.lost_and_found() == shelter.lost_and_found("Tom") == [pair]
    assert shelter.lost_and_found("Ada") == shelter.lost_and_found("At home") == []

    assert shelter.enroll(Record("Dog", status="found"), seen("collie")).pairs == ()
    [reverse] = shelter.enroll(Record("Lassie", status="lost"), seen("collie", 1)).pairs
    assert reverse.found.name == "Dog"


def test_a_pair_is_dismissed_restored_and_reunited(either_database, shelter, lost, seen):
    shelter.enroll(Record("Stray", status="found"), seen("tabby", 1))
    with pytest.raises(GalleryError, match="both lost"):
        shelter.dismiss_pair("Tom", "Ada")
    shelter.dismiss_pair("Tom", "Stray")
    assert listed(shelter) == []
    assert [pair.dismissed for pair in shelter.lost_and_found(dismissed=True)] == [True]
    shelter.dismiss_pair("Stray", "Tom", undo=True)
    assert listed(shelter) == [("Tom", "Stray", "looks")]
    shelter.reunite("Tom", "Stray")
    tom = shelter.gallery.pet(lost.id)
    assert (tom.status, tom.status_date) == ("reunited", str(date.today()))
    assert listed(shelter, dismissed=True) == []


def test_close_ups_are_paired_by_their_nose_prints(shelter):
    for name, status, dog, view in (
        *(("Bella", "lost", 1, 0), ("Rex", "lost", 2, 0)),
        *(("Stray 1", "found", 1, 1), ("Stray 2", "found", 3, 0)),
    ):
        shelter.enroll(Record(name, status=status), draw_nose(dog, view), cropped=True, force=True)
    assert listed(shelter) == listed(shelter, "Bella") == [("Bella", "Stray 1", "nose")]
