"""Nothing that was typed is lost, in a real browser."""

from urllib.parse import urlsplit

from playwright.sync_api import expect

from petid.server.server import serving
from petid.store.records import Record
from tests.ui.visitor import Visitor


def test_typing_outlives_a_change_of_photos_and_leaving_asks(app, visitor, nose, enrol):
    bella = enrol("Bella", 1, [0])
    visitor.visit(f"gallery/{bella.id}")
    visitor.fill({"Notes": "limps"})
    visitor.add_files(nose(1, 1))
    visitor.click("Add to Bella")
    visitor.sees("Added 1 photo")
    expect(visitor.field("Notes")).to_have_value("limps")
    visitor.click("Remove")
    visitor.sees("Removed the photo")
    expect(visitor.field("Notes")).to_have_value("limps")
    assert "beforeunload" not in visitor.questions

    visitor.agrees = False
    visitor.control("Gallery").click(no_wait_after=True)
    visitor.click("Save changes")
    visitor.sees("Saved Bella")
    assert visitor.questions[-1] == "beforeunload"
    assert app.gallery.pet(bella.id).notes == "limps"
    visitor.open("Gallery")
    assert visitor.questions.count("beforeunload") == 1


def test_enrols_typing_is_kept_when_identify_hands_it_photos(app, visitor, nose):
    visitor.visit("enrol")
    visitor.fill({"Name": "Bella", "Microchip number": "000123"})
    visitor.open("Identify")
    visitor.add_files(nose(1))
    visitor.click("Enrol as a new dog")
    expect(visitor.page.locator("[data-crops] img")).to_have_count(1)
    expect(visitor.field("Name")).to_have_value("Bella")
    visitor.control("Enrol this pet").dblclick()
    visitor.sees("Enrolled Bella")
    expect(visitor.field("Name")).to_be_empty()
    expect(visitor.box().get_by_role("listitem")).to_have_count(0)
    assert [(pet.microchip, pet.photos) for pet in app.gallery.pets()] == [("000123", 1)]


def test_a_save_that_fails_says_so_and_can_be_tried_again(app, visitor, nose):
    visitor.visit("enrol")
    visitor.add_files(nose(1))
    expect(visitor.page.locator("[data-crops] img")).to_have_count(1)
    visitor.fill({"Name": "Bella"})
    app.running.close()
    visitor.click("Enrol this pet")
    visitor.sees("Not saved")
    app.restart()
    visitor.click("Enrol this pet")
    visitor.sees("with 1 photo")

    [bella] = app.gallery.pets()
    visitor.visit(f"gallery/{bella.id}")
    visitor.fill({"Owner contact": "555 0100"})
    visitor.page.context.set_offline(True)
    visitor.click("Save changes")
    visitor.sees("Not saved")
    visitor.page.context.set_offline(False)
    visitor.click("Save changes")
    visitor.sees("Saved Bella")
    assert app.gallery.pet(bella.id).owner == "555 0100"


def test_a_clash_is_shown_even_after_a_reload_and_other_edits_are_both_kept(app, visitor, enrol):
    rex = enrol(Record("Rex", notes="shy\r\nthin", details={"Breed": "Pug"}))
    visitor.visit(f"gallery/{rex.id}")
    visitor.fill({"Notes": "mine", "Status place": "Leeds"})
    app.gallery.edit(rex.id, notes="a colleague's", owner="555 0100")
    visitor.page.reload()
    visitor.click("Save changes")
    expect(visitor.page.locator("[data-reply] dd")).to_have_text(["a colleague's", "mine"])
    assert app.gallery.pet(rex.id).status_place == ""
    visitor.click("Replace with mine")
    visitor.sees("Saved Rex")
    saved = app.gallery.pet(rex.id)
    assert (saved.notes, saved.status_place, saved.owner) == ("mine", "Leeds", "555 0100")

    visitor.fill({"Breed": "Boxer", "Your reference": "A1"})
    app.gallery.edit(rex.id, details={"Breed": "Pug cross"})
    visitor.click("Save changes")
    visitor.click("Keep theirs")
    expect(visitor.page.get_by_label("Breed", exact=True)).to_have_value("Pug cross")
    assert app.gallery.pet(rex.id).ref == "A1"


def test_typing_stays_in_view_when_its_record_has_been_merged_away(app, visitor, enrol):
    bella, luna = enrol("Bella"), enrol("Luna")
    visitor.visit(f"gallery/{luna.id}")
    visitor.fill({"Notes": "limps"})
    app.gallery.merge(bella.id, luna.id)
    visitor.click("Save changes")
    visitor.sees(f"Someone has merged this record into {bella.label}")
    expect(visitor.field("Notes")).to_have_value("limps")


def test_a_draft_can_be_discarded(visitor, enrol):
    rex = enrol(Record("Rex", notes="shy\r\nthin"))
    visitor.visit(f"gallery/{rex.id}")
    expect(visitor.control("Discard")).to_be_hidden()
    visitor.fill({"Name": "Max"})
    visitor.click("Discard")
    expect(visitor.field("Name")).to_have_value("Rex")


def test_on_a_network_a_restart_means_signing_in_again_and_loses_no_typing(app, browser, enrol):
    rex = enrol("Rex")

    def sign_in(password):
        visitor.page.goto(f"{site.url}gallery/{rex.id}")
        visitor.fill({"Password": password})
        visitor.click("Open petid")

    with browser.new_context(ignore_https_errors=True) as phone:
        with serving(app.gallery.path, 0, password="first") as site:
            visitor = Visitor(phone.new_page(), site.url)
            sign_in("first")
            visitor.fill({"Notes": "limps"})
        with serving(app.gallery.path, urlsplit(site.url).port, password="second") as site:
            visitor.click("Save changes")
            visitor.sees("You are signed out")
            sign_in("second")
            expect(visitor.field("Notes")).to_have_value("limps")
            visitor.click("Save changes")
            visitor.sees("by a visitor at 127.0.0.1")


def test_a_form_cannot_be_sent_before_its_script_has_loaded(app, browser):
    with browser.new_context() as context:
        page, held = context.new_page(), []
        page.route("**/ui/forms.js", lambda route: held.append(route))
        with page.expect_request("**/ui/forms.js"):
            page.goto(f"{app.site.url}enrol", wait_until="commit")
        button = page.locator("form[method=post] button", has_text="Enrol this pet")
        button.wait_for(state="attached")
        assert not button.is_visible()
        held[0].continue_()
        button.wait_for()
