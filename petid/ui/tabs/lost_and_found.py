"""Lost and found: the pairs that resemble each other."""

from urllib.parse import urlencode

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from petid.reports.answers import next_step
from petid.ui import visits
from petid.ui.paging import Paging
from petid.ui.render import record_address
from petid.ui.replies import Reply, done
from petid.ui.visits import Text, Visit

router = APIRouter(prefix="/lost-and-found")
_PAGE_SIZE = 10


def pairs_address(pet_id: str, page: str = "1") -> str:
    return f"lost-and-found?{urlencode({'pet': pet_id, 'page': page})}"


@router.get("")
def pairs(
    request: Request, workspace: Visit, pet: str = "", dismissed: str = "", page: int = 1
) -> HTMLResponse:
    gallery = workspace.gallery
    found = workspace.registry.lost_and_found(pet, dismissed=True)
    listed = [each for each in found if each.dismissed == bool(dismissed)]
    paging = Paging.of(page, len(listed), _PAGE_SIZE)
    shown = listed[paging.start :][:_PAGE_SIZE]
    return visits.page(
        request,
        "lost_and_found",
        pairs=[
            (each, next_step(each.lost, each.basis == "looks" and gallery.has_nose(each.lost.id)))
            for each in shown
        ],
        listed=len(listed),
        others=len(found) - len(listed),
        counts={status: gallery.count(species=None, status=status) for status in ("lost", "found")},
        only=gallery.find(pet) if pet else None,
        query={"pet": pet, "dismissed": dismissed},
        paging=paging,
    )


@router.post("/dismiss")
def dismiss(
    workspace: Visit, lost: Text, found: Text, pet: Text = "", page: Text = "1", undo: Text = ""
) -> Reply:
    """Either way it leads to the open pairs: all, or those of `pet`."""
    workspace.registry.dismiss_pair(lost, found, undo=bool(undo))
    if undo:
        return done(pairs_address(pet), "The pair is open again.")
    return done(pairs_address(pet, page), "Dismissed.")


@router.post("/reunite")
def reunite(workspace: Visit, lost: Text, found: Text) -> Reply:
    workspace.registry.reunite(lost, found)
    first, second = (workspace.gallery.find(each).id for each in (lost, found))
    said = "Both are marked as reunited."
    return done(f"{record_address(first)}/merge/{second}", said)
