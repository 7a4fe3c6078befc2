"""An answer in words. The app's screens and the reports both take theirs from here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from petid.matching.verdict import Limits
from petid.registry.capture import Capture
from petid.registry.results import Candidate, Comparison, Evidence, Finding, Match
from petid.reports.error_rates import KIND_OF_ANSWER
from petid.store.records import Pet


class Heading(NamedTuple):
    tone: str  # good, unsure, neutral or bad
    text: str


# The verdict that stands for several photos is the first here that one of them has.
_MATCH_HEADINGS = {
    "match": Heading("good", "This is {name}"),
    "review": Heading("unsure", "This may be one of these {species}s"),
    "unknown": Heading("neutral", "No match found"),
    "retake": Heading("unsure", "Take the photo again"),
    "error": Heading("bad", "This file cannot be read"),
}
_SEVERAL_DOGS = Heading("unsure", "The photos seem to show different dogs")
_CAT_AND_DOG = Heading("unsure", "The photos seem to show a cat and a dog")
_MIXED_VIDEO = Heading("unsure", "The video seems to show different pets")
_PAIR_HEADINGS = {
    "same": Heading("good", "The same dog"),
    "different": Heading("neutral", "Different dogs"),
    "inconclusive": Heading("unsure", "These photos do not settle it"),
    "error": Heading("bad", "These photos cannot be compared"),
}
_FINDING_HEADINGS = {
    "same dog": "One dog under two records?",
    "same photo": "One photo used twice",
    "two dogs": "Two dogs in one record?",
    "same microchip": "One microchip in two records",
    "look alike": "Two records that look alike",
}
_RESTING = ("match", "review")  # the verdicts that rest on a candidate
_ABOUT_THE_SEARCH = {
    "two_records",
    "not_sure",
    "no_match",
    "empty_gallery",
    "cannot_rule_out",
    "photos_disagree",
    "by_looks",
    "enrolled_by_looks",
    "enrolled_by_nose",
    "other_species",
}


def sentence(text: object) -> str:
    """With a capital and a full stop. A leading file name keeps its case."""
    words = str(text)
    if re.match(r"[a-z]+:? ", words):
        words = words[0].upper() + words[1:]
    return words if not words or words[-1] in ".?!" else f"{words}."


def pair_heading(comparison: Comparison) -> Heading:
    return _PAIR_HEADINGS[comparison.verdict]


def pair_remarks(comparison: Comparison) -> list[str]:
    if comparison.reason:
        return [sentence(comparison.reason)]
    return ["Try closer, sharper photos."] if comparison.verdict == "inconclusive" else []


def evidence_caption(evidence: Evidence, score: float | None, limits: Limits | None) -> str:
    if points := len(evidence.first_points):
        said = (
            f"Ridge points that agree: {points}. A point has the same colour on both noses. "
            "A few agree by chance, even between different dogs."
        )
    else:
        said = "No ridge points agree, so any likeness rests on the look of the nose alone."
    if score is None or limits is None:
        return said
    return (
        f"{said} Score {score:.2f}; a match needs {limits.match:.2f}. "
        "A score is a strength of evidence, not a probability."
    )


def finding_heading(finding: Finding) -> str:
    return _FINDING_HEADINGS[finding.kind]


def rests_on_noses(finding: Finding) -> bool:
    return finding.kind in KIND_OF_ANSWER and finding.by_nose


def next_step(pet: Pet, has_nose: bool) -> str:
    """How a person can settle whether it is this candidate."""
    steps = ["photograph the nose"] * (has_nose and pet.species == "dog")
    steps += [f"scan for microchip {pet.microchip}"] * bool(pet.microchip)
    if not steps and pet.status == "found":  # whose owner is not known
        return "Next: go and see it, and have it scanned for a microchip."
    return f"Next: {', or '.join(steps) or 'ask its owner for a mark that only they would know'}."


def photo_remarks(match: Match) -> list[str]:
    """What is said of the photo itself: its faults, and whether it is a copy."""
    return [sentence(each) for each in match.reasons if each.code not in _ABOUT_THE_SEARCH]


@dataclass(frozen=True)
class Answer:
    """One answer from the rows of photos that were given together, which need not agree."""

    matches: Sequence[Match]

    @cached_property
    def lead(self) -> Match:
        order = list(_MATCH_HEADINGS)
        return min(
            self.matches,
            key=lambda r: (order.index(r.verdict), not r.capture.nose_usable, -(r.score or 0)),
        )

    @property
    def species(self) -> str:
        return self.lead.species or "dog"

    @cached_property
    def named(self) -> list[Candidate]:
        """Each dog that a row names."""
        return _best_of_each([row.candidates[0] for row in self.matches if row.dog])

    @cached_property
    def candidates(self) -> list[Candidate]:
        """The named, then the closest of the others."""
        named = {candidate.pet.id for candidate in self.named}
        found = [each for row in self.matches for each in row.candidates]
        if any(each.basis == "looks" for each in found):  # scores of two traits do not compare
            others = [each for each in self.lead.candidates if each.pet.id not in named]
        else:
            others = _best_of_each([each for each in found if each.pet.id not in named])
        return [*self.named, *others][: max(len(self.lead.candidates), len(named))]

    @property
    def several_pets(self) -> bool:
        return len(self.named) > 1 or self._has("photos_disagree")

    @property
    def two_records(self) -> bool:
        """One nose fits two records. Photos of two dogs are no ground for a merge."""
        return self._has("two_records") and not self.several_pets

    @property
    def heading(self) -> Heading:
        if self.several_pets and len(self.matches) == 1:
            return _MIXED_VIDEO
        if self.several_pets:
            mixed = len({row.capture.recognised for row in self.matches} - {""}) > 1
            return _CAT_AND_DOG if mixed else _SEVERAL_DOGS
        tone, text = _MATCH_HEADINGS[self.lead.verdict]
        return Heading(
            tone, text.format(name=self.lead.dog and self.lead.dog.name, species=self.species)
        )

    @property
    def remarks(self) -> list[str]:
        if self.heading == _MIXED_VIDEO:
            return ["Film one pet at a time."]
        if self.several_pets:
            named = [f"{row.photo} shows {row.dog.name}." for row in self.matches if row.dog]
            apart = [
                f"{row.photo} stands apart from the others."
                for row in self.matches
                if not row.dog and row.photo in self._apart
            ]
            return [*named, *apart, "Search with one pet's photos at a time."]
        said = [sentence(each) for each in self.lead.reasons if each.code in _ABOUT_THE_SEARCH]
        if self.lead.dog:
            said.append("The nose print matches. Check the microchip too, if there is one.")
        return [*photo_remarks(self.lead), *said] if len(self.matches) == 1 else said

    def in_focus(self, pet_id: str = "") -> Candidate | None:
        """Whose evidence is shown: the candidate chosen, or else the one the answer rests on."""
        if chosen := [each for each in self.candidates if each.pet.id == pet_id]:
            return chosen[0]
        return next(iter(self.candidates), None) if self.lead.verdict in _RESTING else None

    def limits_of(self, candidate: Candidate) -> Limits | None:
        return next(row.limits for row in self.matches for c in row.candidates if c is candidate)

    def likeness(self, candidate: Candidate) -> Heading | None:
        """In words, as a score is no probability. A photo to be taken again shows none."""
        if candidate in self.named:
            return Heading("good", "Nose print matches")
        if candidate.basis == "looks":
            return Heading("unsure", "Looks alike") if candidate.resembles else None
        if self.lead.verdict == "retake" or not (limits := self.limits_of(candidate)):
            return None
        if candidate.score < limits.unknown:
            return Heading("neutral", "Little likeness")
        return Heading(
            "unsure", f"{'Some' if candidate.score < limits.match else 'Strong'} likeness"
        )

    def photos_of(self, pet_id: str) -> list[Capture]:
        """What confirming this pet adds: a photo never rides on another's name."""
        named = [row.capture for row in self.matches if row.dog and row.dog.id == pet_id]
        if named or self.several_pets:
            return named
        return [row.capture for row in self.matches if row.capture.usable]

    @property
    def _apart(self) -> set[str]:
        reasons = [each for row in self.matches for each in row.reasons]
        return {name for r in reasons if r.code == "photos_disagree" for name in r.fields["photos"]}

    def _has(self, code: str) -> bool:
        return any(reason.code == code for row in self.matches for reason in row.reasons)


def _best_of_each(candidates: Sequence[Candidate]) -> list[Candidate]:
    best: dict[str, Candidate] = {}
    for candidate in sorted(candidates, key=lambda each: -each.score):
        best.setdefault(candidate.pet.id, candidate)
    return list(best.values())
