"""Checks of claims."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Path, Query
from fastapi.responses import HTMLResponse, Response
from pydantic import Field

from petid.errors import InputError
from petid.registry.capture import Capture
from petid.registry.claim_results import Check
from petid.reports.claims import CHECK_COLUMNS, CheckObject, check_row, claims_page
from petid.reports.objects import as_object
from petid.server.v1.answers import Question
from petid.server.v1.inputs import AS_FORM, Once, Short, capture, read_uploads
from petid.server.v1.shapes import Page, Paging, sent_as
from petid.store.idempotency import Outcome
from petid.ui.visits import Visit

router = APIRouter(prefix="/claims", tags=["claims"])
CheckId = Annotated[int, Path(ge=0, lt=2**63)]


class NewClaim(Question):
    pet: Short = Field("", description="The pet's ref, microchip, name or ID")
    ref: Short = Field("", description="Another name for `pet`, as in a table of claims")
    case: Short = ""


class Search(Paging):
    pet: Short | None = None
    case: Short | None = None


def _object(check: Check) -> CheckObject:
    return as_object(CHECK_COLUMNS, check_row(check))


@router.post("")
def check_claim(
    workspace: Visit, once: Once, form: Annotated[NewClaim, AS_FORM]
) -> list[CheckObject]:
    """Whether each photo shows the pet on the policy, and is new. The checks are recorded."""
    if bool(form.pet) == bool(form.ref):
        raise InputError("give the pet under either `pet` or `ref`")
    registry, uploads = workspace.registry, read_uploads(form.photos)

    def prepare() -> Callable[[], Outcome]:
        return partial(save, capture(registry, uploads, form.cropped, which=form.which))

    def save(captures: list[Capture]) -> Outcome:
        pet = registry.gallery.find(form.pet or form.ref)
        checks = registry.claim(captures, pet.id, form.case, false_match_rate=form.false_match_rate)
        return {"pet_id": pet.id, "checks": [each.id or _object(each) for each in checks]}

    outcome = once(form.model_dump(exclude={"photos"}), uploads, prepare)
    return [
        _object(registry.claims.get(each)) if isinstance(each, int) else each
        for each in outcome["checks"]
    ]


@router.get("")
def list_checks(workspace: Visit, asked: Annotated[Search, Query()]) -> Page[CheckObject]:
    """Oldest first."""
    claims = workspace.registry.claims
    with workspace.gallery.snapshot():
        pet_id = None if asked.pet is None else workspace.gallery.find(asked.pet).id
        checks = claims.all(pet_id, asked.case, asked.offset, asked.limit)
        return asked.of(list(map(_object, checks)), claims.count(pet_id, asked.case))


@router.get("/{check_id}")
def read_check(workspace: Visit, check_id: CheckId) -> CheckObject:
    return _object(workspace.registry.claims.get(check_id))


@router.get("/{check_id}/report", response_class=Response, responses=sent_as("text/html"))
def read_report(workspace: Visit, check_id: CheckId) -> Response:
    """The report on this check's case."""
    registry = workspace.registry
    return HTMLResponse(claims_page(registry, registry.claims.case_of(check_id)))


@router.delete("/{check_id}", status_code=204)
def erase_check(workspace: Visit, check_id: CheckId) -> None:
    workspace.registry.claims.remove([check_id])
