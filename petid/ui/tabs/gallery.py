"""Gallery: the list of records, and its search."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request
from fastapi.responses import JSONResponse, Response

from petid.ui.paging import Paging
from petid.ui.render import may
from petid.ui.replies import shown
from petid.ui.visits import Visit, from_script, page

router = APIRouter(prefix="/gallery")
PAGE_SIZE = 24


def _found(
    workspace: Visit, search: str = "", species: str = "", status: str = "", page: int = 1
) -> dict[str, Any]:
    """One page of a search, as the templates take it."""
    gallery, query = workspace.gallery, {"search": search, "species": species, "status": status}
    kind: dict[str, Any] = {"species": species or None, "status": status or None}
    kind["public"] = not may("staff")
    with gallery.snapshot():
        count = gallery.count(search.strip(), **kind)
        paging = Paging.of(page, count, PAGE_SIZE)
        pets = gallery.pets(search.strip(), paging.start, PAGE_SIZE, **kind)
        covers = gallery.covers([pet.id for pet in pets])
    return {"query": query, "count": count, "paging": paging, "pets": pets, "covers": covers}


Found = Annotated[dict[str, Any], Depends(_found)]


def search_page(request: Request, template: str, **values: object) -> Response:
    """The whole page or, while a visitor types, its results alone."""
    if from_script(request):
        return JSONResponse(asdict(shown(f"{template}_results", **values)))
    return page(request, template, **values)


@router.get("")
def listing(request: Request, found: Found) -> Response:
    return search_page(request, "gallery", **found)
