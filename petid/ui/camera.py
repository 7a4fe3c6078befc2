"""Advice on what the camera sees, for static/guide.js. No frame is kept."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Body, HTTPException

from petid.media.decode import photo_size
from petid.registry.guiding import guide
from petid.ui.visits import Visit
from petid.ui.wording import plain

router = APIRouter()
_LONGEST_SIDE = 2048  # px


@dataclass(frozen=True)
class Advice:
    advice: str
    boxes: tuple[tuple[float, ...], ...]
    quality: float
    ready: bool


@router.post("/camera/advice")
def advice(workspace: Visit, frame: Annotated[bytes, Body(media_type="image/jpeg")]) -> Advice:
    if max(photo_size(frame)) > _LONGEST_SIDE:
        raise HTTPException(413, f"a frame has at most {_LONGEST_SIDE} px a side")
    said = guide(frame, workspace.registry.model, workspace.registry.locator)
    return Advice(plain(said.advice), said.boxes, said.quality, said.ready)
