"""What a form is answered with; static/forms.js acts on it."""

import hashlib
from dataclasses import dataclass

from petid.errors import PetidError, StaleError
from petid.ui.render import record_address, render
from petid.ui.wording import plain


@dataclass(frozen=True)
class Reply:
    html: str = ""  # shown in the form, which stays as it is: a question, a problem or progress
    go: str = ""  # an address to load, where `say` is shown
    say: str = ""
    done: bool = False  # the form's typing and files have been saved, and can be forgotten
    download: str = ""  # an address to save
    wait: str = ""  # an address to ask for the next reply


def done(go: str, say: str = "") -> Reply:
    return Reply(go=go, say=say, done=True)


def shown(template: str, **values: object) -> Reply:
    return Reply(html=render(template, **values))


def refusal(error: PetidError) -> Reply:
    """A click on a page that is out of date leads to the fresh one."""
    if isinstance(error, StaleError):
        fresh = record_address(error.pet.id) if error.pet else "gallery"
        return Reply(go=fresh, say=f"Not done. {plain(error)}")
    return shown("problem", error=error)


def stamp(*shown: object) -> str:
    """A short token for what a page showed, by which a later click is held to it."""
    return hashlib.sha256(repr(shown).encode()).hexdigest()[:16]
