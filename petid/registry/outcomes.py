"""What the registry says of a change that it has made, or would make."""

from dataclasses import dataclass, field
from typing import Literal

from petid.models.folder import Model
from petid.reasons import Reason
from petid.registry.capture import Capture
from petid.registry.results import Candidate, OpenPair
from petid.store.records import Pet, Record, Values


@dataclass(frozen=True)
class Enrolled:
    pet: Pet
    new: bool
    added: int  # photos that the pet did not have yet
    captures: tuple[Capture, ...]  # all that were given; those not `usable` were left out
    likely: tuple[Candidate, ...] = ()  # enrolled dogs that a new record may be
    pairs: tuple[OpenPair, ...] = ()  # if it is lost or found, those that resemble it

    @property
    def dog(self) -> Pet | None:
        return self.pet.if_dog


@dataclass(frozen=True)
class BulkEnrolled:
    dogs_added: int
    photos_added: int
    photos_present: int
    problems: tuple[Reason, ...]  # a line for each photo or pet that was left out
    dogs_updated: int = 0  # whose fields changed
    warnings: tuple[Reason, ...] = ()  # enrolled, but someone should look
    cats_added: int = 0
    cats_updated: int = 0

    @property
    def pets_added(self) -> int:
        return self.dogs_added + self.cats_added

    @property
    def pets_updated(self) -> int:
        return self.dogs_updated + self.cats_updated


@dataclass(frozen=True)
class PlannedRow:
    """What enrolling would do with one pet of a table or a folder."""

    row: int  # its first in the table; 0 in a folder
    record: Record
    action: Literal["add", "update", "unchanged", "question"]
    pet: Pet | None = None
    changes: Values = field(default_factory=dict)
    photos: int = 0  # that are new
    reason: Reason | None = None  # the question, or what is wrong with a photo's path


@dataclass(frozen=True)
class Preview:
    rows: tuple[PlannedRow, ...]
    columns: dict[str, str]  # a field's name, "photo" or "detail", by heading

    def count(self, action: str) -> int:
        return sum(row.action == action for row in self.rows)


@dataclass(frozen=True)
class ModelInUse:
    model: Model
    why: Reason
    notices: tuple[Reason, ...]
    outdated: int  # photos that must be described anew before the next search
