"""Enrolling and searching by looks, with real cats and dogs."""

import shutil
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from petid import Record, Registry, draw_nose, verify
from petid.errors import DoubtError, EnrolmentError, GalleryError, InputError
from petid.media.decode import read_photo, resize
from petid.registry.extracting import FeatureExtractor
from petid.reports.rows import MATCH_COLUMNS, match_row
from petid.traits.looks.describe import LooksDescriber
from petid.traits.looks.find import PetFinder
from tests.spoiling import saved

PETS = ("ginger", "tabby", "collie", "spaniel")


@pytest.fixture
def enrolled(shelter, seen):
    return {pet: shelter.enroll(pet, seen(pet)).pet for pet in PETS}


def ask(registry, photo, **options):
    [match] = registry.match(photo, **options)
    return match


def names(match):
    return [each.pet.name for each in match.candidates]


def codes(result):
    return [reason.code for reason in result.reasons]


def mistaken(capture, certainty=1.0):
    """As if the recogniser had given the other species."""
    [sighting] = capture.in_view.sightings
    species = "dog" if sighting.species == "cat" else "cat"
    other = replace(sighting, species=species, certainty=certainty)
    return replace(capture, in_view=replace(capture.in_view, sightings=(other,)))


def test_a_nose_is_asked_for_only_once_one_is_enrolled(shelter, enrolled, seen):
    assert "compare the photos" in ask(shelter, seen("collie")).reason
    shelter.enroll("Rex", draw_nose(1), cropped=True)
    assert "photograph its nose" in ask(shelter, seen("collie")).reason


def test_looks_shortlist_the_species_and_never_name(either_database, shelter, enrolled, seen):
    assert [pet.species for pet in enrolled.values()] == ["cat", "cat", "dog", "dog"]
    for pet, other in (("tabby", "ginger"), ("collie", "spaniel")):
        match = ask(shelter, seen(pet, 1))
        row = dict(zip(MATCH_COLUMNS, match_row(match), strict=True))
        assert names(match) == [pet, other] and match.candidates[0].resembles
        assert (row["verdict"], row["dog"], row["basis"]) == ("review", "", "looks")
        assert (row["species"], row["reused"]) == (enrolled[pet].species, "")
    assert ask(shelter, seen("tuxedo")).verdict == "review"
    assert set(names(ask(shelter, seen("tabby", 1), species="dog"))) == {"collie", "spaniel"}
    with pytest.raises(InputError, match="no nose print"):
        shelter.evidence(match.candidates[0])


def test_nothing_named_dog_holds_a_cat(shelter, seen, album):
    done = shelter.enroll("Tom", seen("tabby"))
    [candidate] = ask(shelter, seen("tabby", 1)).candidates
    assert (done.dog, candidate.dog, candidate.pet) == (None, None, done.pet)
    assert (shelter.gallery.dogs(), shelter.gallery.photos(done.pet.id)[0].dog_id) == ([], "")
    with pytest.raises(GalleryError, match="is a cat"):
        shelter.gallery.dog(done.pet.id)
    Path("more.csv").write_text(
        f"name,species,photo\nAda,,{album.photo('ginger')}\nBo,cat,\nRex,,\n"
    )
    bulk = shelter.enroll_from("more.csv")
    assert (bulk.dogs_added, bulk.cats_added, bulk.problems, bulk.warnings) == (1, 2, (), ())


def test_a_species_that_is_not_enrolled_is_named_as_such(shelter, seen, things):
    shelter.enroll("Rex", seen("collie"))
    match = ask(shelter, seen("tabby"))
    assert (match.verdict, match.reason, match.candidates) == (
        "unknown",
        "no cat is enrolled yet",
        (),
    )
    shelter.enroll("Tom", seen("tabby"))
    assert codes(ask(shelter, draw_nose(1), species="cat", cropped=True)) == ["no_cat"]
    nothing = ask(shelter, things[1])
    assert nothing.verdict == "retake" and "no cat or dog" in nothing.reason


def test_a_misrecognised_photo_loses_no_pet(shelter, seen):
    tom = shelter.enroll("Tom", mistaken(seen("tabby"))).pet
    shelter.enroll("Ada", seen("ginger"))
    match = ask(shelter, seen("tabby", 1))
    assert (tom.species, names(match)) == ("dog", ["Tom", "Ada"])
    assert "other_species" in codes(match)
    shelter.gallery.edit(tom.id, species="cat")
    assert "other_species" not in codes(ask(shelter, seen("tabby", 1)))
    shelter.gallery.edit(tom.id, species="dog")  # now on a person's word
    assert names(ask(shelter, seen("tabby", 1))) == ["Ada"]


