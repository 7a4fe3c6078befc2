"""Pairs of a lost pet and a found one, as rows and as JSON objects."""

from typing import TypedDict

from petid.registry.results import OpenPair
from petid.reports.rows import Row
from petid.reports.words import sought
from petid.store.records import Pet


class PairObject(TypedDict):
    lost: str
    lost_id: str
    lost_ref: str
    lost_date: str
    lost_place: str
    found: str
    found_id: str
    found_ref: str
    found_date: str
    found_place: str
    species: str
    basis: str
    score: float
    lost_photo_id: int
    found_photo_id: int
    state: str  # open or dismissed


PAIR_COLUMNS = tuple(PairObject.__annotations__)
PAIR_SUMMARY_COLUMNS = ("lost", "found", "species", "basis", "score", "state")


def _state(pair: OpenPair) -> str:
    return "dismissed" if pair.dismissed else "open"


def pair_row(pair: OpenPair) -> Row:
    sides = [
        cell
        for pet in (pair.lost, pair.found)
        for cell in (pet.name, pet.id, pet.ref, pet.status_date, pet.status_place)
    ]
    return *sides, pair.lost.species, pair.basis, pair.score, *pair.photo_ids, _state(pair)


def when_and_where(pet: Pet) -> str:
    return ", ".join(filter(None, (pet.status_date, pet.status_place)))


def pair_summary_row(pair: OpenPair) -> Row:
    """For a screen."""
    sides = (f"{pet.label}\n{when_and_where(pet)}".strip() for pet in (pair.lost, pair.found))
    return *sides, pair.lost.species, pair.basis, pair.score, _state(pair)


def resemblance(pair: OpenPair, pet_id: str) -> str:
    """The other pet of the pair, in a sentence about this one."""
    other = pair.other_than(pet_id)
    likeness = "Its nose print agrees with" if pair.basis == "nose" else "It looks like"
    return f"{likeness} {other.label}, {other.status} {when_and_where(other)}".rstrip() + "."


def no_resemblance(pet: Pet) -> str:
    """For a pet without pairs; empty if none were looked for."""
    others = sought(pet.status)
    return f"No {others} resembles it closely so far." if others and pet.photos else ""
