"""The tabs that take photos and show answers, in a real browser."""

import csv
import re

import pytest
from playwright.sync_api import expect

from petid.media.decode import photo_digest, read_photo
from petid.store.records import Record
from tests.ui.visitor import PHONE

HOSTILE = '<img src=x onerror="window.hacked=1"> **b** ${1+1} {{x}} \'"'


def evidence_on(page):
    return page.get_by_alt_text("The two noses side by side")


def test_identify_tells_a_crop_by_itself_and_confirm_adds_the_photo(app, visitor, nose, enrol):
    bella = enrol("Bella", 1)
    visitor.visit()
    expect(visitor.page.get_by_role("checkbox")).to_have_count(0)
    visitor.add_files(nose(2))
    visitor.sees(re.compile("No match found|may be one of"))
    visitor.click("Next pet")
    visitor.sees("Add a photo to search 1 enrolled dog")
    visitor.add_files(nose(1, 2))
    visitor.sees("This is Bella")
    assert "%" not in visitor.page.locator("#answer").inner_text()

    visitor.click("Open record")
    visitor.page.wait_for_url(f"**/gallery/{bella.id}")
    visitor.page.go_back()
    visitor.control("Confirm and add the photo").dblclick()
    visitor.sees("Added 1 photo to Bella")
    visitor.sees("Add a photo to search")
    stored = {(photo.source, photo.sha256) for photo in app.gallery.photos(bella.id)}
    assert stored == {(nose(1, view).name, photo_digest(nose(1, view))) for view in range(3)}


def test_photos_of_two_enrolled_dogs_invite_no_merge(app, visitor, nose, enrol):
    bella, rex = enrol("Bella", 1), enrol("Rex", 2)
    visitor.visit()
    visitor.add_files(nose(1, 2), nose(2, 2))
    visitor.sees("The photos seem to show different dogs")
    expect(visitor.page.locator("#answer")).not_to_contain_text(re.compile("two records|Enrol as"))
    visitor.click(f"Confirm and add {nose(2, 2).name}")
    visitor.sees("Added 1 photo to Rex")
    assert [app.gallery.pet(each.id).photos for each in (bella, rex)] == [2, 3]


def test_on_a_phone_enrol_comes_first_and_a_weak_likeness_asks(app, visitor, nose, enrol, unsure):
    bella, _ = enrol("Bella", 1), enrol("Rex", 2)
    visitor.page.set_viewport_size(PHONE)
    visitor.visit()
    visitor.add_files(nose(1, 2))
    expect(visitor.control("None of these: enrol")).to_be_in_viewport(ratio=1)
    visitor.click("It is this dog")
    visitor.sees("Is it really Bella?")
    visitor.click("No, go back")
    assert app.gallery.pet(bella.id).photos == 2
    visitor.click("It is this dog")
    visitor.click("Yes, add to Bella")
    visitor.sees("Added 1 photo to Bella")


def test_a_report_has_the_screens_words_and_picture(visitor, nose, enrol, unsure):
    enrol(Record("Bella", "985112000000001"), 1), enrol("Rex", 2)
    visitor.visit()
    visitor.add_files(nose(1, 2))
    first = evidence_on(visitor.page).get_attribute("src")
    visitor.click("Compare the noses")
    shown = evidence_on(visitor.page.get_by_role("form", name="Rex")).get_attribute("src")
    words = visitor.page.locator("#answer .banner :is(h2, p), #answer .wide + figcaption")
    words = words.all_inner_texts()
    report = visitor.download("Download a report").path().read_text()
    assert shown in report and first not in report
    assert "Bella" not in report and "985112000000001" not in report
    visitor.page.set_content(report)
    for expected in [*words, photo_digest(nose(1, 2))]:
        visitor.sees(expected)


def test_a_click_on_an_answer_that_no_longer_holds_does_nothing(app, visitor, nose, enrol):
    bella = enrol("Bella", 1)
    visitor.visit()
    visitor.add_files(nose(1, 2))
    visitor.sees("This is Bella")
    enrol("Luna", 1, [3, 4])
    visitor.click("Confirm and add the photo")
    visitor.sees("the answer has changed")
    visitor.sees("Compare the two records")
    assert app.gallery.pet(bella.id).photos == 2


