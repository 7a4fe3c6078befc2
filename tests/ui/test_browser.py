"""A day's work in a real browser."""

import csv
import re

import pytest

from petid.media.decode import photo_digest, read_photo
from petid.store.records import Record
from petid.ui.tabs import gallery as gallery_tab

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect

HOSTILE = '<img src=x onerror="window.hacked=1"> **b** ${1+1} {{x}}'


def test_enrol_identify_confirm_and_restart(app, visitor, nose):
    visitor.click("Enrol the first dog")
    visitor.add_photos("enrol-photos", nose(1, 0), nose(1, 1))
    expect(visitor.page.locator("#enrol-crops img")).to_have_count(2)
    visitor.field("Name").fill("Bella")
    visitor.field("Microchip number").fill("000123")
    visitor.click("Enrol this dog")
    expect(visitor.text("Enrolled Bella")).to_be_visible()
    expect(visitor.field("Name")).to_be_empty()

    visitor.open("Identify")
    visitor.add_photos("identify-photos", nose(1, 2))
    expect(visitor.text("This is Bella")).to_be_visible()
    visitor.click("Compare the noses")
    expect(visitor.page.get_by_alt_text("The two noses side by side")).to_be_visible()
    assert "%" not in visitor.page.locator("#identify").inner_text()
    assert photo_digest(nose(1, 2)) in visitor.download("Download a report").path().read_text()
    visitor.click("Confirm and add the photo")
    expect(visitor.text("Added 1 photo to Bella")).to_be_visible()
    assert visitor.outside_requests == []

    app.restart()
    visitor.visit(app.site.url)
    visitor.open("Gallery")
    visitor.click("Bella")
    expect(visitor.field("Microchip number")).to_have_value("000123")
    stored = {(p.source, p.sha256) for p in app.gallery.photos(app.gallery.find("Bella").id)}
    assert stored == {(nose(1, view).name, photo_digest(nose(1, view))) for view in range(3)}


def test_a_stranger_is_not_named_and_can_be_enrolled(app, visitor, nose, enrol):
    enrol("Bella", 1)
    visitor.add_photos("identify-photos", nose(2))
    expect(visitor.text(re.compile("is not enrolled|may be one of"))).to_be_visible()
    visitor.click("Enrol as a new dog")
    expect(visitor.page.locator("#enrol-crops img")).to_have_count(1)
    visitor.field("Name").fill("Bella")
    visitor.click("Enrol this dog")
    expect(visitor.text("Enrolled Bella")).to_be_visible()
    assert sorted(dog.photos for dog in app.gallery.named("Bella")) == [1, 2]


def test_a_double_is_warned_of_audited_merged_and_unmerged(app, visitor, nose, enrol):
    enrol("Bella", 1)
    visitor.open("Enrol")
    visitor.add_photos("enrol-photos", nose(1, 2))
    expect(visitor.page.locator("#enrol-crops img")).to_have_count(1)
    visitor.click("Enrol this dog")
    expect(visitor.text("name is empty")).to_be_visible()
    visitor.field("Name").fill("Luna")
    visitor.click("Enrol this dog")
    expect(visitor.text("This seems to be Bella")).to_be_visible()
    assert app.gallery.count() == 1
    visitor.click("Enrol as a new dog anyway")
    expect(visitor.text("Enrolled Luna")).to_be_visible()

    visitor.open("Audit")
    visitor.click("Audit the gallery")
    assert "Luna" in visitor.download("Download a report").path().read_text()
    visitor.click("Merge…")
    visitor.click("Merge, keeping Bella")
    expect(visitor.button("Undo the last merge")).to_be_visible()
    assert [(dog.name, dog.photos) for dog in app.gallery.dogs()] == [("Bella", 3)]
    visitor.open("Audit")
    expect(visitor.text("Nothing to check")).to_be_visible()

    visitor.open("Gallery")
    visitor.click("Undo the last merge")
    expect(visitor.text("is a separate record again")).to_be_visible()
    assert [(dog.name, dog.photos) for dog in app.gallery.dogs()] == [("Bella", 2), ("Luna", 1)]
    visitor.field("The other record").fill("lun")
    visitor.click("Find")
    expect(visitor.button("Merge with Luna")).to_be_visible()


