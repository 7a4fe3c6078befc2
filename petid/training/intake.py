"""Set unreadable photos aside before training, and say so."""

from collections.abc import Callable, Sequence
from pathlib import Path

from petid.errors import PhotoError
from petid.media.decode import read_photo
from petid.parallel import map_each
from petid.training.run import Run


def listed(names: Sequence[object], most: int = 3) -> str:
    return ", ".join(map(str, names[:most])) + (", …" if len(names) > most else "")


def readable[Item](items: Sequence[Item], path_of: Callable[[Item], Path], run: Run) -> list[Item]:
    def fault(item: Item) -> str:
        try:
            read_photo(path_of(item), at_least=32)
        except PhotoError as error:
            return f"{path_of(item)} ({error})"
        return ""

    faults = list(map_each(fault, items, "Checking photos", run.options.progress))
    if unreadable := [text for text in faults if text]:
        run.options.notify(f"Left out {len(unreadable)} unreadable photos: {listed(unreadable)}")
    return [item for item, text in zip(items, faults, strict=True) if not text]
