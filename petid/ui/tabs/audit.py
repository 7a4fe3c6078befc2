"""Audit: one dog under two records, and one photo used twice."""

from dataclasses import replace

import gradio as gr

from petid.errors import InputError
from petid.registry.results import Finding
from petid.reports.pages import findings_page
from petid.ui.events import listen, show_progress
from petid.ui.page import Page
from petid.ui.paging import Paging
from petid.ui.panel import panel
from petid.ui.render import render

_PAGE_SIZE = 10


def _key(finding: Finding) -> str:
    return f"{finding.kind} {finding.photos[0].id} {finding.photos[1].id}"


class AuditTab:
    def __init__(self, page: Page) -> None:
        self._page, self._registry = page, page.workspace.registry
        with gr.Tab("Audit", id="audit") as tab:
            findings = gr.State(None)
            start = gr.Button("Audit the gallery", variant="primary", elem_classes="fitted")
            self.result = result = panel(
                "audit", "turn_page", "choose", "report", "open_record", value=self._draw(None)
            )
        listen(start.click, self._audit, [], [findings, result], result)
        listen(tab.select, self._refresh, [findings], [result])
        listen(result.turn_page, self._turn_page, [findings], [result])
        listen(result.choose, self._choose, [findings], [result])
        listen(result.report, self._report, [findings], [page.downloads.link], result)

    def _standing(self, findings: list[Finding]) -> list[Finding]:
        """Less those that a merge or a deletion has dealt with, under today's names."""
        gallery = self._registry.gallery
        with gallery.snapshot():
            return [
                replace(each, dogs=(gallery.dog(each.dogs[0].id), gallery.dog(each.dogs[1].id)))
                for each in findings
                if all(gallery.has_photo(p.id) and gallery.photo(p.id) == p for p in each.photos)
            ]

    def _draw(self, audited: list[Finding] | None, page: int = 0, chosen: str = "") -> str:
        if audited is None:
            return render("audit", findings=None)
        standing = self._standing(audited)
        paging = Paging.of(page, len(standing), _PAGE_SIZE)
        shown = {_key(each): each for each in standing[paging.start :][:_PAGE_SIZE]}
        return render(
            "audit",
            gallery=self._registry.gallery,
            findings=shown,
            found=len(standing),
            settled=len(audited) - len(standing),
            paging=paging,
            evidence={chosen: self._registry.evidence(shown[chosen])} if chosen in shown else {},
        )

    def _audit(self) -> tuple[list[Finding], str]:
        findings = self._registry.audit(progress=show_progress)
        return findings, self._draw(findings)

    def _refresh(self, findings: list[Finding] | None) -> str:
        return self._draw(findings)

    def _turn_page(self, findings: list[Finding] | None, event: gr.EventData) -> str:
        return self._draw(findings, int(event.page))

    def _choose(self, findings: list[Finding] | None, event: gr.EventData) -> str:
        return self._draw(findings, int(event.page), event.finding)

    def _report(self, findings: list[Finding] | None, event: gr.EventData) -> str:
        wanted = [f for f in self._standing(findings or []) if event.finding in ("", _key(f))]
        if not wanted:
            raise InputError("the records have changed; audit the gallery again")
        return self._page.downloads.page("petid-audit.html", findings_page(self._registry, wanted))
