"""Compare: are these two photos of one dog?"""

import gradio as gr

from petid.errors import InputError
from petid.registry.comparing import ridge_evidence, verify
from petid.registry.results import Comparison
from petid.reports.pages import comparison_page
from petid.ui.events import any_of, listen
from petid.ui.intake import Intake, Seen, Uploads
from petid.ui.page import Page
from petid.ui.panel import panel, showing_errors
from petid.ui.render import render

_Photos = tuple[Uploads, bool, Uploads, bool]


class CompareTab:
    def __init__(self, page: Page) -> None:
        self._page, self._registry = page, page.workspace.registry
        with gr.Tab("Compare", id="compare"):
            with gr.Row():
                with gr.Column(min_width=280):
                    first = Intake("compare-first", "First photo", several=False)
                with gr.Column(min_width=280):
                    second = Intake("compare-second", "Second photo", several=False)
            result = panel("compare", "report", value=render("compare", comparison=None))
        photos = [page.seen, *first.inputs, *second.inputs]
        changed = any_of(*first.changes, *second.changes)
        listen(changed, showing_errors(self._look), photos, [result], result)
        listen(result.report, self._report, photos, [page.downloads.link])

    def _compare(self, seen: Seen, photos: _Photos) -> Comparison | None:
        first = seen.captures(self._registry, *photos[:2])
        second = seen.captures(self._registry, *photos[2:])
        return verify(first[0], second[0], model=self._registry.model) if first and second else None

    def _look(self, seen: Seen, *photos: *_Photos) -> str:
        comparison, evidence = self._compare(seen, photos), None
        if comparison:
            first, second = comparison.first.crop, comparison.second.crop
            if first is not None and second is not None:
                evidence = ridge_evidence(first, second, self._registry.model)
        return render("compare", comparison=comparison, evidence=evidence)

    def _report(self, seen: Seen, *photos: *_Photos) -> str:
        if not (comparison := self._compare(seen, photos)):
            raise InputError("a photo is missing; add both")
        report = comparison_page(comparison, self._registry.model)
        return self._page.downloads.page("petid-comparison.html", report)
