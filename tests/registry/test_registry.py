import io
import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import petid
from petid import Record, Registry, draw_nose
from petid.errors import EnrolmentError, ModelError
from petid.media.decode import resize
from petid.models.folder import Model, grouped
from petid.registry import gallery_index
from petid.traits.nose.describe import HELPERS


def enrol(registry, dogs):
    for dog in dogs:
        registry.enroll(
            f"dog{dog}", [draw_nose(dog, 0), draw_nose(dog, 1)], cropped=True, force=True
        )


def ask(registry, photos, **options):
    return next(registry.match(photos, cropped=True, **options))


def ranking(match):
    return [candidate.dog.name for candidate in match.candidates], [
        c.score for c in match.candidates
    ]


@pytest.mark.parametrize("dogs", [1, 5])
def test_the_bundled_matcher_names_a_dog_and_no_stranger(dogs):
    with Registry() as registry:
        enrol(registry, range(dogs))
        known, stranger = registry.match([draw_nose(0, 2), draw_nose(50)], cropped=True, top=9)
    assert (known.verdict, known.dog.name, len(known.candidates)) == ("match", "dog0", dogs)
    assert stranger.verdict in ("unknown", "review")
    assert stranger.dog is None


def test_an_empty_gallery_knows_nobody(registry):
    assert ask(registry, draw_nose(1)).verdict == "unknown"


def test_enrolment_order_does_not_matter(registry, quick_nose_model):
    enrol(registry, range(6))
    with Registry("reversed.db", model=quick_nose_model) as other:
        enrol(other, reversed(range(6)))
        assert ranking(ask(other, draw_nose(2, 5))) == ranking(ask(registry, draw_nose(2, 5)))


def test_every_format_and_orientation_gives_the_same_answer(registry):
    enrol(registry, range(3))
    upright, photos = Image.fromarray(draw_nose(1, 4)), []
    flips = Image.Transpose
    stored = [None, flips.FLIP_LEFT_RIGHT, flips.ROTATE_180, flips.FLIP_TOP_BOTTOM]
    stored += [flips.TRANSPOSE, flips.ROTATE_90, flips.TRANSVERSE, flips.ROTATE_270]
    cases = [(kind, 1) for kind in ("PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF")]
    for kind, orientation in cases + [("JPEG", number) for number in range(1, 9)]:
        exif, file = Image.Exif(), io.BytesIO()
        exif[0x0112] = orientation
        turned = upright if orientation == 1 else upright.transpose(stored[orientation - 1])
        turned.save(file, kind, exif=exif)
        photos.append(file.getvalue())
    assert {match.dog.name for match in registry.match(photos, cropped=True)} == {"dog1"}


def test_a_tiny_nose_is_a_retake_with_candidates_and_is_not_enrolled(registry):
    enrol(registry, [1])
    tiny = resize(draw_nose(1, 2), 48, 48)
    match = ask(registry, tiny)
    assert (match.verdict, match.dog, len(match.candidates)) == ("retake", None, 1)
    with pytest.raises(EnrolmentError, match="only 48 px wide"):
        registry.enroll("dog1", tiny, cropped=True)


def test_photos_together_keep_their_own_faults(registry):
    enrol(registry, range(3))
    photos = [draw_nose(2, 3), b"broken", resize(draw_nose(2, 4), 40, 40)]
    matches = list(registry.match(photos, cropped=True, together=True))
    assert [match.verdict for match in matches] == ["match", "error", "retake"]


def test_a_reused_photo_is_flagged_and_a_new_one_is_not(registry):
    enrol(registry, range(3))
    resized = ask(registry, resize(draw_nose(1, 0), 180, 180))
    assert (resized.verdict, resized.reason[:20]) == ("match", "reused photo: a copy")
    assert "mirrored copy" in ask(registry, draw_nose(1, 0)[:, ::-1]).reason
    assert ask(registry, draw_nose(1, 2)).copy_of is None


def test_enrolling_stops_before_a_wrong_name(registry):
    enrol(registry, [1, 2])
    for name, photos, cause in [
        ("dog1", draw_nose(2, 3), "seems to be dog2"),
        ("Fresh", draw_nose(1, 3), "enrolled already"),
    ]:
        with pytest.raises(EnrolmentError, match=cause):
            registry.enroll(name, photos, cropped=True)
    assert registry.gallery.photo_count() == 4
    added = registry.enroll(Record("dog1", microchip="007"), draw_nose(1, 3), cropped=True)
    assert (added.new, added.added, added.dog.microchip) == (False, 1, "007")
    with pytest.raises(EnrolmentError, match="another microchip"):
        registry.enroll(Record("dog1", microchip="008"), draw_nose(1, 4), cropped=True)


def test_two_dogs_may_share_a_name(registry):
    first = registry.enroll("Bella", draw_nose(1), cropped=True).dog
    second = registry.enroll("Bella", draw_nose(2), cropped=True, new=True).dog
    with pytest.raises(EnrolmentError, match=second.id):
        registry.enroll("Bella", draw_nose(1, 1), cropped=True)
    assert registry.enroll("Bella", draw_nose(1, 1), cropped=True, dog_id=first.id).dog.photos == 2


