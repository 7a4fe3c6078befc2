"""Finding, changing, merging and auditing records, in a real browser."""

from playwright.sync_api import expect

from petid.store.records import Record
from petid.ui.tabs import gallery as gallery_tab


def names_listed(visitor):
    return visitor.page.locator("#results a strong")


def test_search_follows_every_change_and_back_returns_to_it(visitor, enrol, monkeypatch):
    monkeypatch.setattr(gallery_tab, "PAGE_SIZE", 2)
    bella = enrol(Record("Bella", "985112000000001"), 1, [0])
    enrol(Record("Max", "985112000000002")), enrol(Record("Tom", species="cat"))
    visitor.visit("gallery")
    expect(visitor.page.locator("#results img")).not_to_have_js_property("naturalWidth", 0)
    visitor.click("Next")
    expect(names_listed(visitor)).to_have_text(["Tom"])
    visitor.field("Search").focus()
    visitor.page.keyboard.insert_text("985 112 000 000 002")  # as pasting does: no key is pressed
    expect(names_listed(visitor)).to_have_text(["Max"])
    visitor.page.keyboard.press("Backspace")
    expect(names_listed(visitor)).to_have_text(["Bella", "Max"])
    visitor.click("Bella")
    visitor.page.wait_for_url(f"**/gallery/{bella.id}")
    visitor.page.go_back()
    expect(visitor.field("Search")).to_have_value("985 112 000 000 00")
    expect(names_listed(visitor)).to_have_text(["Bella", "Max"])


def test_every_field_is_edited_and_anothers_microchip_is_questioned(app, visitor, enrol):
    enrol(Record("Bella", "985112000000001"))
    tom = enrol(Record("Tim", details={"Colour": "black", "Kennel": "4"}))
    visitor.visit(f"gallery/{tom.id}")
    visitor.fill({"Name": "Tom", "Microchip": "985112000000001", "Owner": "555 0100"})
    visitor.fill({"Notes": "shy", "reference": "A7", "Colour": "grey", "Kennel": ""})
    visitor.fill({"Status date": "2026-05-04", "Status place": "Leeds"})
    visitor.fill({"New detail": "Breed", "Its value": "Manx"})
    visitor.page.get_by_role("combobox", name="Species").select_option("cat")
    visitor.page.get_by_role("combobox", name="Status").select_option("lost")
    visitor.click("Save changes")
    expect(visitor.page.get_by_role("listitem")).to_contain_text("Bella")
    assert app.gallery.pet(tom.id) == tom
    visitor.click("Save anyway")
    visitor.sees("Saved Tom")
    assert app.gallery.pet(tom.id).record == Record(
        *("Tom", "985112000000001", "555 0100", "shy", "A7", "cat", "lost", "2026-05-04", "Leeds"),
        details={"Colour": "grey", "Breed": "Manx"},
    )


def test_a_known_dog_is_shown_before_a_second_record_and_gets_the_typing(app, visitor, nose, enrol):
    bella = enrol("Bella", 1)
    visitor.visit("enrol")
    visitor.add_files(nose(1, 2))
    visitor.fill({"Name": "Bella", "Owner": "555 0100", "Microchip": "985112000000001"})
    visitor.click("Enrol this pet")
    expect(visitor.page.locator("[data-reply] .pet")).to_contain_text(bella.id)
    visitor.click("Add to Bella instead")
    visitor.sees("Added 1 photo to Bella")
    [bella] = app.gallery.pets()
    assert (bella.owner, bella.microchip, bella.photos) == ("555 0100", "985112000000001", 3)


def test_a_double_is_warned_of_audited_merged_unmerged_and_dismissed(app, visitor, nose, enrol):
    enrol("Bella", 1)
    visitor.visit("enrol")
    visitor.add_files(nose(1, 2))
    visitor.fill({"Name": "Luna"})
    visitor.click("Enrol this pet")
    visitor.control("Enrol as a new record anyway").dblclick()
    visitor.sees("Enrolled Luna")
    luna = app.gallery.find("Luna")

    visitor.open("Audit")
    visitor.click("Audit the gallery")
    visitor.click("Compare the noses")
    picture = visitor.page.get_by_alt_text("The two noses side by side").get_attribute("src")
    report = visitor.download("Download a report").path().read_text()
    assert picture in report and "One dog under two records?" in report
    visitor.click("Merge…")
    visitor.click("Merge, keeping Bella")
    visitor.sees("Merged the two records")
    assert [(pet.name, pet.photos) for pet in app.gallery.pets()] == [("Bella", 3)]
    visitor.open("Audit")
    visitor.sees("Nothing to check")

    visitor.visit(f"gallery/{luna.id}")  # an old link leads to the record that took it in
    visitor.click("Undo the last merge")
    visitor.sees("is a separate record again")
    visitor.open("Audit")
    visitor.click("Dismiss")
    visitor.sees("later audits leave it out")
    app.restart()
    visitor.open("Audit")
    visitor.click("Audit the gallery")
    visitor.sees("Nothing to check")
    visitor.field("Include dismissed").check()
    visitor.click("Audit the gallery")
    visitor.sees("1 finding to check")


def test_the_audit_lists_a_shared_microchip_until_it_is_corrected(app, visitor, enrol):
    _, rex = (enrol(Record(name, "985112000000001")) for name in ("Bella", "Rex"))
    visitor.visit("audit")
    visitor.click("Audit the gallery")
    visitor.sees("One microchip in two records")
    assert rex.id in visitor.download("Download a report").path().read_text()
    app.gallery.edit(rex.id, microchip="985112000000002")
    visitor.page.reload()
    visitor.sees("Nothing to check")


def test_a_page_from_before_a_colleagues_merge_changes_nothing(app, visitor, enrol):
    bella = enrol("Bella", 1, [0])
    for button in ("Delete this record", "Remove", "Undo the last merge"):
        visitor.visit(f"gallery/{bella.id}")
        other = enrol(f"Before {button}")
        merged = app.gallery.merge(bella.id, other.id)
        visitor.click(button)
        visitor.sees("Not done")
        visitor.sees(f"{other.label} was merged into this record")
        assert app.gallery.pets() == [merged]


def test_a_photo_is_moved_and_a_record_deleted_after_a_question(app, visitor, nose, enrol):
    bella, rex = enrol("Bella", 1), enrol("Rex")
    visitor.visit(f"gallery/{bella.id}")
    visitor.click("Move…")
    visitor.fill({"Search": "rex"})
    visitor.sees("Move to Rex")
    visitor.click("Move to Rex")
    visitor.sees(f"Moved {nose(1, 0).name} to Rex")
    assert [photo.source for photo in app.gallery.photos(rex.id)] == [nose(1, 0).name]

    visitor.agrees = False
    visitor.click("Delete this record")
    assert app.gallery.count() == 2
    visitor.agrees = True
    visitor.click("Delete this record")
    visitor.sees("Deleted Bella")
    expect(names_listed(visitor)).to_have_text(["Rex"])
    visitor.visit(f"gallery/{bella.id}")
    visitor.sees("This is not here")
