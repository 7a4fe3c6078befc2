"""HTML from autoescaped templates. Pictures are inlined, so that none is left on disk."""

from datetime import datetime
from pathlib import Path

import jinja2

from petid.errors import PhotoError
from petid.media.decode import PhotoSource, read_photo
from petid.reports.evidence import draw_boxes, draw_evidence
from petid.reports.html import embed, embed_pixels
from petid.store.gallery import Gallery
from petid.ui.wording import counted, plain

STATIC = Path(__file__).with_name("static")


def _thumbnail(photo: PhotoSource, side: int = 320) -> str:
    try:
        return embed_pixels(read_photo(photo, at_least=side), side)
    except PhotoError:  # the text beside it says why
        return ""


def _portrait(gallery: Gallery, dog_id: str) -> bytes | None:
    photos = gallery.photos(dog_id)
    return gallery.picture(photos[0].id) if photos else None


def _local_time(moment: str) -> str:
    try:
        return datetime.fromisoformat(moment).astimezone().strftime("%Y-%m-%d %H:%M")
    except ValueError:  # an archive may have been edited by hand
        return moment


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("petid.ui"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(
    boxed=draw_boxes,
    counted=counted,
    drawn=draw_evidence,
    embed=embed,
    local_time=_local_time,
    plain=plain,
    portrait=_portrait,
    thumbnail=_thumbnail,
)


def render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(f"{template}.html").render(values)
