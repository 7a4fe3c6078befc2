"""Which of the pets in a photo is it about?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

from petid.errors import InputError
from petid.reasons import Reason
from petid.store.records import SPECIES
from petid.traits.boxes import Box, area
from petid.traits.looks.find import Sighting

type Ground = Literal["", "hint", "species", "nose", "size", "likeness", "prominence"]

_DOMINANT = 2.0  # times as prominent as the next pet
_MOST_SUBJECTS = 3  # that are each described, while nobody says which is meant
_WHY: dict[Ground, str] = {
    "species": "the only one of its species",
    "nose": "whose nose shows",
    "size": "by far the largest",
    "likeness": "the most like the pet's other photos",
    "prominence": "the most prominent",
}


@dataclass(frozen=True)
class Hint:
    """What a person has said of a photo. `which` counts the pets in view from the left, from 1."""

    which: int = 0
    species: str = ""

    def __post_init__(self) -> None:
        if self.species not in ("", *SPECIES):
            raise InputError(f"the species is {' or '.join(SPECIES)}, not {self.species!r}")
        if self.which < 0:
            raise InputError(f"the pets in view are counted from 1, so none is number {self.which}")

    def over(self, earlier: Self) -> Hint:
        return Hint(self.which or earlier.which, self.species or earlier.species)


NO_HINT = Hint()


@dataclass(frozen=True)
class InView:
    """The pets in a picture, from left to right, and those of them that it may be about."""

    sightings: tuple[Sighting, ...] = ()
    subjects: tuple[int, ...] = ()  # places in `sightings`, the most prominent first
    ground: Ground = ""  # for the choice of one among several

    @classmethod
    def of(cls, found: Sequence[Sighting], hint: Hint) -> InView:
        """`found` has the most prominent first."""
        order = sorted(range(len(found)), key=lambda at: found[at].box[0] + found[at].box[2])
        sightings = tuple(found[at] for at in order)
        places = [order.index(at) for at in range(len(found))]
        if len(found) <= 1:
            return cls(sightings, tuple(places))
        if hint.which:
            return cls(sightings, (hint.which - 1,) * (hint.which <= len(found)), "hint")
        places = [at for at in places if sightings[at].species == hint.species] or places
        if len(places) == 1:
            return cls(sightings, (places[0],), "species")
        first = sightings[places[0]].prominence
        rivals = [at for at in places if _DOMINANT * sightings[at].prominence > first]
        return cls(sightings, tuple(rivals[:_MOST_SUBJECTS]), "size" if len(rivals) == 1 else "")

    @property
    def chosen(self) -> int | None:
        return self.subjects[0] if len(self.subjects) == 1 else None

    @property
    def is_vouched_for(self) -> bool:
        """Whether the choice rests on a person's word."""
        return self.ground in ("hint", "species")

    @property
    def largest_first(self) -> list[int]:
        return sorted(range(len(self.sightings)), key=lambda at: -area(self.sightings[at].box))

    def holder_of(self, nose: Box) -> int | None:
        """Whose nose this is: a head that holds it counts before a body, and the smaller first."""
        x, y = (nose[0] + nose[2]) / 2, (nose[1] + nose[3]) / 2
        holders = [
            (is_body, area(box), place)
            for place, sighting in enumerate(self.sightings)
            for is_body, box in enumerate((sighting.head, sighting.box))
            if box and box[0] <= x <= box[2] and box[1] <= y <= box[3]
        ]
        return min(holders)[2] if holders else None

    def narrowed(self, place: int | None, ground: Ground) -> InView:
        return InView(self.sightings, () if place is None else (place,), ground)

    @property
    def remarks(self) -> tuple[Reason, ...]:
        count, chosen = len(self.sightings), self.chosen
        if count < 2 or (chosen is not None and self.ground == "hint"):
            return ()
        if chosen is not None:
            sentence = "{count} pets in view: took number {which} from the left, {why}"
            fields = {"count": count, "which": chosen + 1, "why": _WHY[self.ground]}
            return (Reason("one_of_several", sentence, **fields),)
        if self.ground == "nose":
            sentence = "{count} other pets in view: took the dog whose nose shows"
            return (Reason("one_of_several", sentence, count=count),)
        sentence = "{count} pets in view: say which of them it is, or photograph one at a time"
        if self.ground == "hint":
            sentence = "{count} pets in view, and none of that number: choose from 1 to {count}"
        return (Reason("several_pets", sentence, count=count),)
