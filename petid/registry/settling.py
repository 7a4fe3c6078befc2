"""Before photos are enrolled: settle which pet each is of, where several are in view."""

from collections.abc import Sequence
from dataclasses import replace

from petid.registry.agreement import latest_looks, likeness
from petid.registry.capture import Capture
from petid.registry.choosing import Ground
from petid.registry.context import GalleryContext
from petid.store.records import Pet


def _narrowed(capture: Capture, subject: int, ground: Ground) -> Capture:
    in_view = capture.in_view.narrowed(capture.in_view.subjects[subject], ground)
    return replace(capture, in_view=in_view, looks=(capture.looks[subject],))


def settled(
    context: GalleryContext, captures: Sequence[Capture], pet: Pet | None, *, guess: bool = False
) -> list[Capture]:
    """By their likeness to the pet's other photos; one that stays open is not `usable`.

    With `guess`, a pet that has no other photo is taken to be the most prominent in the first.
    """
    captures = list(captures)
    undecided = [at for at, each in enumerate(captures) if len(each.in_view.subjects) > 1]
    if not undecided:
        return captures
    known = [each.looks[0] for each in captures if each.sighting]
    known += latest_looks(context, pet) if pet else []
    if guess and not known and not any(each.usable for each in captures):
        first = undecided.pop(0)
        captures[first] = _narrowed(captures[first], 0, "prominence")
        known += captures[first].looks
    for at in undecided if known else ():
        scores = [likeness(looks, known) for looks in captures[at].looks]
        captures[at] = _narrowed(captures[at], scores.index(max(scores)), "likeness")
    return captures
