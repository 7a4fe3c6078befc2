"""Identify: which enrolled dog is this?"""

from collections.abc import Sequence

import gradio as gr

from petid.errors import InputError
from petid.registry.capture import Capture
from petid.registry.registry import Registry
from petid.registry.samples import sample_queries
from petid.reports.pages import match_page
from petid.ui.events import Event, any_of, listen, show_progress
from petid.ui.intake import Intake, Seen, Uploads
from petid.ui.page import Page
from petid.ui.panel import panel, showing_errors
from petid.ui.render import render
from petid.ui.saving import Question, save, stamp


def _answer(
    registry: Registry,
    captures: Sequence[Capture],
    chosen: str = "",
    question: Question | None = None,
    sample: str = "",
    samples: Sequence[str] = (),
) -> str:
    """Matches anew each time: it is quick, and the gallery may have changed."""
    matches = list(registry.match(captures, together=True))
    # Photos with a nose share one verdict.
    lead = min(matches, key=lambda match: (not match.capture.print, match.capture.failed))
    return render(
        "identify",
        gallery=registry.gallery,
        matches=matches,
        lead=lead,
        photos=stamp(captures),
        usable=any(capture.usable for capture in captures),
        evidence={c.dog.id: registry.evidence(c) for c in lead.candidates if c.dog.id == chosen},
        question=question,
        sample=sample,
        samples=samples,
    )


class IdentifyTab:
    def __init__(self, page: Page) -> None:
        self._page, self._registry = page, page.workspace.registry
        with gr.Tab("Identify", id="identify") as tab, gr.Row():
            with gr.Column(scale=1, min_width=280):
                self.intake = Intake("identify-photos", "Photos of one dog")
                next_dog = gr.Button("Next dog", elem_id="next-dog")
            with gr.Column(scale=2, min_width=300):
                self.result = result = panel(
                    "identify",
                    *("choose", "add_photos", "report", "enrol_new", "open_record"),
                    *("start_enrolling", "try_sample", "leave_samples"),
                )
        files, photos = self.intake.files, [page.seen, *self.intake.inputs]
        look = showing_errors(self._look)
        listen(
            any_of(page.loaded, tab.select, *self.intake.changes), look, photos, [result], result
        )
        listen(result.try_sample, self._sample, [], [result], result)
        listen(result.leave_samples, look, photos, [result])
        listen(next_dog.click, lambda: None, [], [files])
        listen(result.choose, self._choose, photos, [result])
        listen(result.add_photos, self._confirm, photos, [result, files], result)
        listen(result.report, self._report, photos, [page.downloads.link])

    def open_on(self, event: Event) -> None:
        listen(event, lambda: gr.Tabs(selected="identify"), [], [self._page.tabs])

    def _look(self, seen: Seen, uploads: Uploads, cropped: bool) -> str:
        if not uploads:
            return render("welcome", dogs=self._registry.gallery.count())
        return _answer(self._registry, seen.captures(self._registry, uploads, cropped))

    def _sample(self, event: gr.EventData) -> str:
        registry, queries = self._page.workspace.samples(show_progress), sample_queries()
        sample = event.sample if event.sample in queries else next(iter(queries))
        captures = registry.capture(queries[sample], cropped=True)
        return _answer(registry, captures, event.dog, sample=sample, samples=list(queries))

    def _shown(
        self, seen: Seen, uploads: Uploads, cropped: bool, event: gr.EventData
    ) -> list[Capture]:
        """The uploads that the click was about. A drawn sample is never among them."""
        captures = seen.captures(self._registry, uploads, cropped)
        if not captures or stamp(captures) != event.photos:
            raise InputError("the photos have changed; check the new answer first")
        return captures

    def _choose(self, seen: Seen, uploads: Uploads, cropped: bool, event: gr.EventData) -> str:
        return _answer(self._registry, self._shown(seen, uploads, cropped, event), event.dog)

    def _confirm(
        self, seen: Seen, uploads: Uploads, cropped: bool, event: gr.EventData
    ) -> tuple[object, object]:
        captures = self._shown(seen, uploads, cropped, event)
        dog = self._registry.gallery.dog(event.dog)
        if question := save(self._registry, captures, dog, event.consent):
            return _answer(self._registry, captures, question=question), gr.skip()
        return self._look(seen, None, cropped), None

    def _report(self, seen: Seen, uploads: Uploads, cropped: bool, event: gr.EventData) -> str:
        captures = self._shown(seen, uploads, cropped, event)
        matches = list(self._registry.match(captures, together=True))
        return self._page.downloads.page("petid-match.html", match_page(self._registry, matches))