def test_compare_takes_a_drop_on_a_full_box_and_answers_only_its_own_photos(app, visitor, nose):
    visitor.visit("compare")
    visitor.drop(nose(1, 0))
    visitor.drop(nose(1, 1), box=1)
    same = visitor.page.get_by_role("heading", name="The same dog")
    expect(same).to_be_visible()
    report = visitor.download("Download a report").path().read_text()
    assert "The same dog" in report and evidence_on(visitor.page).get_attribute("src") in report
    assert str(app.site.shared) not in report

    app.running.close()
    visitor.drop(nose(2), box=1)
    visitor.sees("petid cannot be reached")
    expect(same).to_be_hidden()
    app.restart()
    visitor.click("Try again")
    visitor.sees(re.compile("Different dogs|do not settle it"))
    captions = visitor.page.locator("#answer .file")
    expect(captions).to_have_text([nose(1, 0).name, nose(2).name])

    app.restart()
    visitor.drop(nose(1, 2), box=1)
    expect(same).to_be_visible()
    expect(captions).to_have_text([nose(1, 0).name, nose(1, 2).name])

    app.restart()
    visitor.page.reload()
    visitor.sees(f"No longer here, as uploads expire: {nose(1, 0).name}")
    visitor.sees("Add two photos")


@pytest.mark.parametrize("request_lost", ["queue/join", "queue/data"])
def test_an_answer_that_is_lost_on_the_way_is_asked_for_again(visitor, nose, request_lost):
    visitor.visit()
    visitor.page.route(f"**/{request_lost}*", lambda route: route.abort(), times=1)
    visitor.add_files(nose(1))
    visitor.sees("No match found")


def test_the_scores_table_has_its_rows_after_a_restart(app, visitor, nose, tmp_path):
    (broken := tmp_path / "broken.jpg").write_text("not a photo")
    visitor.visit("species")
    visitor.add_files(nose(1))
    visitor.drop(broken)
    visitor.sees("1 file could not be read")
    app.restart()
    table = visitor.download("Download the table")
    rows = list(csv.DictReader(table.path().read_text().splitlines()))
    assert table.suggested_filename == "scores.csv"
    assert [(row["photo"], row["verdict"] == "error") for row in rows] == [
        (nose(1).name, False),
        ("broken.jpg", True),
    ]


def test_a_hostile_name_stays_text(visitor, nose, enrol):
    notes = f"\n</textarea>{HOSTILE}"
    enrol(Record(HOSTILE, owner=HOSTILE, notes=notes, details={HOSTILE: HOSTILE}), 1)
    visitor.visit()
    visitor.add_files(nose(1, 2))
    visitor.sees(f"This is {HOSTILE}")
    assert visitor.page.evaluate("window.hacked") is None
    visitor.click("Open record")
    expect(visitor.field("Name")).to_have_value(HOSTILE)
    visitor.page.get_by_label(HOSTILE, exact=True).fill("changed")
    visitor.click("Save changes")
    visitor.sees(f"Saved {HOSTILE}")
    expect(visitor.page.get_by_label(HOSTILE, exact=True)).to_have_value("changed")
    visitor.open("Gallery")
    expect(visitor.control(HOSTILE[:40])).to_be_visible()
    expect(visitor.page.locator("img[src=x]")).to_have_count(0)


def test_samples_stay_apart_and_the_camera_is_unmirrored(app, visitor):
    visitor.visit()
    visitor.click("Try the drawn sample dogs")
    visitor.sees("This is Drawn dog 1")
    expect(visitor.page.locator("#answer")).not_to_contain_text(re.compile("Confirm|Enrol as"))
    assert app.gallery.count() == 0

    visitor.click("Use the camera")
    visitor.click("Take the photo")
    visitor.sees("Take the photo again")
    [shot] = map(read_photo, app.site.shared.glob("*/camera-*.jpg"))
    assert shot[:, :20].mean() > 200 and shot[:, -20:].mean() < 50
