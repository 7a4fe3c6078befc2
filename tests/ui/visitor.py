"""The steps that a person takes in the app, for tests to put together."""

import re


class Visitor:
    def __init__(self, page):
        self.page = page
        page.route(re.compile(r"^(?!https?://127\.0\.0\.1:)"), self._abort)
        page.on("console", self._note_blocked)

    def _abort(self, route):
        self.outside_requests.append(route.request.url)
        route.abort()

    def _note_blocked(self, message):
        """What the page's own policy stops never gets as far as a request."""
        if "Content Security Policy" in message.text:
            self.outside_requests.append(message.text)

    def visit(self, url):
        self.outside_requests = []
        self.page.set_viewport_size({"width": 1280, "height": 900})
        self.page.goto(url)
        self.page.locator("#identify h2").wait_for()

    def open(self, tab):
        self.page.get_by_role("tab", name=tab, exact=True).click()

    def button(self, name):
        return self.page.get_by_role("button", name=name).first

    def click(self, name):
        self.button(name).click()

    def field(self, label):
        return self.page.get_by_role("textbox", name=label)

    def text(self, text):
        return self.page.get_by_text(text).locator("visible=true").first

    def add_photos(self, zone, *photos, cropped=True):
        if cropped:
            self.page.locator(f"#{zone}-cropped input").check()
        self.page.locator(f"#{zone} input[type=file]").set_input_files(photos)

    def answer_next_question(self, yes):
        self.page.once("dialog", lambda dialog: dialog.accept() if yes else dialog.dismiss())

    def download(self, name):
        with self.page.expect_download() as started:
            self.click(name)
        return started.value
