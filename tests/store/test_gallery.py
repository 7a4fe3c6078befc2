import re

import pytest

from petid.errors import GalleryError
from petid.store.records import Photo, Record
from tests.store.samples import Gallery, contents, photo


def names(dogs):
    return [dog.name for dog in dogs]


def test_a_dog_is_there_after_reopening(gallery_file):
    record = Record("Bella", "007", "Ann", "'); DROP TABLE dogs; --")
    whole, crop = photo("a"), photo("b", whole=False)
    dog = gallery_file.add_dog(record, [whole, crop])
    gallery_file.close()
    with Gallery(gallery_file.path) as reopened:
        assert reopened.dogs() == [dog]
        assert (dog.record, dog.photos, reopened.photo_count()) == (record, 2, 2)
        assert re.fullmatch(r"D-[A-Z2-9]{8}", dog.id)
        first, second = reopened.photos(dog.id)
        assert first == Photo(first.id, dog.id, whole.sha256, "a.jpg", whole.box, first.added)
        assert reopened.with_digest(crop.sha256) == [second] == [reopened.photo(second.id)]
        assert (reopened.picture(first.id), reopened.crop(first.id)) == (whole.picture, whole.crop)
        assert reopened.picture(second.id) == crop.crop


@pytest.mark.parametrize("fields", [("",), (" \n",), ("Bella", 7)])
def test_a_record_needs_a_name_and_text(fields):
    with pytest.raises(GalleryError):
        Record(*fields)


def test_dogs_are_paged_by_name(gallery):
    for name in ("zoe", "Éclair", "Bella", "ace", "Fido"):
        gallery.add_dog(Record(name), [])
    assert names(gallery.dogs()) == ["ace", "Bella", "Éclair", "Fido", "zoe"]
    assert names(gallery.dogs(offset=1, limit=2)) == ["Bella", "Éclair"]
    assert names(gallery.dogs("l", offset=1)) == ["Éclair"]


@pytest.mark.parametrize("search", ["éCLAIR", "E\u0301cl", "%", "_", "0042", "STRASSE", "바둑"])
def test_search_is_literal_and_caseless_in_every_field(gallery, search):
    dog = gallery.add_dog(Record("Éclair", "0042", "Hauptstraße", "100% good_dog 바둑이"), [])
    gallery.add_dog(Record("Rex"), [])
    assert gallery.dogs(search) == gallery.dogs(dog.id.lower()) == [dog]
    assert (gallery.count(search), gallery.count()) == (1, 2)


def test_find_takes_an_id_or_a_name_that_means_one_dog(gallery):
    first, second, zoe = (gallery.add_dog(Record(n), []) for n in ("Bella", "Bella", "Zoë"))
    assert gallery.find(second.id.lower()) == second
    assert gallery.find("zoë") == zoe
    assert (gallery.named("Zoe\u0308"), gallery.named("zoë")) == ([zoe], [])
    with pytest.raises(GalleryError, match=", ".join(sorted([first.id, second.id]))):
        gallery.find("Bella")
    with pytest.raises(GalleryError, match="no pet 'Rex'"):
        gallery.find("Rex")


def test_a_microchip_is_found_however_it_is_spaced(gallery):
    dog = gallery.add_dog(Record("Bella", "098 102-334"), [])
    gallery.add_dog(Record("Rex"), [])
    assert gallery.with_microchip("098102334") == [dog]
    assert gallery.with_microchip("98102334") == gallery.with_microchip("") == []


def test_a_name_from_an_undecodable_folder_is_stored_and_found(gallery):
    dog = gallery.add_dog(Record("caf\udce9"), [])
    assert dog.name == "caf\ufffd"
    assert gallery.named("caf\udce9") == [dog]


def test_a_photo_is_added_once_and_its_id_is_never_reused(gallery):
    dog = gallery.add_dog(Record("Bella"), [photo("a")])
    assert gallery.add_photos(dog.id, [photo("a"), photo("b"), photo("b")]) == 1
    removed = gallery.photos(dog.id)[-1].id
    gallery.remove_photo(removed)
    gallery.add_photos(dog.id, [photo("c")])
    assert gallery.photos(dog.id)[-1].id > removed
    with pytest.raises(GalleryError, match="no photo"):
        gallery.crop(removed)


def test_every_change_is_in_the_history(gallery):
    dog = gallery.add_dog(Record("Bela", owner="Ann", notes="shy"), [photo("a")])
    assert gallery.edit(dog.id, name="Bella", owner="").record == Record("Bella", notes="shy")
    gallery.edit(dog.id, name="Bella")
    gallery.remove_photo(gallery.photos(dog.id)[0].id)
    assert [(event.action, event.detail) for event in gallery.history(dog.id)] == [
        ("enrolled", "Bela"),
        ("photo added", "a.jpg"),
        ("edited", 'name from "Bela" to "Bella"'),
        ("edited", "owner cleared"),
        ("photo removed", "a.jpg"),
    ]


@pytest.mark.parametrize(
    "change",
    [
        lambda gallery, dog: gallery.edit(dog.id, name=""),
        lambda gallery, dog: gallery.add_photos("nobody", [photo("x")]),
        lambda gallery, dog: gallery.remove("nobody"),
        lambda gallery, dog: gallery.remove_photo(99),
        lambda gallery, dog: gallery.merge(dog.id, dog.id),
        lambda gallery, dog: gallery.merge(dog.id, "nobody"),
        lambda gallery, dog: gallery.unmerge(dog.id),
    ],
)
def test_a_refused_change_changes_nothing(gallery, change):
    dog = gallery.add_dog(Record("Bella"), [photo("a")])
    before = contents(gallery)
    with pytest.raises(GalleryError):
        change(gallery, dog)
    assert contents(gallery) == before


@pytest.mark.parametrize(
    "search", ["900000000000001", "900-000", "000 001", "zoe", "LEVRIER", "a17", "o'brien", "soren"]
)
def test_search_forgives_spacing_and_accents_and_covers_refs_and_details(gallery, search):
    fields = {"ref": "A17", "details": {"Breed": "Lévrier", "Vet": "Søren"}}
    dog = gallery.add_dog(Record("Zoë", "900 000 000 000 001", "José O\u2019Brien", **fields))
    gallery.add_dog(Record("Rex", "12", details={"Breed": "Boxer"}))
    assert gallery.dogs(search) == [dog]


def test_a_pet_is_found_by_ref_or_microchip_even_those_of_a_merged_record(gallery):
    bella = gallery.add_dog(Record("Bella", ref="A1"))
    stray = gallery.add_dog(Record("Stray", "900 1", ref="A2"))
    assert [gallery.find(text) for text in ("a1", "A2", "9001")] == [bella, stray, stray]
    merged = gallery.merge(bella.id, stray.id)
    assert [gallery.find(text) for text in ("a1", "A2", "9001")] == [merged] * 3


def test_cats_are_listed_apart_and_kept_out_of_the_dogs_index(gallery):
    rex = gallery.add_dog(Record("Rex", status="lost"), [photo("a")])
    tom = gallery.add_dog(Record("Tom", species="cat"), [photo("b")])
    assert (gallery.dogs(), gallery.pets(species="cat"), gallery.pets()) == (
        [rex],
        [tom],
        [rex, tom],
    )
    assert (gallery.count(), gallery.count(species=None), gallery.pets(status="lost")) == (
        1,
        2,
        [rex],
    )
    assert [member[1] for member in gallery.derived.members()] == [rex.id]
    assert gallery.covers([rex.id, tom.id, "nobody"]) == {rex.id: 1, tom.id: 2}