def test_a_dog_that_is_taken_for_a_cat_is_not_ruled_out(shelter, seen):
    shelter.enroll("Drawn", draw_nose(1), cropped=True)
    unsure = ask(shelter, mistaken(seen("collie", 1), 0.8))
    assert (unsure.verdict, codes(unsure)) == ("retake", ["unsure_species"])
    shelter.enroll(Record("Lassie", species="dog"), seen("collie"))
    match = ask(shelter, mistaken(seen("collie", 1)))
    assert (match.verdict, names(match)) == ("review", ["Lassie"])
    shelter.enroll("Tom", seen("tabby"))
    assert names(ask(shelter, mistaken(seen("collie", 1), 0.8))) == ["Lassie", "Tom"]


def test_a_cat_is_not_ruled_out_by_a_dogs_nose_that_came_with_it(shelter, seen):
    shelter.enroll(Record("Tom", species="cat"), seen("tabby"))
    photos = [seen("tabby", 1), *shelter.capture(draw_nose(1), cropped=True)]
    assert next(shelter.match(photos, together=True)).verdict != "unknown"


def test_no_nose_rules_out_a_dog_that_was_enrolled_as_a_cat(shelter, seen, album):
    assert shelter.enroll("Rex", mistaken(seen("terrier"))).pet.species == "cat"
    match = ask(shelter, album.nosed(1))
    assert (match.verdict, names(match)) == ("review", ["Rex"])


def test_a_species_given_later_counts_as_if_given_at_once(shelter, seen, album):
    [later], [at_once] = (
        shelter.capture(each, species="cat") for each in (seen(album.nosed(1)), album.nosed(1))
    )
    assert (later.noses, later.pet_boxes) == (at_once.noses, at_once.pet_boxes)


def test_a_first_table_of_photos_warns_of_a_cat_in_a_dogs_record(shelter, album):
    shelter.enroll(Record("Tom", ref="A1"))
    Path("photos.csv").write_text(f"ref,photo\nA1,{album.photo('tabby')}\n")
    assert [each.code for each in shelter.enroll_from("photos.csv").warnings] == ["other_species"]


def test_a_claim_is_the_same_whether_or_not_looks_were_described(shelter, seen, album):
    shelter.enroll("Bella", seen(album.nosed(1)))
    photo = album.nosed(1, 1)
    [of_file], [of_capture] = (shelter.claim(each, "Bella", "C-1") for each in (photo, seen(photo)))
    assert (of_file.verdict, of_file.reason) == ("same", of_capture.reason)


def test_most_photos_settle_the_species_and_a_clear_mix_is_questioned(shelter, seen):
    photos = [mistaken(seen("tabby")), seen("tabby", 1), seen("tabby", 2)]
    tom = shelter.enroll("Tom", photos).pet
    assert (tom.species, tom.photos) == ("cat", 3)
    for name, photos, code in (
        ("Ada", [seen("ginger"), seen("ginger", 1), seen("spaniel")], "cat_and_dog"),
        ("Tom", [seen("spaniel")], "other_species"),
        ("Twin", [seen("tabby", 1)], "enrolled_already"),
    ):
        with pytest.raises(DoubtError) as stop:
            shelter.enroll(name, photos)
        assert [doubt.code for doubt in stop.value.doubts] == [code]
    mixed = shelter.match([seen("tabby"), seen("tabby", 1), seen("spaniel")], together=True)
    assert "photos_disagree" in codes(next(mixed))


def test_a_name_alone_does_not_join_two_cats(shelter, seen):
    luna = shelter.enroll(Record("Luna", ref="A1"), seen("tabby")).pet
    with pytest.raises(DoubtError, match="namesake"):
        shelter.enroll("Luna", seen("tuxedo"))
    assert shelter.enroll("Luna", seen("tabby", 1)).pet.id == luna.id
    assert shelter.enroll(Record("Luna", ref="A1"), seen("tuxedo")).pet.photos == 3


def test_a_close_up_runs_no_looks(shelter, monkeypatch):
    monkeypatch.setattr(PetFinder, "find", lambda *_: pytest.fail("looked for a pet"))
    bella = shelter.enroll("Bella", draw_nose(1)).dog
    for cropped in (False, True):
        match = ask(shelter, draw_nose(1, 1), cropped=cropped)
        assert (match.dog, match.basis, match.capture.looks) == (bella, "nose", ())


def test_the_nose_decides_and_outweighs_the_recogniser(shelter, seen, album):
    bella = shelter.enroll("Bella", mistaken(seen(album.nosed(1)))).dog
    [photo] = shelter.gallery.photos(bella.id)
    assert photo.has_nose and photo.pet_box
    named = ask(shelter, album.nosed(1, 1))
    assert (named.dog, named.basis, named.capture.looks) == (bella, "nose", ())
    littermate = ask(shelter, seen(album.nosed(2, 1)))
    assert (littermate.dog, littermate.verdict in ("unknown", "review")) == (None, True)