def test_bulk_enrolment_twice_adds_nothing_even_after_a_rename(registry, write_nose, tmp_path):
    for dog in range(3):
        write_nose(tmp_path / f"dogs/{dog:03}/a.jpg", dog)
    (tmp_path / "dogs/000/empty.jpg").touch()
    first = registry.enroll_from("dogs", cropped=True)
    assert (first.dogs_added, first.photos_added, len(first.problems)) == (3, 3, 1)
    registry.gallery.edit(registry.gallery.find("001").id, name="Renamed")
    write_nose(tmp_path / "dogs/002/b.jpg", 2, 1)
    again = registry.enroll_from("dogs", cropped=True)
    assert (again.dogs_added, again.photos_added, again.photos_present) == (0, 1, 3)


def test_a_large_gallery_stores_its_adaptation_and_follows_changes(
    registry, quick_nose_model, monkeypatch
):
    monkeypatch.setattr(gallery_index, "LIVE_PHOTOS", 15)
    enrol(registry, range(8))
    frozen = registry.gallery.derived.adaptation()
    assert ask(registry, draw_nose(3, 2)).dog.name == "dog3"
    with Registry(model=quick_nose_model) as other:
        enrol(other, [20])
        assert frozen == other.gallery.derived.adaptation() is not None
        assert ranking(ask(other, draw_nose(20, 2))) == ranking(ask(registry, draw_nose(20, 2)))
        other.gallery.remove(other.gallery.find("dog3").id)
    assert "dog3" not in ranking(ask(registry, draw_nose(3, 2), top=20))[0]
    registry.reindex(quick_nose_model)
    assert registry.gallery.derived.adaptation() not in (None, frozen)


def test_the_audit_finds_a_double_record_and_a_reused_photo(registry):
    enrol(registry, range(4))
    assert registry.audit() == []
    registry.enroll("again", draw_nose(1, 7), cropped=True, force=True)
    registry.enroll("mirror", draw_nose(3, 0)[:, ::-1], cropped=True, force=True)
    found = {(each.kind, *sorted(dog.name for dog in each.dogs)) for each in registry.audit()}
    assert {("same dog", "again", "dog1"), ("same photo", "dog3", "mirror")} <= found


def test_a_gallery_keeps_its_model_until_reindexed(either_database, quick_nose_model, tmp_path):
    quick_nose_model.save(tmp_path / "first")
    with Registry(model="first") as registry:
        enrol(registry, range(3))
    shutil.rmtree(tmp_path / "first")
    arrays = {}
    for group in (*HELPERS, "prior"):
        arrays |= grouped(group, quick_nose_model.weights(group))
    second = Model(replace(quick_nose_model.card, labels=["other"]), arrays)
    with Registry(model=second) as wrong, pytest.raises(ModelError, match="was built with"):
        ask(wrong, draw_nose(1, 2))
    with Registry() as running, Registry() as mover:
        before = ask(running, draw_nose(1, 2))
        assert running.model.card.fingerprint == quick_nose_model.card.fingerprint
        assert mover.reindex(second) == 6
        assert ranking(ask(running, draw_nose(1, 2))) == ranking(before)
        assert running.model.card.fingerprint == second.card.fingerprint


def test_an_imported_gallery_answers_as_the_original(registry, quick_nose_model):
    enrol(registry, range(4))
    registry.export_to("all.zip")
    with Registry("copy.db", model=quick_nose_model) as copy:
        copy.import_from("all.zip")
        assert ranking(ask(copy, draw_nose(2, 2))) == ranking(ask(registry, draw_nose(2, 2)))


def test_an_archive_whose_picture_is_no_photo_is_refused(registry, quick_nose_model):
    registry.enroll("Bella", resize(draw_nose(1), 700, 700), cropped=True)
    registry.export_to("all.zip")
    with zipfile.ZipFile("all.zip") as whole, zipfile.ZipFile("bad.zip", "w") as bad:
        for name in whole.namelist():
            bad.writestr(name, b"no photo" if name.endswith(".jpg") else whole.read(name))
    with Registry("copy.db", model=quick_nose_model) as copy:
        with pytest.raises(petid.PetidError, match="not a photo"):
            copy.import_from("bad.zip")
        assert copy.gallery.count() == 0


def test_verify_scores_every_readable_pair(quick_nose_model):
    first, wall = draw_nose(1), np.full((99, 99, 3), 200, np.uint8)
    pairs = [(first, other) for other in (draw_nose(1, 1), draw_nose(2), wall, b"broken", first)]
    same, other, blank, broken, itself = petid.verify_pairs(pairs, model=quick_nose_model)
    assert (same.verdict, blank.verdict, broken.verdict) == ("same", "inconclusive", "error")
    assert itself.score > same.score > max(other.score, blank.score)
    assert other.verdict != "same"
    assert itself.reason.startswith("reused photo")
