"""Claim: is this the pet on the policy? And the checks that have been made."""

from collections import Counter
from typing import Annotated

from fastapi import APIRouter, Form, Request
from fastapi.responses import HTMLResponse

from petid.datasets.layouts.claims import read_claims
from petid.errors import InputError
from petid.progress import Progress
from petid.registry.claiming import claims_in
from petid.reports import claims
from petid.reports.tables import write_table
from petid.ui import visits
from petid.ui.hints import bare_names
from petid.ui.paging import Paging
from petid.ui.replies import Reply, done, shown
from petid.ui.unpacking import unpacked
from petid.ui.visits import Files, Text, Visit

router = APIRouter(prefix="/claim")
CheckId = Annotated[int, Form()]
_PAGE_SIZE = 20


@router.get("")
def form(request: Request, workspace: Visit, page: int = 1, case: str = "") -> HTMLResponse:
    recorded, wanted = workspace.registry.claims, case.strip() or None
    with workspace.gallery.snapshot():
        count = recorded.count(case=wanted)
        paging = Paging.of(page, count, _PAGE_SIZE)
        end = count - paging.start  # the newest come first
        start = max(0, end - _PAGE_SIZE)
        checks = recorded.all(None, wanted, start, end - start)[::-1]
    return visits.page(request, "claim", checks=checks, count=count, paging=paging, case=case)


@router.post("")
def check(workspace: Visit, photos: Files, pet: Text, case: Text = "") -> Reply:
    registry = workspace.registry
    if not (captures := workspace.uploads.captures(registry, photos)):
        raise InputError("there is no photo yet; add the claim's")
    if any(capture.in_view.remarks for capture in captures):
        return shown("which_pets", captures=captures, uploads=bare_names(photos))
    checks = registry.claim(captures, pet, case)
    return shown("claim_checked", **claims.show_case(registry, checks, names=True))


@router.post("/many")
def check_many(workspace: Visit, files: Files) -> Reply:
    paths = workspace.uploads.paths(files)

    def work(progress: Progress) -> Reply:
        with unpacked(paths, workspace.scratch.private) as (source, folder):
            if source.is_dir():
                raise InputError("there is no table; add one with the columns photo and ref")
            table = read_claims(source, within=folder)
            checks = list(workspace.registry.check_claims(claims_in(table), progress=progress))
        columns, rows = claims.table_columns(table), claims.table_rows(table, checks)
        saved = workspace.downloads.file("checks.xlsx", lambda to: write_table(to, columns, rows))
        tally, reused = Counter(c.verdict for c in checks), sum(bool(c.reused) for c in checks)
        return Reply(
            shown("claims_checked", tally=tally, reused=reused).html, download=saved.download
        )

    return workspace.jobs.start(work)


@router.post("/report")
def report(workspace: Visit, check: CheckId) -> Reply:
    text = claims.claims_page(workspace.registry, workspace.registry.claims.case_of(check))
    return workspace.downloads.page("petid-claim.html", text)


@router.post("/export")
def export(workspace: Visit) -> Reply:
    rows = map(claims.check_row, workspace.registry.claims.all())
    return workspace.downloads.file(
        "checks.xlsx", lambda path: write_table(path, claims.CHECK_COLUMNS, rows)
    )


@router.post("/erase")
def erase(workspace: Visit, check: CheckId) -> Reply:
    workspace.registry.claims.remove([check])
    return done("claim", "Erased the check.")
