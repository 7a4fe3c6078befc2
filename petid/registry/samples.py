"""Drawn dogs for trying petid with no photos. They belong in a scratch gallery."""

from petid.datasets.drawn import draw_nose
from petid.media.decode import Pixels
from petid.progress import Progress, silent
from petid.registry.registry import Registry
from petid.store.records import Record

NAMES = tuple(f"Drawn dog {number}" for number in range(1, 9))
_ENROLLED_VIEWS = 2


def enroll_samples(registry: Registry, seed: int = 0, progress: Progress = silent) -> None:
    for place, name in enumerate(NAMES):
        views = [draw_nose(seed * 100 + place, view) for view in range(_ENROLLED_VIEWS)]
        record = Record(name, notes="Drawn by petid; not a real dog.")
        registry.enroll(record, views, cropped=True, force=True)
        progress("Enrolling drawn dogs", place + 1, len(NAMES))


def sample_queries(seed: int = 0) -> dict[str, Pixels]:
    """New views of three enrolled dogs, and a stranger, each under what it shows."""
    known = {
        f"{NAMES[place]}, new view": draw_nose(seed * 100 + place, _ENROLLED_VIEWS)
        for place in (0, 3, 6)
    }
    return known | {"A drawn stranger": draw_nose(seed * 100 + len(NAMES))}
