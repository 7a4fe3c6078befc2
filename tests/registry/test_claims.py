import zipfile

import cv2
import pytest
from sqlalchemy import func, select

from petid import Claim, Record, Registry, draw_nose
from petid.errors import GalleryError
from petid.media.decode import encode_jpeg, resize
from petid.store import schema

_captures = {}


@pytest.fixture
def nose(registry):
    """Looked at once for all these tests."""

    def capture(dog, view):
        if (dog, view) not in _captures:
            [_captures[dog, view]] = registry.capture(encode_jpeg(draw_nose(dog, view)))
        return _captures[dog, view]

    return capture


@pytest.fixture
def insurer(registry, nose):
    for dog, name in ((1, "Bella"), (2, "Max")):
        registry.enroll(Record(name, f"05600000000001{dog}", ref=f"P-{dog}"), nose(dog, 0))
    return registry


def codes(check):
    return [reason.code for reason in check.reasons]


def test_a_claim_is_checked_against_its_own_pet(insurer, nose):
    blurred = cv2.GaussianBlur(draw_nose(1, 3), (0, 0), 6)
    same, other, stranger, poor, broken = insurer.claim(
        [nose(1, 1), nose(2, 1), nose(9, 0), *insurer.capture([blurred, b"?"], cropped=True)],
        "p-1",
        "C1",
    )
    assert (same.verdict, same.reason, same.reused) == ("same", "", "")
    assert (other.verdict, other.reasons[0].code) == ("different", "other_pet")
    assert "Max" in other.reason and codes(stranger) == ["no_match"]
    assert (poor.verdict, broken.verdict, broken.id) == ("inconclusive", "error", None)
    claims = [Claim(nose(1, 1), pet, "C1") for pet in ("Bella", "056 000000000011", "P-9")]
    assert [each.verdict for each in insurer.check_claims(claims)] == ["same", "same", "error"]
    assert insurer.claims.count() == 4


def test_one_dog_on_two_policies_is_the_same_and_says_so(insurer, nose):
    insurer.enroll(Record("Luna", ref="P-3"), nose(1, 2), force=True)
    [check] = insurer.claim(nose(1, 1), "P-1")
    assert (check.verdict, codes(check)) == ("same", ["other_pet"]) and "Luna" in check.reason


def test_a_cat_or_a_pet_with_no_photo_is_never_the_same(insurer, nose):
    insurer.gallery.edit(insurer.gallery.find("Bella").id, species="cat")
    insurer.enroll("Rex")
    [cat], [bare] = insurer.claim(nose(1, 0), "Bella"), insurer.claim(nose(9, 0), "Rex")
    assert (cat.verdict, codes(cat)) == ("inconclusive", ["reused_photo", "cat"])
    assert (bare.verdict, codes(bare)) == ("inconclusive", ["no_enrolled_photo"])


def test_copies_are_flagged_and_reruns_are_not(insurer, nose, things):
    def check(photo, case):
        return insurer.claim(photo, "Bella", case)[0]

    def edited(pixels):
        return encode_jpeg(resize(pixels[6:-4, ::-1][:, 5:], 300, 300), quality=80)

    assert codes(check(edited(draw_nose(1, 0)), "C0"))[0] == "reused_photo"
    first = check(nose(1, 1), "C1")
    assert not first.reused and not check(nose(1, 2), "C2").reused
    for case, copy in (("C3", nose(1, 1)), ("C4", edited(draw_nose(1, 1)))):
        assert "from claim C1 for Bella" in check(copy, case).reason
    again = check(nose(1, 1), "C1")
    assert (again.id, again.reused, insurer.claims.count(case="C1")) == (first.id, "", 1)
    assert "from claim C1" in check(nose(1, 1), "C3").reason
    receipt = cv2.imread(things[1])[..., ::-1]
    assert not check(encode_jpeg(receipt), "C5").reused
    assert "from claim C5" in check(encode_jpeg(resize(receipt, 450, 300), quality=80), "C6").reason


def test_without_a_case_number_only_the_same_file_is_a_rerun(insurer, write_nose, tmp_path):
    files = [write_nose(tmp_path / name, 1, 1) for name in ("a.jpg", "a.jpg", "b.jpg")]
    assert [insurer.claim(file, "Bella")[0].reused for file in files] == ["", "", "a.jpg"]


def test_checks_follow_a_merge_and_go_with_their_pet(insurer, nose):
    gallery, database = insurer.gallery, insurer.gallery.database
    bella, max_ = gallery.find("Bella"), gallery.find("Max")
    with insurer.acting_as("Ann"):
        [kept] = insurer.claim(nose(2, 1), "Bella", "C1")
    [erased] = insurer.claim(nose(9, 0), "Bella", "C2")
    insurer.claims.remove([erased.id])
    assert not insurer.claim(nose(9, 0), "Max", "C3")[0].reused
    gallery.merge(bella.id, max_.id, force=True)
    assert [each.case for each in insurer.claims.all(bella.id)] == ["C1", "C3"]
    gallery.remove(gallery.unmerge(bella.id).id)
    [left] = insurer.claims.all()
    assert (left.id, left.actor, "Max" in left.reason) == (kept.id, "Ann", False)
    assert "Max" not in repr(database.rows(select(schema.claims)))
    assert database.value(select(func.count()).select_from(schema.claim_images)) == 1
    with pytest.raises(GalleryError, match="no check"):
        insurer.claims.get(erased.id)


def test_a_photo_one_pixel_high_stops_neither_its_own_check_nor_a_later_one(insurer, nose):
    [line] = insurer.claim(draw_nose(3)[:1], "Bella", "C1")
    [later] = insurer.claim(nose(1, 1), "Bella", "C2")
    assert (line.verdict, later.verdict) == ("inconclusive", "same")


def test_checks_move_with_an_archive_and_an_erased_one_stays_erased(insurer, nose):
    insurer.claim([nose(1, 1), nose(2, 1)], "Bella", "C1")
    insurer.export_to("all.zip")
    with Registry("other.db", model=insurer.model) as other:
        other.import_from("all.zip")
        other.import_from("all.zip")
        assert other.claims.all() == insurer.claims.all()
        assert other.claim(encode_jpeg(draw_nose(1, 1)[9:, 7:]), "Bella", "C2")[0].reused
        other.claims.remove([1])
        other.import_from("all.zip")
        assert other.claims.count(case="C1") == 1
        other.import_from("all.zip", restore_erased=True)
        assert other.claims.count(case="C1") == 2
    with zipfile.ZipFile("all.zip") as good, zipfile.ZipFile("bad.zip", "w") as bad:
        for name in good.namelist():
            bad.writestr(name, good.read(name).replace(b'"same"', b'"surely"'))
    with pytest.raises(GalleryError, match=r"cannot import.*surely"):
        insurer.import_from("bad.zip")
