"""HTML from templates, which are given values and query nothing."""

from contextvars import ContextVar
from datetime import datetime
from pathlib import Path
from urllib.parse import quote

from petid.reports.answers import finding_heading, photo_remarks, rests_on_noses
from petid.reports.evidence import draw_boxes, subject_of
from petid.reports.html import embed, embed_pixels, templates_of
from petid.reports.lost_and_found import when_and_where
from petid.reports.words import counted
from petid.store.accounts import Account, Role
from petid.store.records import DETAIL, SPECIES, STATUSES, Pet
from petid.ui.wording import field_label, plain

STATIC = Path(__file__).with_name("static")
_UNKNOWN = Account("", "viewer")  # where nobody has said who asks, the least is shown
visitor = ContextVar("visitor", default=_UNKNOWN)


def may(role: Role) -> bool:
    return visitor.get().may(role)


def shown_pet(pet: Pet) -> Pet:
    """As far as this visitor may see it."""
    return pet if may("staff") else pet.public


def record_address(pet_id: str) -> str:
    """Like every address in the app, it is relative to the app's root, wherever that is."""
    return f"gallery/{quote(pet_id, safe='')}"


def _local_time(moment: str) -> str:
    try:
        return datetime.fromisoformat(moment).astimezone().strftime("%Y-%m-%d %H:%M")
    except ValueError:  # an archive may have been edited by hand
        return moment


_TEMPLATES = templates_of("petid.ui")
_TEMPLATES.globals.update(DETAIL=DETAIL, SPECIES=SPECIES, STATUSES=STATUSES, may=may)
_TEMPLATES.filters.update(
    address=record_address,
    boxed=draw_boxes,
    counted=counted,
    embed=embed,
    embed_pixels=embed_pixels,
    field_label=field_label,
    finding_heading=finding_heading,
    local_time=_local_time,
    photo_remarks=photo_remarks,
    plain=plain,
    shown=shown_pet,
    subject=subject_of,
    when_and_where=when_and_where,
    rests_on_noses=rests_on_noses,
)


def render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(f"{template}.html").render(values)
