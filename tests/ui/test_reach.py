"""Every screen on a phone, by keyboard, and under a path prefix."""

import pytest
from playwright.sync_api import expect

from petid.store.records import Record
from tests.ui.visitor import PHONE

_TOO_SMALL = """() => [...document.querySelectorAll("a, button, input, select, summary, textarea")]
  .map((each) => [each.outerHTML, (each.closest("label") ?? each).getBoundingClientRect()])
  .filter(([, { width, height }]) => width && Math.min(width, height) < 43.5)
  .map(([html]) => html)"""


def test_every_screen_fits_a_phone_and_a_thumb(visitor, nose, enrol):
    long = Record("Bella" * 12, "985112000000001", "o" * 90, details={"H" * 40: "v" * 90})
    bella, twin = enrol(long, 1), enrol("Luna", 1, [2])
    record = f"gallery/{bella.id}"
    visitor.page.set_viewport_size(PHONE)

    def check():
        assert visitor.page.evaluate(_TOO_SMALL) == []
        assert visitor.page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

    pages = (
        "enrol",
        "enrol/many",
        "gallery",
        "transfer",
        "models",
        "compare",
        "species",
        "lost-and-found",
    )
    for address in (*pages, record, f"{record}/merge", f"{record}/merge/{twin.id}", "audit"):
        visitor.visit(address)
        check()
    visitor.click("Audit the gallery")
    visitor.sees("One dog under two records?")
    check()
    visitor.visit()
    visitor.add_files(nose(1, 3))
    visitor.sees("Download a report")
    check()


def tab_to(visitor, control):
    expect(control).to_be_visible()
    for _ in range(40):
        visitor.page.keyboard.press("Tab")
        if control.evaluate("control => control === document.activeElement"):
            return
    pytest.fail(f"the Tab key never reaches {control}")


def test_a_dog_is_enrolled_and_confirmed_by_keyboard_alone(app, visitor, nose):
    keyboard = visitor.page.keyboard

    def choose(photo):
        with visitor.page.expect_file_chooser() as chooser:
            tab_to(visitor, visitor.control("Choose photos"))
            keyboard.press("Enter")
        chooser.value.set_files(photo)

    visitor.visit("enrol")
    choose(nose(1))
    tab_to(visitor, visitor.field("Name"))
    keyboard.type("Bella\n")
    visitor.sees("Enrolled Bella")
    tab_to(visitor, visitor.control("Identify"))
    keyboard.press("Enter")
    visitor.sees("Add a photo to search")
    choose(nose(1, 1))
    visitor.sees("This is Bella")
    keyboard.press("Tab")  # the answer has taken the focus
    expect(visitor.control("Confirm")).to_be_focused()
    keyboard.press("Enter")
    visitor.sees("Added 1 photo to Bella")


def test_every_address_stays_under_a_path_prefix(app, visitor, nose, enrol, monkeypatch):
    from petid.server import server

    site, strays = server._site, []

    def under_prefix(workspace):
        inner = site(workspace)

        async def prefixed(scope, receive, send):
            if not scope.get("path", "/pets/").startswith("/pets/"):
                strays.append(scope["path"])
            await inner(scope | {"root_path": "/pets"}, receive, send)

        return prefixed

    enrol("Bella", 1)
    monkeypatch.setattr(server, "_site", under_prefix)
    with server.serving(app.gallery.path, 0, model=app.model) as other:
        visitor.url = f"{other.url}pets/"
        visitor.visit()
        visitor.add_files(nose(1, 2))
        visitor.sees("This is Bella")
        visitor.download("Download a report")
        visitor.click("Open record")
        visitor.fill({"Notes": "shy"})
        visitor.click("Save changes")
        visitor.sees("Saved Bella")
    assert set(strays) <= {"/manifest.json", "/favicon.ico"}