def test_a_dogs_nose_is_found_on_what_is_recognised_as_a_cat(shelter, album, monkeypatch):
    find = PetFinder.find
    monkeypatch.setattr(
        PetFinder, "find", lambda *given: [replace(s, species="cat") for s in find(*given)]
    )
    [nosed], [plain] = (shelter.capture(each) for each in (album.nosed(1), album.photo("tabby")))
    assert (nosed.species, nosed.sighting.species, plain.species) == ("dog", "cat", "cat")
    assert shelter.enroll("Tom", [nosed, plain]).pet.species == "cat"
    assert shelter.enroll("Rex", nosed, force=True).pet.species == "dog"


def test_no_nose_rules_out_a_dog_that_is_known_by_looks_alone(shelter, seen, album, monkeypatch):
    monkeypatch.setattr("petid.matching.verdict.Limits.identify", lambda *_, **__: "unknown")
    shelter.enroll("Drawn", draw_nose(1), cropped=True)
    shelter.enroll("Tom", seen("tabby"))
    assert ask(shelter, seen(album.nosed(2, 1))).verdict == "unknown"
    shelter.enroll("Lassie", seen("collie"))
    whole, close = ask(shelter, seen(album.nosed(2, 1))), ask(shelter, draw_nose(2), cropped=True)
    assert (whole.verdict, names(whole), whole.basis) == ("review", ["Lassie"], "looks")
    assert (close.verdict, codes(close)) == ("review", ["enrolled_by_looks"])
    assert "enrolled_by_nose" in codes(ask(shelter, seen("collie", 1)))


def test_one_dog_with_looks_hides_no_dog_that_is_known_by_its_nose(shelter, seen):
    shelter.enroll("Drawn", draw_nose(1), cropped=True)
    shelter.enroll("Lassie", seen("collie"))
    small = replace(seen("collie", 1), crop=resize(draw_nose(1, 1), 60, 60), made_by="")
    match = ask(shelter, small)
    assert (match.verdict, sorted(names(match))) == ("review", ["Drawn", "Lassie"])


def test_looks_order_a_shortlist_that_the_nose_leaves_open(shelter, seen, album, monkeypatch):
    monkeypatch.setattr("petid.matching.verdict.Limits.identify", lambda *_, **__: "review")
    for name, photo in (("Lassie", seen("collie")), ("Alike", seen(album.nosed(1)))):
        shelter.enroll(name, photo)
    shelter.enroll("Ridges", draw_nose(2), cropped=True, force=True)
    match = ask(shelter, seen(album.nosed(2, 1)))
    assert (names(match), match.basis) == (["Ridges", "Alike", "Lassie"], "nose")


def test_a_small_nose_is_described_only_against_close_ups(shelter, seen):
    assert seen("collie").noses and not seen("collie").print
    shelter.enroll("Drawn", draw_nose(1), cropped=True)
    match = ask(shelter, seen("collie"))
    assert (match.verdict, names(match), codes(match)) == ("retake", ["Drawn"], ["too_small"])


def test_several_pets_are_all_searched_until_one_is_picked(shelter, enrolled, seen, album):
    both = seen(album.together("ginger", "tabby"))
    match = ask(shelter, both)
    assert (match.verdict, codes(match)[0]) == ("review", "several_pets")
    assert all(each.resembles for each in match.candidates)
    second = ask(shelter, both, which=2)
    assert (names(second), codes(second)) == (["tabby", "ginger"], ["by_looks"])
    third = ask(shelter, both, which=3)
    assert third.verdict == "retake" and "from 1 to 2" in third.reason


def test_the_wrong_one_of_two_pets_is_never_stored_silently(shelter, seen, album):
    def side_stored(pet):
        return "left" if shelter.gallery.photos(pet.id)[-1].pet_box[0] < 0.4 else "right"

    both = seen(path := album.together("ginger", "tabby"))
    with pytest.raises(EnrolmentError, match="2 pets in view"):
        shelter.enroll("Tom", both)
    done = shelter.enroll("Tom", [seen("tabby"), both])
    assert (
        side_stored(done.pet) == "right" and "number 2 from the left" in done.captures[1].advice[0]
    )
    shelter.gallery.remove(done.pet.id)
    Path("pets/Ada").mkdir(parents=True)
    shutil.copy(path, "pets/Ada")
    [warning] = shelter.enroll_from("pets").warnings
    number = 1 if side_stored(shelter.gallery.find("Ada")) == "left" else 2
    assert f"took number {number} from the left" in warning
    beside_a_dog = album.together("spaniel", "tuxedo")
    assert side_stored(shelter.enroll(Record("Bo", species="cat"), beside_a_dog).pet) == "right"


