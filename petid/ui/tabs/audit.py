"""Audit: records and photos that someone should look at."""

from dataclasses import replace

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from petid.errors import GalleryError, InputError
from petid.progress import Progress
from petid.registry.results import Finding
from petid.reports.pages import findings_page, show_finding
from petid.ui import visits
from petid.ui.paging import Paging
from petid.ui.replies import Reply, done, stamp
from petid.ui.visits import Text, Visit
from petid.ui.workspace import Workspace

router = APIRouter(prefix="/audit")
_PAGE_SIZE = 10


def _key(finding: Finding) -> str:
    ids = [pet.id for pet in finding.pets], [photo.id for photo in finding.photos]
    return stamp(finding.kind, ids)


def _as_it_stands(workspace: Workspace, finding: Finding) -> Finding | None:
    """Under today's names; None if a merge, a move, an edit or a deletion has dealt with it."""
    gallery = workspace.gallery
    try:
        first, second = (gallery.pet(pet.id) for pet in finding.pets)
        moved = any(gallery.photo(photo.id).pet_id != photo.pet_id for photo in finding.photos)
    except GalleryError:
        return None
    chips_changed = [first.microchip, second.microchip] != [d.microchip for d in finding.pets]
    if moved or (finding.kind == "same microchip" and chips_changed):
        return None
    return replace(finding, pets=(first, second))


def _standing(workspace: Workspace) -> dict[str, Finding]:
    with workspace.gallery.snapshot():
        found = [_as_it_stands(workspace, each) for each in workspace.findings or []]
    return {_key(each): each for each in found if each}


def _wanted(workspace: Workspace, key: str) -> list[Finding]:
    """One finding or, with no key, all."""
    if found := [each for its_key, each in _standing(workspace).items() if key in ("", its_key)]:
        return found
    raise InputError("the records have changed, or petid was restarted; audit the gallery again")


@router.get("")
def findings(request: Request, workspace: Visit, page: int = 1, noses: str = "") -> HTMLResponse:
    standing = _standing(workspace)
    paging = Paging.of(page, len(standing), _PAGE_SIZE)
    shown = dict(list(standing.items())[paging.start :][:_PAGE_SIZE])
    return visits.page(
        request,
        "audit",
        audited=workspace.findings is not None,
        findings=shown,
        found=len(standing),
        settled=len(workspace.findings or []) - len(standing),
        paging=paging,
        covers=workspace.gallery.covers([dog.id for each in shown.values() for dog in each.pets]),
        evidence={noses: show_finding(workspace.registry, shown[noses])} if noses in shown else {},
    )


@router.post("")
def audit(workspace: Visit, dismissed: Text = "") -> Reply:
    def work(progress: Progress) -> Reply:
        workspace.findings = workspace.registry.audit(
            species=None, dismissed=bool(dismissed), progress=progress
        )
        return done("audit")

    return workspace.jobs.start(work)


@router.post("/dismiss")
def dismiss(workspace: Visit, finding: Text, page: Text = "1", undo: Text = "") -> Reply:
    workspace.registry.dismiss(_wanted(workspace, finding)[0], undo=bool(undo))
    if undo:
        workspace.findings = [
            replace(each, dismissed=False) if _key(each) == finding else each
            for each in workspace.findings or []
        ]
        return done(f"audit?page={page}", "Restored: later audits show it again.")
    workspace.findings = [each for each in workspace.findings or [] if _key(each) != finding]
    return done(
        f"audit?page={page}",
        "Dismissed: later audits leave it out, unless they include dismissed findings.",
    )


@router.post("/report")
def report(workspace: Visit, finding: Text = "") -> Reply:
    wanted = _wanted(workspace, finding)
    return workspace.jobs.start(
        lambda _: workspace.downloads.page(
            "petid-audit.html", findings_page(workspace.registry, wanted)
        )
    )
