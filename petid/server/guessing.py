"""Slow down the guessing of passwords."""

import time
from collections.abc import Mapping

_LONGEST_WAIT = 300  # seconds; a guesser can keep the true owner out for no longer after stopping
_FORGOTTEN_AFTER = 3600


class Attempts:
    """Each try past the free ones doubles the wait for the next. Use it from one thread."""

    def __init__(self) -> None:
        self._tries: dict[str, tuple[int, float]] = {}  # how many, and when the last was

    def begin(self, free: Mapping[str, int]) -> float:
        """Count a try under each key, which has that many free; or give the seconds to wait.

        It counts before it is judged, or many at once would all get through.
        """
        now = time.monotonic()
        tries = self._tries = {
            key: each for key, each in self._tries.items() if now - each[1] < _FORGOTTEN_AFTER
        }
        waits = [
            tries[key][1] + min(2 ** (tries[key][0] - allowed + 1), _LONGEST_WAIT) - now
            for key, allowed in free.items()
            if key in tries and tries[key][0] >= allowed
        ]
        if not (wait := max([0, *waits])):
            tries.update({key: (tries.get(key, (0, 0))[0] + 1, now) for key in free})
        return wait

    def succeed(self, cleared: str, other: str) -> None:
        """`other` only gets this try back: a guesser may have an account of their own."""
        self._tries.pop(cleared, None)
        if other in self._tries:
            count, last = self._tries[other]
            self._tries[other] = max(count - 1, 0), last
