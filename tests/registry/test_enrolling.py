import io
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import ExifTags, Image

from petid import Record, draw_nose
from petid.errors import ClashError, DoubtError
from petid.media.decode import photo_size
from petid.registry import doubts


def codes(stop):
    return [doubt.code for doubt in stop.value.doubts]


def twice_at_once(enrol):
    start = threading.Barrier(2)

    def press(_):
        start.wait()
        with suppress(DoubtError):
            enrol()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(press, range(2)))


@pytest.fixture
def always_review(monkeypatch):
    """The real ranking, under the verdict that a poorer photo of the same dog would get."""

    def identify(*arguments):
        match = real(*arguments)[0]
        if not match.candidates:
            return [match]
        return [replace(match, verdict="review", limits=replace(match.limits, match=1e9))]

    real = doubts.by_nose
    monkeypatch.setattr(doubts, "by_nose", identify)


@pytest.mark.parametrize(("chip", "photos"), [("900", 1), ("", 1), ("900", 0), ("", 0)])
def test_two_presses_at_once_make_one_record(registry, chip, photos):
    captures = registry.capture(draw_nose(1), cropped=True)[:photos]
    twice_at_once(lambda: registry.enroll(Record("Bella", chip), captures, new=True))
    assert registry.gallery.count() == 1


def test_consent_holds_once_and_for_its_own_doubts(registry):
    registry.enroll("Bella", draw_nose(1), cropped=True)
    captures = registry.capture(draw_nose(1), cropped=True)
    with pytest.raises(DoubtError) as stop:
        registry.enroll("Twin", captures, new=True)
    twice_at_once(lambda: registry.enroll("Twin", captures, new=True, consent=stop.value.consent))
    assert [dog.name for dog in registry.gallery.dogs()] == ["Bella", "Twin"]


def test_likely_candidates_stop_those_who_ask_and_are_told_to_the_rest(
    registry, always_review, write_nose
):
    bella = registry.enroll("Bella", draw_nose(1), cropped=True).dog
    with pytest.raises(DoubtError) as stop:
        registry.enroll("Stray", draw_nose(1, 1), cropped=True, ask_likely=True)
    assert (codes(stop), stop.value.likely[0].dog) == (["likely_enrolled"], bella)
    done = registry.enroll("Stray", draw_nose(1, 1), cropped=True)
    assert (done.new, done.likely[0].dog) == (True, bella)
    registry.gallery.remove(done.dog.id)
    write_nose(Path("week/Luna/a.jpg"), 1, 2)
    bulk = registry.enroll_from("week", cropped=True)
    assert (bulk.dogs_added, bulk.problems) == (1, ())
    assert bulk.warnings == (f"Luna: this may be {bella.label}, who is enrolled already",)


def test_values_typed_for_an_existing_dog_are_kept_or_the_clash_shown(office):
    bella = office.enroll("Bella").dog
    assert office.enroll(Record("Bella", "900", "Ann"), dog_id=bella.id).dog.owner == "Ann"
    other = Record("Bella", "9 00", "Bo")
    with pytest.raises(ClashError):
        office.enroll(other, dog_id=bella.id, force=True)
    with pytest.raises(DoubtError, match="'Ann', not 'Bo'") as stop:
        office.enroll(other, dog_id=bella.id)
    done = office.enroll(other, dog_id=bella.id, consent=stop.value.consent)
    assert done.dog.record == Record("Bella", "900", "Bo")


def test_another_dogs_id_is_questioned_and_a_placeholder_gets_its_name(office):
    rex, stray = office.enroll("Rex").dog, office.enroll("Unknown").dog
    with pytest.raises(DoubtError) as stop:
        office.enroll("Luna", dog_id=rex.id)
    assert codes(stop) == ["other_name"]
    assert office.enroll("Luna", dog_id=stray.id).dog.name == "Luna"


def test_placeholders_join_no_two_dogs(office):
    for owner in ("Ann", "Bo"):
        assert office.enroll(Record("No name", "none", owner), []).new
    assert [(dog.microchip, dog.photos) for dog in office.gallery.dogs()] == [("", 0)] * 2


def test_two_refs_are_two_dogs_of_one_name(office):
    first, second = (office.enroll(Record("Max", ref=ref)).dog for ref in ("A1", "A2"))
    assert first.id != second.id == office.enroll(Record("Max", ref="a2", owner="Ann")).dog.id


def test_a_photo_is_kept_large_with_its_time_and_no_other_metadata(registry):
    exif, file = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Make] = "secret"
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2026:03:04 05:06:07"
    Image.fromarray(draw_nose(1)).resize((3300, 2200)).save(file, "JPEG", exif=exif)
    bella = registry.enroll("Bella", file.getvalue(), cropped=True).dog
    [stored] = registry.gallery.photos(bella.id)
    picture = registry.gallery.picture(stored.id)
    assert (stored.taken, photo_size(picture)) == ("2026-03-04T05:06:07", (3000, 2000))
    assert b"secret" not in picture and not Image.open(io.BytesIO(picture)).getexif()
    assert photo_size(registry.gallery.thumbnail(stored.id, 90)) == (90, 60)
    assert next(registry.match(file.getvalue(), cropped=True)).copy_of == stored


def test_an_audit_outlasts_removals_and_merges(registry):
    dogs = [
        registry.enroll(f"{n}", draw_nose(n % 2), cropped=True, force=True).dog for n in range(9)
    ]

    def meddle(task, done, total):
        if len(dogs) == 9:
            registry.gallery.merge(dogs[-2].id, dogs.pop().id)
        elif len(dogs) > 4:
            registry.gallery.remove(dogs.pop().id)

    findings = registry.audit(progress=meddle)
    assert len(dogs) == 4
    assert {dog.id for finding in findings for dog in finding.dogs} == {dog.id for dog in dogs}
