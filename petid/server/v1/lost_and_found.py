"""Lost pets and found pets that resemble each other."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from petid.reports.lost_and_found import PAIR_COLUMNS, PairObject, pair_row
from petid.reports.objects import as_object
from petid.server.v1.inputs import Short
from petid.server.v1.shapes import Page, Paging
from petid.ui.visits import Visit

router = APIRouter(prefix="/lost-and-found", tags=["lost and found"])


class PairSearch(Paging):
    pet: Short = Field("", description="Only the pairs of the pet with this ID, ref or microchip")
    dismissed: bool = Field(False, description="Dismissed pairs too")


@router.get("")
def list_pairs(workspace: Visit, asked: Annotated[PairSearch, Query()]) -> Page[PairObject]:
    """Those whose nose prints agree, then the most alike."""
    pairs = workspace.registry.lost_and_found(asked.pet, dismissed=asked.dismissed)
    shown = pairs[asked.offset :][: asked.limit]
    return asked.of([as_object(PAIR_COLUMNS, pair_row(each)) for each in shown], len(pairs))


@router.put("/{lost_id}/{found_id}/dismissal", status_code=204)
def dismiss_pair(workspace: Visit, lost_id: str, found_id: str) -> None:
    """They are two pets."""
    workspace.registry.dismiss_pair(lost_id, found_id)


@router.delete("/{lost_id}/{found_id}/dismissal", status_code=204)
def restore_pair(workspace: Visit, lost_id: str, found_id: str) -> None:
    workspace.registry.dismiss_pair(lost_id, found_id, undo=True)


@router.post("/{lost_id}/{found_id}/reunion", status_code=204)
def reunite_pair(workspace: Visit, lost_id: str, found_id: str) -> None:
    """They are one pet: both records become `reunited`."""
    workspace.registry.reunite(lost_id, found_id)
