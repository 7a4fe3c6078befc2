"""Cats, whole photos, and lost and found, in a real browser."""

from functools import cache

import pytest
from playwright.sync_api import expect

from petid.store.records import Record
from tests.ui.visitor import PHONE


@pytest.fixture(scope="module")
def enrol_pet(shared_app, album):
    registry = shared_app.registry
    capture = cache(lambda pet: registry.capture(album.photo(pet)))
    return lambda record, pet: registry.enroll(record, capture(pet), new=True, force=True).pet


def test_a_shortlist_has_whole_photos_the_next_step_and_more(visitor, album, enrol_pet):
    lost = {"status": "lost", "status_place": "Mill Lane", "details": {"Colour": "Grey"}}
    enrol_pet(Record("Tom", "985112000000001", ref="A17", **lost), "tabby")
    enrol_pet("Rex", "collie")
    for number in range(5):
        pet = enrol_pet(f"Ginger {number}", "ginger")
    visitor.visit()
    visitor.sees("1 enrolled dog and 6 enrolled cats")
    visitor.add_files(album.photo("tabby", 1))
    visitor.sees("This may be one of these cats")
    cards = visitor.page.locator("#answer form.sheet")
    expect(cards).to_have_count(5)
    for text in ("Tom", "A17", "Mill Lane", "Grey", "Next: scan for microchip 985112000000001"):
        expect(cards.first).to_contain_text(text)
    yours, theirs = (each.bounding_box() for each in cards.first.locator(".abreast img").all())
    assert yours["y"] == theirs["y"] and min(yours["width"], theirs["width"]) > 300
    visitor.click("Show more candidates")
    expect(cards).to_have_count(6)
    report = visitor.download("Download a report").path().read_text()
    assert f'alt="Record {pet.id}"' in report and "985112000000001" not in report

    visitor.click("Not a cat: it is a dog")
    visitor.sees("This may be one of these dogs")
    expect(cards).to_have_count(1)


def test_the_app_asks_which_pet_and_enrolling_shows_the_lost(app, visitor, album, enrol_pet):
    enrol_pet(Record("Tom", status="lost", status_date="2026-01-31"), "tabby")
    visitor.page.set_viewport_size(PHONE)
    visitor.visit("enrol")
    visitor.add_files(album.together("ginger", "tabby"))
    visitor.sees("Tap the one you mean")
    visitor.fill({"Name": "Stray"})
    expect(visitor.page.get_by_label("Status place")).to_be_hidden()
    visitor.page.locator("select[name=status]").select_option("found")
    visitor.fill({"Status place": "York"})
    visitor.click("Enrol this pet")
    visitor.sees("shows several pets: tap the one you mean")
    visitor.page.locator(".which g", has_text="2").click()
    visitor.sees("Good photo of a cat")
    visitor.click("Enrol this pet")
    visitor.sees("It resembles 1 lost pet")
    expect(visitor.page.get_by_role("form", name="Tom and Stray")).to_contain_text("2026-01-31")
    assert visitor.page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    stray = app.gallery.find("Stray")
    assert stray.species == "cat" and app.gallery.photos(stray.id)[0].pet_box[0] > 0.4

    visitor.click("Dismiss: two different pets")
    visitor.sees("0 open pairs")
    visitor.click("Dismissed pairs (1)")
    visitor.click("Undo the dismissal")
    visitor.sees("The pair is open again")
    visitor.sees("1 open pair for Stray")
    visitor.click("Reunited")
    visitor.sees("Make these two records one?")
    assert {pet.status for pet in app.gallery.pets()} == {"reunited"}

    visitor.open("Enrol")
    visitor.add_files(album.together("ginger", "tabby"))
    visitor.sees("Tap the one you mean")  # the choice ended with that enrolment


def test_a_claim_asks_which_pet(visitor, album, enrol_pet):
    enrol_pet("Tom", "tabby")
    visitor.visit("claim")
    visitor.add_files(album.together("ginger", "tabby"))
    visitor.fill({"Pet": "Tom"})
    visitor.click("Check this claim")
    visitor.click("Cat 2")
    visitor.click("Check this claim")
    visitor.sees("It looks like the pet, which alone settles nothing")


def test_a_dismissed_finding_can_be_restored(app, visitor, enrol):
    enrol(Record("Bella", "900")), enrol(Record("Tom", "900", species="cat"))
    visitor.visit("audit")
    visitor.click("Audit the gallery")
    visitor.click("Dismiss")
    visitor.sees("Nothing to check")
    visitor.field("Include dismissed findings").check()
    visitor.click("Audit the gallery")
    visitor.click("Undo the dismissal")
    visitor.sees("Restored")
    assert [each.kind for each in app.registry.audit(species="cat")] == ["same microchip"]
