"""What several routes give: a page of a list, or a file."""

from dataclasses import dataclass
from typing import Any

from pydantic import Field

from petid.server.v1.inputs import Strict


@dataclass
class Page[Item]:
    items: list[Item]
    total: int
    next: int | None  # the next page's offset


class Paging(Strict):
    offset: int = Field(0, ge=0, le=10**9)
    limit: int = Field(100, ge=1, le=1000)

    def of[Item](self, items: list[Item], total: int) -> Page[Item]:
        end = self.offset + self.limit
        return Page(items, total, end if end < total else None)


def sent_as(media_type: str) -> dict[int | str, dict[str, Any]]:
    return {200: {"content": {media_type: {}}}}
