"""An upload's name may end in what the visitor has said of the photo: see static/hints.js."""

from collections.abc import Sequence
from urllib.parse import parse_qsl

from petid.errors import InputError
from petid.registry.choosing import Hint


def bare(upload: str) -> str:
    return upload.partition(":")[0]


def bare_names(uploads: Sequence[str]) -> list[str]:
    """One for each of their captures."""
    return list(dict.fromkeys(map(bare, uploads)))


def hint_of(upload: str) -> Hint:
    said = dict(parse_qsl(upload.partition(":")[2]))
    try:
        return Hint(int(said.get("which", 0)), said.get("species", ""))
    except ValueError as error:
        raise InputError("the choice of a pet did not arrive whole; tap it again") from error
