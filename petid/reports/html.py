"""Fill a template to one page that needs no other file and makes no request."""

import base64
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from petid import __version__
from petid.atomic import replacing
from petid.matching.verdict import FALSE_MATCH_RATE
from petid.media.decode import Pixels, encode_jpeg, shrink
from petid.reports.answers import sentence
from petid.reports.error_rates import error_rates


def embed(image: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(image).decode()}"


def embed_pixels(pixels: Pixels, longest: int) -> str:
    return embed(encode_jpeg(shrink(pixels, longest), quality=85), "jpeg")


@cache
def templates_of(package: str) -> Environment:
    """Autoescaping, so that users' text stays text."""
    environment = Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=lambda share: f"{100 * share:.3g}%", sentence=sentence)
    environment.globals.update(
        version=__version__, default_rate=FALSE_MATCH_RATE, error_rates=error_rates
    )
    return environment


def render(template: str, **values: object) -> str:
    made = datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC")
    page = templates_of("petid.reports").get_template(template).render(made=made, **values)
    return page.encode(errors="backslashreplace").decode()  # file names may not be Unicode


def write_page(path: Path, page: str) -> None:
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8")