def test_copies_are_found_in_searches_claims_and_the_audit(shelter, enrolled, seen, album):
    copy = shelter.capture(saved(resize(read_photo(album.photo("tabby")), 400, 300)[:, ::-1], 85))
    assert "mirrored copy of tabby-0.jpg" in ask(shelter, copy).reason
    [reused], [fresh] = (shelter.claim(each, "tabby") for each in (copy, seen("tabby", 1)))
    assert (reused.verdict, reused.reused) == ("inconclusive", "tabby-0.jpg")
    assert (fresh.verdict, fresh.reused) == ("inconclusive", "")
    assert codes(fresh) == ["cat", "looks_alike"]
    [check] = shelter.claim(seen("ginger", 1), "collie")
    assert (check.verdict, codes(check)) == ("inconclusive", ["no_enrolled_nose", "other_species"])

    assert shelter.audit(species=None) == []
    shelter.enroll("Twin", copy)
    findings = shelter.audit(species="cat")
    assert [each.kind for each in findings] == ["same photo", "look alike"]
    assert {pet.name for each in findings for pet in each.pets} == {"tabby", "Twin"}
    assert (findings[0].dogs, shelter.audit()) == ((), [])


def test_verify_cannot_settle_a_cat(seen, album, quick_nose_model):
    comparison = verify(seen("tabby"), seen("tabby", 1), model=quick_nose_model)
    assert (comparison.verdict, set(codes(comparison))) == ("inconclusive", {"cat"})
    two = verify(seen(album.together("ginger", "tabby")), seen("tabby"), model=quick_nose_model)
    assert set(codes(two)) == {"several_pets", "cat"}


def test_an_archive_keeps_the_chosen_pet(shelter, seen, album, quick_nose_model):
    shelter.enroll("Tom", seen(album.together("ginger", "tabby")), which=2)
    shelter.enroll("Ada", seen("ginger"))
    assert shelter.export_to("all.zip") == 0
    with Registry("copy.db", model=quick_nose_model, looks=shelter.looks_model) as copy:
        done = copy.import_from("all.zip")
        assert (done.dogs_added, done.cats_added) == (0, 2)
        assert copy.gallery.photo(1) == shelter.gallery.photo(1)
        match = ask(copy, seen("tabby", 1))
        assert names(match) == ["Tom", "Ada"] and match.candidates[0].resembles


def test_earlier_galleries_and_archives_gain_looks(shelter, seen, album, quick_nose_model):
    shelter.enroll("Bella", seen(album.nosed(1)))
    shelter.enroll("Drawn", draw_nose(3), cropped=True, force=True)
    shelter.export_to("new.zip")
    with zipfile.ZipFile("new.zip") as new, zipfile.ZipFile("old.zip", "w") as old:
        entries = {name: new.read(name) for name in new.namelist()}
        rows = [line.rpartition(b",")[0] for line in entries["photos.csv"].splitlines()]
        entries["photos.csv"] = b"\n".join(rows)
        for name, data in (entries | {"petid-archive.json": '{"format_version": 2}'}).items():
            old.writestr(name, data)
    with closing(sqlite3.connect(shutil.copy(shelter.gallery.path, "old.db"))) as file:
        file.executescript(
            "DELETE FROM features WHERE trait = 'looks'; DELETE FROM models WHERE trait = 'looks';"
            "ALTER TABLE photos DROP COLUMN pet_box; PRAGMA user_version = 2"
        )
    models, steps = {"model": quick_nose_model, "looks": shelter.looks_model}, []
    with Registry("old.db", **models) as migrated, Registry("blank.db", **models) as imported:
        assert migrated.model_in_use().outdated == 1
        imported.import_from("old.zip")
        for registry in (migrated, imported):
            match = ask(registry, seen("spaniel"), progress=lambda *step: steps.append(step))
            assert (names(match), match.basis) == (["Bella"], "looks")
            assert registry.model_in_use().outdated == 0


def test_a_new_looks_model_describes_anew_all_or_nothing(shelter, seen, monkeypatch):
    shelter.enroll("Tom", [seen("tabby"), seen("tabby", 1)])
    before = shelter.gallery.looks.features([1, 2])
    monkeypatch.setattr(FeatureExtractor, "looks_fingerprint", "of a later release")
    describe = LooksDescriber.describe
    monkeypatch.setattr(LooksDescriber, "describe", lambda *given: -describe(*given))

    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        shelter.prepare(interrupt)
    assert (shelter.gallery.looks.features([1, 2]), shelter.model_in_use().outdated) == (before, 2)
    assert ask(shelter, seen("tabby", 2)).candidates[0].resembles
    assert not set(shelter.gallery.looks.features([1, 2])) & set(before)
