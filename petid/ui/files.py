"""Routes that every page uses: pictures, uploads, downloads and running jobs."""

from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Path
from fastapi.responses import FileResponse, Response

from petid.media.decode import encode_jpeg, read_photo, shrink
from petid.media.video import is_video, sharpest_frames
from petid.registry.looks_search import species_of
from petid.reports.evidence import draw_enrolled
from petid.ui.hints import bare_names
from petid.ui.replies import Reply, shown
from petid.ui.visits import Files, PhotoId, Visit

router = APIRouter()
_TILE, _LARGE = 480, 800  # px


def _jpeg(picture: bytes) -> Response:
    return Response(picture, media_type="image/jpeg")


@router.get("/photos/{photo_id}")
def photo(workspace: Visit, photo_id: PhotoId) -> Response:
    return _jpeg(encode_jpeg(read_photo(workspace.gallery.picture(photo_id))))


@router.get("/photos/{photo_id}/small")
def thumbnail(workspace: Visit, photo_id: PhotoId) -> Response:
    return _jpeg(workspace.gallery.thumbnail(photo_id))


@router.get("/photos/{photo_id}/large")
def large(workspace: Visit, photo_id: PhotoId) -> Response:
    return _jpeg(encode_jpeg(draw_enrolled(workspace.gallery, photo_id, _LARGE), quality=85))


@router.get("/uploads/{folder}/{name}")
def upload_thumbnail(workspace: Visit, folder: str, name: str) -> Response:
    [path] = workspace.uploads.paths([f"{folder}/{name}"])
    pixels = next(sharpest_frames(path)).pixels if is_video(path) else read_photo(path, _TILE)
    return _jpeg(encode_jpeg(shrink(pixels, _TILE)))


@router.post("/uploads/missing")
def missing(workspace: Visit, uploads: Annotated[list[str], Body()]) -> list[str]:
    return [upload for upload in uploads if not workspace.uploads.keep(upload)]


@router.post("/uploads/crops")
def crops(workspace: Visit, photos: Files) -> Reply:
    captures = workspace.uploads.captures(workspace.registry, photos)
    species = species_of(captures) if any(each.in_view.sightings for each in captures) else ""
    return shown("crops", captures=captures, uploads=bare_names(photos), species=species)


@router.get("/downloads/{folder}/{name}")
def download(
    workspace: Visit,
    folder: Annotated[str, Path(pattern=r"^[0-9a-f]{32}$")],
    name: Annotated[str, Path(pattern=r"^\w[\w.-]{0,80}$")],
) -> FileResponse:
    if not (path := workspace.downloads.folder / folder / name).is_file():
        raise HTTPException(404, "this download has expired; ask for it again")
    return FileResponse(path, filename=name)


@router.get("/jobs/{name}")
def job(workspace: Visit, name: str) -> Reply:
    return workspace.jobs.reply(name)
