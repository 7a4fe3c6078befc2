"""What is asked of a claim, and what is found."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from petid.matching.verdict import Limits
from petid.media.decode import PhotoSource
from petid.reasons import Reason
from petid.registry.capture import Capture
from petid.store.records import Pet

type Verdict = Literal["same", "different", "inconclusive", "error"]


@dataclass(frozen=True)
class Claim:
    """One photo, said to be of the pet with this ID, ref, microchip or name."""

    photo: PhotoSource | Capture
    pet: str
    case: str = ""


@dataclass(frozen=True)
class Remark:
    """A reason that may end in another record, by its ID: no name outlives a pet's erasure."""

    code: str
    text: str
    pet_id: str = ""

    def reason(self, labels: Mapping[str, str]) -> Reason:
        if not self.pet_id:
            return Reason(self.code, self.text)
        pet = labels.get(self.pet_id, f"record {self.pet_id}")
        return Reason(self.code, "{text} {pet}", text=self.text, pet=pet, pet_id=self.pet_id)


@dataclass(frozen=True)
class Grounds:
    """What a verdict rested on, kept so that it can be defended once the model has moved on."""

    model: str
    thresholds: str  # their fingerprint
    figures: dict[str, float]
    limits: Limits
    photo_sha256: str = ""  # of the enrolled photo that earned the score


@dataclass(frozen=True)
class Recorded:
    """The part of a check that the store keeps as JSON."""

    verdict: Verdict
    score: float | None
    reused: str
    remarks: tuple[Remark, ...]
    grounds: Grounds


@dataclass(frozen=True)
class Check:
    """The finding on one photo. An `error` is not recorded, and has no `id`."""

    photo: str
    case: str
    verdict: Verdict
    pet: Pet | None = None
    score: float | None = None
    reused: str = ""  # the file name of the earlier photo that this one copies
    remarks: tuple[Remark, ...] = ()
    sha256: str = ""
    grounds: Grounds | None = field(default=None, repr=False)
    id: int | None = None
    time: str = ""
    actor: str = ""
    labels: Mapping[str, str] = field(default_factory=dict, repr=False)  # of the remarks' pets

    @property
    def reasons(self) -> tuple[Reason, ...]:
        return tuple(remark.reason(self.labels) for remark in self.remarks)

    @property
    def reason(self) -> str:
        return "; ".join(self.reasons)
