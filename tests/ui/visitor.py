"""The steps that a person takes in the app, for tests to put together."""

import base64
import re

from playwright.sync_api import expect

PHONE = {"width": 390, "height": 664}  # what a phone's browser leaves for the page
_DROP = """async (box, [name, content]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))], name));
  box.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


class Visitor:
    def __init__(self, page, url):
        self.page, self.url = page, url
        self.faults, self.questions = [], []
        self.agrees = True  # to the browser's questions
        page.set_default_timeout(20_000)
        page.on("request", self._note_outside)
        page.on("console", self._note_blocked)
        page.on("pageerror", lambda error: self.faults.append(error.message))
        page.on("dialog", self._answer)

    def _note_outside(self, request):
        if not re.match(r"https?://127\.0\.0\.1:|data:|blob:", request.url):
            self.faults.append(request.url)

    def _note_blocked(self, message):
        """What the page's own policy stops never gets as far as a request."""
        if "Content Security Policy" in message.text:
            self.faults.append(message.text)

    def _answer(self, dialog):
        self.questions.append(dialog.message or dialog.type)
        dialog.accept() if self.agrees else dialog.dismiss()

    def visit(self, address=""):
        self.page.goto(self.url + address)
        self.ready()

    def ready(self):
        """Gradio draws its tabs after they have loaded."""
        self.page.locator("main.stack, #answer .current").wait_for()

    def open(self, tab):
        with self.page.expect_navigation():
            self.page.get_by_label("Tabs").get_by_role("link", name=tab).click()
        self.ready()

    def control(self, name):
        page = self.page
        either = page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name))
        return either.first

    def click(self, name):
        self.control(name).click()

    def field(self, label):
        return self.page.get_by_label(label).locator("visible=true").first

    def fill(self, fields):
        for label, text in fields.items():
            self.field(label).fill(text)

    def text(self, text):
        return self.page.get_by_text(text).locator("visible=true").first

    def sees(self, text):
        expect(self.text(text)).to_be_visible()

    def box(self, number=0):
        return self.page.locator("file-box").nth(number)

    def add_files(self, *files, box=0):
        self.box(box).locator("input").set_input_files(files)

    def drop(self, file, box=0):
        self.box(box).evaluate(_DROP, [file.name, base64.b64encode(file.read_bytes()).decode()])

    def download(self, name):
        with self.page.expect_download() as started:
            self.click(name)
        return started.value
