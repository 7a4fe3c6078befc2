"""One page of a long list."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Paging:
    number: int  # from 0
    pages: int
    start: int

    @classmethod
    def of(cls, wanted: int, items: int, size: int) -> Paging:
        """The nearest page that exists: the list may have shrunk."""
        pages = max(1, math.ceil(items / size))
        number = max(0, min(wanted, pages - 1))
        return cls(number, pages, number * size)
