from dataclasses import replace

import pytest

from petid import Record
from petid.errors import ClashError, DoubtError, GalleryError, StaleError
from petid.store import writes
from tests.store.samples import photo


@pytest.fixture
def gallery(office):
    return office.gallery


@pytest.fixture
def add(office, gallery):
    def enrol(name, *photos, **fields):
        pet = office.enroll(Record(name, **fields), new=True).dog
        with gallery.transaction():
            writes.add_photos(gallery.database, pet.id, list(map(photo, photos)))
        return gallery.pet(pet.id)

    return enrol


def test_two_edits_of_one_field_clash_and_of_two_fields_are_both_kept(office, gallery, add):
    bella = add("Bella", notes="shy", details={"Breed": "Pug"})
    shown = {"owner": "", "notes": "shy", "details": {"Breed": "Pug"}}
    with office.acting_as("Ann"):
        gallery.edit(bella.id, owner="", notes="bites", details={"Breed": "Pug"}, seen=shown)
    with pytest.raises(ClashError) as stop:
        gallery.edit(bella.id, owner="Cy", notes="limps", seen=shown)
    assert [(c.field, c.ours, c.theirs) for c in stop.value.clashes] == [
        ("notes", "bites", "limps")
    ]
    assert stop.value.pet == gallery.pet(bella.id) and not stop.value.pet.owner
    with office.acting_as("Bo"):
        saved = gallery.edit(bella.id, owner="Cy", notes="shy", seen=shown)
    assert (saved.owner, saved.notes) == ("Cy", "bites")
    assert [(event.actor, event.detail) for event in gallery.history(bella.id)[1:]] == [
        ("Ann", 'notes from "shy" to "bites"'),
        ("Bo", 'owner from "" to "Cy"'),
    ]


@pytest.mark.parametrize("colleague", ["merges", "unmerges"])
@pytest.mark.parametrize(
    "click",
    [
        lambda gallery, shown, spare: gallery.remove(shown.id, seen=shown.version),
        lambda gallery, shown, spare: gallery.unmerge(shown.id, seen=shown.version),
        lambda gallery, shown, spare: gallery.remove_photo(2, pet_id=shown.id, seen=shown.version),
        lambda gallery, shown, spare: gallery.move_photo(
            2, spare.id, pet_id=shown.id, seen=shown.version
        ),
        lambda gallery, shown, spare: gallery.merge(
            spare.id, shown.id, seen=(spare.version, shown.version)
        ),
    ],
)
def test_a_click_on_a_stale_page_is_refused_with_the_fresh_record(gallery, add, colleague, click):
    bella, rex, luna, spare = (add(name, name) for name in ("Bella", "Rex", "Luna", "Spare"))
    shown = gallery.merge(bella.id, rex.id)
    if colleague == "merges":
        gallery.merge(bella.id, luna.id)
    else:
        gallery.unmerge(bella.id)
    before = gallery.dogs()
    with pytest.raises(StaleError) as stop:
        click(gallery, shown, spare)
    assert (gallery.dogs(), stop.value.pet) == (before, gallery.pet(bella.id))


def test_a_page_of_a_record_that_has_gone_leads_to_its_holder(gallery, add):
    bella, rex = add("Bella"), add("Rex")
    merged = gallery.merge(bella.id, rex.id)
    with pytest.raises(StaleError) as stop:
        gallery.remove(rex.id, seen=rex.version)
    assert stop.value.pet == merged
    gallery.edit(bella.id, owner="Ann")  # which leaves the page good for a removal
    gallery.remove(bella.id, seen=merged.version)
    with pytest.raises(StaleError, match="erased"):
        gallery.edit(bella.id, owner="Bo", seen={"owner": ""})


def test_another_dogs_microchip_is_questioned_and_the_audit_lists_it(registry):
    gallery, rex = registry.gallery, registry.enroll(Record("Rex", "900 001")).dog
    luna = registry.enroll("Luna").dog
    with pytest.raises(DoubtError, match=rex.id) as stop:
        gallery.edit(luna.id, microchip="900-001")
    assert registry.audit() == []
    gallery.edit(luna.id, microchip="900-001", consent=stop.value.consent)
    [finding] = registry.audit()
    assert (finding.kind, [dog.name for dog in finding.dogs]) == ("same microchip", ["Luna", "Rex"])
    registry.dismiss(finding)
    assert registry.audit() == []
    assert registry.audit(dismissed=True) == [replace(finding, dismissed=True)]
    registry.dismiss(finding, undo=True)
    assert registry.audit() == [finding]


def test_no_merge_or_undoing_puts_one_chip_on_two_dogs_unasked(office, gallery, add):
    bella, rex = add("Bella", microchip="1"), add("Rex", microchip="2")
    with pytest.raises(DoubtError, match="has microchip 1") as stop:
        gallery.merge(bella.id, rex.id)
    gallery.merge(bella.id, rex.id, consent=stop.value.consent)
    with pytest.raises(DoubtError, match="microchip 2 is Bella"):
        office.enroll(Record("Luna", "2"))
    gallery.edit(bella.id, microchip="2")
    with pytest.raises(DoubtError, match="microchip 2 is Bella"):
        gallery.unmerge(bella.id)
    assert gallery.count() == 1


def test_a_moved_photo_stays_moved_when_a_merge_is_undone(gallery, add):
    bella, rex, luna = add("Bella"), add("Rex", "a"), add("Luna")
    gallery.merge(bella.id, rex.id)
    assert gallery.move_photo(1, luna.id).pet_id == luna.id
    assert (gallery.unmerge(bella.id).photos, gallery.pet(luna.id).photos) == (0, 1)
    with pytest.raises(GalleryError, match="has this photo already"):
        gallery.move_photo(1, luna.id)


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"microchip": "9.85112E+14"}, "rounded_number"),
        ({"ref": "a1"}, "ref_taken"),
        ({"species": "rabbit"}, "bad_choice"),
        ({"status": "adopted"}, "bad_choice"),
        ({"status_date": "01/02/2026"}, "bad_date"),
        ({"details": {" ": "x"}}, "no_heading"),
    ],
)
def test_a_bad_value_is_refused_on_enrolling_and_on_editing(office, gallery, add, fields, code):
    add("Rex", ref="A1")
    luna = add("Luna")
    for change in (lambda: add("Max", **fields), lambda: gallery.edit(luna.id, **fields)):
        with pytest.raises(GalleryError) as stop:
            change()
        assert stop.value.reason.code == code
    assert (gallery.count(), gallery.pet(luna.id)) == (2, luna)
