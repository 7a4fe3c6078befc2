"""Why the core answered as it did, in a form that each interface can word for its own reader."""

from collections.abc import Mapping
from typing import Any, Self


class Reason(str):
    """A code with fields. As text it is a plain sentence that names no flag, command or button."""

    code: str
    fields: dict[str, Any]

    def __new__(cls, code: str, sentence: str, /, **fields: Any) -> Self:
        """`sentence` is a format string over `fields`; users' text goes in the fields alone."""
        reason = super().__new__(cls, sentence.format_map(fields) if fields else sentence)
        reason.code, reason.fields = code, fields
        return reason

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return self.code, str(self)

    def worded(self, wording: Mapping[str, str]) -> str:
        """In an interface's own words: format strings by code, in which {plain} is the sentence."""
        return wording.get(self.code, "{plain}").format(plain=self, **self.fields)