def test_edit_and_delete_act_on_the_dog_in_view(app, visitor, nose, enrol, monkeypatch):
    monkeypatch.setattr(gallery_tab, "PAGE_SIZE", 1)
    bella, rex = enrol("Bella", 1, [0]), enrol("Rex", 2, [0])
    visitor.open("Gallery")
    visitor.click("Next")
    visitor.click("Rex")
    visitor.field("Owner contact").fill("555 0100")
    app.gallery.edit(rex.id, notes="from the command line")
    visitor.click("Save changes")
    expect(visitor.field("Notes")).to_have_value("from the command line")
    assert app.gallery.dog(rex.id).owner == "555 0100"

    visitor.add_photos("record-photos", nose(2, 1))
    visitor.click("Add to Rex")
    expect(visitor.page.get_by_role("button", name="Remove photo")).to_have_count(2)
    visitor.answer_next_question(yes=False)
    visitor.click("Delete this dog")
    visitor.answer_next_question(yes=True)
    visitor.click("Remove photo")
    expect(visitor.text("Removed the photo")).to_be_visible()
    assert app.gallery.dog(rex.id).photos == 1

    visitor.click("Export and import")
    archive = visitor.download("Export everything").path()
    visitor.answer_next_question(yes=True)
    visitor.click("Delete this dog")
    expect(visitor.button("Bella")).to_be_visible()
    assert app.gallery.dogs() == [bella]
    visitor.add_photos("archive", archive, cropped=False)
    expect(visitor.text("Imported 1 dog")).to_be_visible()
    visitor.field("Search").fill("555")
    expect(visitor.button("Rex")).to_be_visible()


def test_a_hostile_name_stays_text(visitor, nose, enrol):
    enrol(Record(HOSTILE, owner=HOSTILE, notes=f"</textarea>{HOSTILE}"), 1)
    visitor.add_photos("identify-photos", nose(1, 2))
    expect(visitor.text(f"This is {HOSTILE}")).to_be_visible()
    visitor.click("Open record")
    expect(visitor.field("Name")).to_have_value(HOSTILE)
    expect(visitor.field("Notes")).to_have_value(f"</textarea>{HOSTILE}")
    visitor.click("Save changes")
    expect(visitor.text(f"Saved {HOSTILE}")).to_be_visible()
    visitor.click("All dogs")
    expect(visitor.button(HOSTILE)).to_be_visible()
    expect(visitor.page.locator("img[src=x]")).to_have_count(0)
    assert visitor.page.evaluate("window.hacked") is None


def test_samples_stay_apart_and_the_camera_is_unmirrored(app, visitor):
    visitor.click("Try the drawn sample dogs")
    expect(visitor.text("This is Drawn dog 1")).to_be_visible()
    expect(visitor.page.get_by_role("button", name=re.compile("Confirm|Enrol as"))).to_have_count(0)
    assert app.gallery.count() == 0

    visitor.click("Use the camera")
    visitor.click("Click to Access Webcam")
    visitor.page.wait_for_function("document.querySelector('video')?.currentTime > 0")
    visitor.click("capture photo")
    expect(visitor.page.locator("#identify-photos .file-preview")).to_be_visible()
    shot = read_photo(max(app.site.shared.glob("*/*"), key=lambda path: path.stat().st_mtime))
    assert shot[:, :20].mean() > 200 and shot[:, -20:].mean() < 50
    expect(visitor.button(re.compile("Click to Access Webcam|capture photo"))).to_be_visible()


def test_compare_score_and_models(app, visitor, nose, tmp_path):
    visitor.open("Compare")
    visitor.add_photos("compare-first", nose(1, 0))
    visitor.add_photos("compare-second", nose(1, 1))
    expect(visitor.text("The same dog").and_(visitor.page.locator("h2"))).to_be_visible()
    report = visitor.download("Download a report").path().read_text()
    assert photo_digest(nose(1, 1)) in report and str(app.site.shared) not in report

    (broken := tmp_path / "broken.jpg").write_text("not a photo")
    visitor.open("Cat or dog")
    visitor.add_photos("species-photos", nose(1), broken, cropped=False)
    table = visitor.download("Download the table")
    rows = list(csv.DictReader(table.path().read_text().splitlines()))
    assert table.suggested_filename == "scores.csv"
    assert [(row["photo"], row["verdict"] == "error") for row in rows] == [
        (nose(1).name, False),
        ("broken.jpg", True),
    ]

    visitor.page.set_viewport_size({"width": 390, "height": 800})  # the last tabs move to a menu
    visitor.page.locator(".overflow-menu > button").click()
    visitor.click("Models")
    expect(visitor.text(app.registry.model.card.fingerprint)).to_be_visible()
    expect(visitor.page.get_by_alt_text("Training curves").first).to_be_visible()
