"""From scores to verdicts with a known rate of false names.

A stranger's score against one dog passes a limit t with probability exp((origin - t) / slope).
Against n dogs that is n times as likely, so the limit rises by slope × ln n.
"""

import math
from dataclasses import dataclass, replace
from typing import Literal

from petid.errors import InputError
from petid.matching.thresholds import NoseThresholds

FALSE_MATCH_RATE = 0.005
_OF_A_PAIR: dict[str, Literal["same", "different", "inconclusive"]] = {
    "match": "same",
    "unknown": "different",
    "review": "inconclusive",
}


@dataclass(frozen=True)
class Limits:
    """A score names a dog from `match` up, and rules it out below `unknown`."""

    match: float
    unknown: float
    false_match_rate: float
    surcharge: float = 0  # the part of `match` that is there for photos given together

    @classmethod
    def of(cls, thresholds: NoseThresholds, dogs: int, false_match_rate: float) -> Limits:
        if not 0 < false_match_rate <= 0.2:
            raise InputError(
                f"the false match rate is {false_match_rate}; give a share above 0 and up to 0.2, "
                "such as 0.005 for 0.5%"
            )
        crowd = math.log(max(dogs, 1))
        match = thresholds.origin + thresholds.slope * (crowd - math.log(false_match_rate))
        # Short of the tail, scores thin out faster, so a looser rate earns only half the relief.
        match += thresholds.slope / 2 * max(0, math.log(false_match_rate / FALSE_MATCH_RATE))
        # An enrolled dog's own score does not rise with the crowd, so this limit stops rising.
        unknown = min(
            thresholds.unknown_alone
            + thresholds.unknown_slope * math.log(max(1, dogs / thresholds.unknown_from)),
            thresholds.unknown_most,
        )
        return cls(match, min(unknown, match), false_match_rate)

    def over(self, photos: int, thresholds: NoseThresholds) -> Limits:
        """Each further photo is another chance for a stranger, as each further dog is."""
        surcharge = thresholds.slope * math.log(max(photos, 1))
        return replace(self, match=self.match + surcharge, surcharge=surcharge)

    def rivals(self, best: float, second: float) -> bool:
        """Whether the runner-up could be named too, and is not far behind."""
        return second >= max(self.match - self.surcharge, best / 2)

    def identify(
        self, best: float, second: float, *, on_skin: bool, clear: bool
    ) -> Literal["match", "review", "unknown"]:
        """A name needs ridges that agree `on_skin`; ruling out needs `clear` photos."""
        if on_skin and best >= self.match and not self.rivals(best, second):
            return "match"
        return "unknown" if clear and best < self.unknown else "review"

    def compare(
        self, score: float, *, on_skin: bool, clear: bool
    ) -> Literal["same", "different", "inconclusive"]:
        return _OF_A_PAIR[self.identify(score, -math.inf, on_skin=on_skin, clear=clear)]
