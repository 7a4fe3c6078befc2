"""What the registry answers. A score is evidence in no unit; it is not a probability."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from petid.matching.verdict import Limits
from petid.media.decode import Pixels
from petid.reasons import Reason
from petid.registry.capture import Capture
from petid.store.records import Dog, Pet, Photo
from petid.traits.nose.ridges import Agreement

type Basis = Literal["nose", "looks"]


@dataclass(frozen=True)
class Candidate:
    pet: Pet
    score: float
    photo_id: int  # the enrolled photo that earned the score
    query: Capture = field(repr=False)  # the photo it was compared with
    agreement: Agreement | None = field(default=None, repr=False, compare=False)  # of their ridges
    basis: Basis = "nose"  # of the score
    resembles: bool = False  # by looks, more than strangers do

    @property
    def dog(self) -> Dog | None:
        return self.pet.if_dog

    @property
    def on_skin(self) -> bool:
        return bool(self.agreement and self.agreement.holds)


@dataclass(frozen=True)
class Match:
    capture: Capture
    verdict: Literal["match", "review", "unknown", "retake", "error"]
    candidates: tuple[Candidate, ...] = ()  # best first
    reasons: tuple[Reason, ...] = ()
    limits: Limits | None = None
    copy_of: Photo | None = None  # the enrolled photo that this one reuses
    species: str = ""  # that was searched; empty for a close-up of a nose

    @property
    def photo(self) -> str:
        return self.capture.photo

    @property
    def reason(self) -> str:
        return "; ".join(self.reasons)

    @property
    def dog(self) -> Dog | None:
        """Only a match names a dog."""
        return self.candidates[0].dog if self.verdict == "match" else None

    @property
    def basis(self) -> Basis | None:
        return self.candidates[0].basis if self.candidates else None

    @property
    def score(self) -> float | None:
        return self.candidates[0].score if self.candidates else None


@dataclass(frozen=True)
class Comparison:
    first: Capture
    second: Capture
    verdict: Literal["same", "different", "inconclusive", "error"]
    score: float | None
    limits: Limits
    reasons: tuple[Reason, ...] = ()
    prediction: float | None = None  # the score, adapted to the batch; it ranks pairs better

    @property
    def reason(self) -> str:
        return "; ".join(self.reasons)


@dataclass(frozen=True)
class Evidence:
    """Two straightened noses and the ridge points that agree, as rows of (x, y) fractions."""

    first: Pixels = field(repr=False)
    second: Pixels = field(repr=False)
    first_points: NDArray[np.float32]
    second_points: NDArray[np.float32]


@dataclass(frozen=True)
class Finding:
    """Two records or enrolled photos that someone should look at."""

    kind: Literal["same dog", "two dogs", "same photo", "same microchip", "look alike"]
    pets: tuple[Pet, Pet]
    photos: tuple[Photo, ...]  # one of each, or none for a microchip
    reason: str
    score: float | None = None  # for "same dog" and "look alike"
    limits: Limits | None = None
    dismissed: bool = False

    @property
    def by_nose(self) -> bool:
        """Whether it has two noses to lay side by side."""
        has_noses = bool(self.photos) and all(photo.has_nose for photo in self.photos)
        return has_noses and self.kind != "look alike"

    @property
    def dogs(self) -> tuple[Dog, ...]:
        return tuple(pet for pet in self.pets if pet.if_dog)


@dataclass(frozen=True)
class OpenPair:
    """A lost pet and a found one that resemble each other."""

    lost: Pet
    found: Pet
    score: float
    basis: Basis
    photo_ids: tuple[int, int]  # the closest of each
    dismissed: bool = False

    def other_than(self, pet_id: str) -> Pet:
        return self.found if self.lost.id == pet_id else self.lost
