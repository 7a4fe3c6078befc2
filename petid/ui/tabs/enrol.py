"""Enrol: start a dog's record."""

import gradio as gr

from petid.store.records import Dog, Record
from petid.ui.events import Event, any_of, listen
from petid.ui.intake import Intake, Seen, Uploads
from petid.ui.page import Page
from petid.ui.panel import panel, showing_errors
from petid.ui.render import render
from petid.ui.saving import save


class EnrolTab:
    def __init__(self, page: Page) -> None:
        self._page, self._registry = page, page.workspace.registry
        with gr.Tab("Enrol", id="enrol"), gr.Row():
            with gr.Column(min_width=280):
                self._intake = Intake("enrol-photos", "Photos of the new dog")
                crops = panel("enrol-crops", value=render("crops", captures=[]))
            with gr.Column(min_width=280):
                self._fields = [
                    gr.Textbox(label="Name", max_lines=1),
                    gr.Textbox(label="Microchip number", placeholder="Optional", max_lines=1),
                    gr.Textbox(label="Owner contact", placeholder="Optional", max_lines=1),
                    gr.Textbox(label="Notes", placeholder="Optional", lines=3),
                ]
                submit = gr.Button("Enrol this dog", variant="primary")
                self._question = question = panel("enrol-question", "enrol_anyway", "add_photos")
        photos, changed = [page.seen, *self._intake.inputs], any_of(*self._intake.changes)
        form, outputs = [*photos, *self._fields], [question, self._intake.files, *self._fields]
        listen(changed, showing_errors(self._crops), photos, [crops], crops)
        listen(changed, lambda: "", [], [question])
        listen(submit.click, self._enrol, form, outputs, crops)
        listen(question.enrol_anyway, self._enrol_anyway, form, outputs, crops)
        listen(question.add_photos, self._add_instead, photos, outputs, crops)

    def open_on(self, event: Event) -> None:
        listen(event, lambda: gr.Tabs(selected="enrol"), [], [self._page.tabs])

    def take_photos_on(self, event: Event, source: Intake) -> None:
        """Move another tab's photos here, into an empty form."""

        def move(uploads: Uploads, cropped: bool) -> tuple[object, ...]:
            return gr.Tabs(selected="enrol"), None, uploads, cropped, *[""] * len(self._fields)

        outputs = [self._page.tabs, source.files, *self._intake.inputs, *self._fields]
        listen(event, move, source.inputs, outputs)

    def _crops(self, seen: Seen, uploads: Uploads, cropped: bool) -> str:
        return render("crops", captures=seen.captures(self._registry, uploads, cropped))

    def _enrol(self, seen: Seen, uploads: Uploads, cropped: bool, *fields: str) -> object:
        return self._save(seen, uploads, cropped, _record(*fields), "")

    def _enrol_anyway(
        self, event: gr.EventData, seen: Seen, uploads: Uploads, cropped: bool, *fields: str
    ) -> object:
        return self._save(seen, uploads, cropped, _record(*fields), event.consent)

    def _add_instead(
        self, event: gr.EventData, seen: Seen, uploads: Uploads, cropped: bool
    ) -> object:
        dog = self._registry.gallery.dog(event.dog)
        return self._save(seen, uploads, cropped, dog, event.consent)

    def _save(
        self, seen: Seen, uploads: Uploads, cropped: bool, target: Record | Dog, consent: str
    ) -> object:
        captures = seen.captures(self._registry, uploads, cropped)
        if question := save(self._registry, captures, target, consent):
            matches = self._registry.match(captures, together=True)
            known = next((match.dog for match in matches if match.dog), None)
            return {self._question: render("question", question=question, known=known)}
        return "", None, *[""] * len(self._fields)


def _record(*fields: str | None) -> Record:
    return Record(*((field or "").strip() for field in fields))  # type: ignore[arg-type]
