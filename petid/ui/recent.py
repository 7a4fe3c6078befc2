"""Remember the latest results of slow work on uploads, whose paths hold a hash of their content."""

import threading
from collections.abc import Callable, Hashable, Iterable, Sequence


class Recent[Key: Hashable, Result]:
    def __init__(self, size: int) -> None:
        self._size = size
        self._results: dict[Key, Result] = {}
        self._lock = threading.Lock()

    def results(
        self, keys: Sequence[Key], work: Callable[[list[Key]], Iterable[Result]]
    ) -> list[Result]:
        """`work` is given, in one batch, the keys that are not remembered."""
        with self._lock:
            found = {key: self._results[key] for key in keys if key in self._results}
        if new := [key for key in dict.fromkeys(keys) if key not in found]:
            found.update(zip(new, work(new), strict=True))
        with self._lock:
            others = [item for item in self._results.items() if item[0] not in found]
            self._results = dict([*others, *found.items()][-self._size :])
        return [found[key] for key in keys]
