"""What a visitor has typed into a record's form, with what each field held before."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Depends
from pydantic import BaseModel, TypeAdapter, ValidationError

from petid.errors import InputError
from petid.store.records import DETAIL, FIELDS, caption
from petid.ui.visits import Text


class Change(BaseModel):
    value: str
    was: str


_CHANGES = TypeAdapter(dict[str, Change])
_SETTLED = TypeAdapter(dict[str, str | None])


class Typed:
    """`changes` comes from static/drafts.js.

    `settled` answers clashes: by field, the colleague's value to write over, or null to keep it.
    """

    def __init__(self, changes: Text = "{}", settled: Text = "{}") -> None:
        try:
            typed, self.settled = _CHANGES.validate_json(changes), _SETTLED.validate_json(settled)
        except ValidationError as error:
            raise InputError("the form did not arrive whole; send it again") from error
        blank = Change(value="", was="")
        heading, text = (typed.pop(name, blank).value.strip() for name in ("heading", "text"))
        if bool(heading) != bool(text):
            raise InputError("a new detail needs both a heading and a value")
        if heading:
            typed[DETAIL + heading] = Change(value=text, was="")
        self._changes = {
            name: Change(value=change.value.strip(), was=was)
            for name, change in typed.items()
            if (was := self.settled.get(caption(name), change.was)) is not None
        }

    @property
    def values(self) -> dict[str, Any]:
        """As keywords of `Record` or of `Gallery.edit`."""
        return self._keywords(lambda change: change.value)

    @property
    def seen(self) -> dict[str, Any]:
        return self._keywords(lambda change: change.was)

    def _keywords(self, pick: Callable[[Change], str]) -> dict[str, Any]:
        picked = {name: pick(change) for name, change in self._changes.items()}
        details = {caption(name): text for name, text in picked.items() if name.startswith(DETAIL)}
        return {name: picked[name] for name in FIELDS if name in picked} | {"details": details}


TypedForm = Annotated[Typed, Depends()]
