"""Save photos to a record, asking first if the registry has doubts."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from petid.errors import InputError
from petid.registry.capture import Capture
from petid.registry.registry import Registry
from petid.store.records import Dog, Record
from petid.ui.events import tell
from petid.ui.wording import counted


@dataclass(frozen=True)
class Question:
    doubts: list[str]
    dog: Dog | None  # who would get the photos; None for a new record
    consent: str  # what "go ahead" sends back: it holds for these photos and doubts only


def stamp(captures: Sequence[Capture], *more: str) -> str:
    """Tells whether a click was about these very photos."""
    parts = [*(capture.sha256 for capture in captures), *more]
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def save(
    registry: Registry, captures: Sequence[Capture], target: Record | Dog, consent: str
) -> Question | None:
    """Start a record or add to a dog's. Gives a question instead if nothing was saved."""
    if not captures:
        raise InputError("there is no photo yet; add one that shows the dog's nose")
    dog = target if isinstance(target, Dog) else None
    record = target if isinstance(target, Record) else Record(target.name)
    dog_id = dog.id if dog else None
    doubts = registry.doubts(captures, dog_id=dog_id, microchip=record.microchip)
    needed = stamp(captures, dog_id or "", *doubts)
    if doubts and consent != needed:
        return Question([*doubts], dog, needed)
    done = registry.enroll(record, captures, dog_id=dog_id, new=not dog, force=True)
    who, photos = f"{done.dog.name} ({done.dog.id})", counted(done.added, "photo")
    outcome = f"Enrolled {who} with {photos}." if done.new else f"Added {photos} to {who}."
    if not done.added:
        outcome = f"Nothing to add: {who} has these photos already."
    if unusable := sum(not capture.usable for capture in captures):
        outcome += f" Left out {counted(unusable, 'unusable photo')}."
    tell(outcome)
    return None
