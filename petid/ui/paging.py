"""One page of a long list."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Paging:
    number: int  # from 1
    pages: int
    start: int

    @classmethod
    def of(cls, wanted: int, items: int, size: int) -> Paging:
        """The nearest page that exists: the list may have shrunk."""
        pages = max(1, math.ceil(items / size))
        number = max(1, min(wanted, pages))
        return cls(number, pages, (number - 1) * size)
