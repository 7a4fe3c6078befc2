"""Which enrolled dog has this nose?"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from petid.matching.index import highest
from petid.matching.pooling import odd_ones, pool
from petid.matching.scorer import Ranking, rank, score_pair
from petid.matching.verdict import Limits
from petid.reasons import Reason
from petid.registry.capture import Capture
from petid.registry.context import GalleryContext
from petid.registry.gallery_index import GalleryIndex
from petid.registry.results import Candidate, Match
from petid.registry.reuse import find_original
from petid.traits.nose.describe import Print

_RIDING_RATE = 0.1  # of the false match rate, for a photo that is named through another

_NOT_SURE = Reason("not_sure", "not sure: check the candidates' photos and microchips")
_NO_MATCH = Reason("no_match", "no match found")
_EMPTY = Reason("empty_gallery", "no dog is enrolled yet")
_TWO_RECORDS = Reason("two_records", "fits two records, which may be one dog")
_UNCLEAR = Reason(
    "cannot_rule_out", "no match found, but too few ridges show to rule the enrolled dogs out"
)


def _print(capture: Capture) -> Print:
    assert capture.print
    return capture.print


def _candidate(
    context: GalleryContext, enrolled: GalleryIndex, capture: Capture, ranking: Ranking, dog: int
) -> Candidate:
    return Candidate(
        context.gallery.pet(enrolled.dog_ids[dog]),
        round(float(ranking.scores[dog]), 3),
        int(enrolled.photo_ids[ranking.rows[dog]]),
        capture,
        ranking.agreement(dog),
    )


def _unsearched(capture: Capture, limits: Limits) -> Match:
    if capture.failed:
        return Match(capture, "error", reasons=capture.nose_advice)
    if not capture.nose_usable:
        return Match(capture, "retake", reasons=capture.nose_advice)
    return Match(capture, "unknown", (), (_EMPTY, *capture.nose_advice), limits)


def _alone(
    context: GalleryContext,
    enrolled: GalleryIndex,
    capture: Capture,
    ranking: Ranking,
    limits: Limits,
    top: int,
) -> Match:
    """What this photo's own evidence says."""
    dogs = ranking.best(max(top, 2))
    first, second = [*ranking.scores[dogs].tolist(), -np.inf][:2]
    candidates = tuple(_candidate(context, enrolled, capture, ranking, dog) for dog in dogs[:top])
    verdict = limits.identify(first, second, on_skin=ranking.on_skin(dogs[0]), clear=ranking.clear)
    copy_of, reuse = find_original(context, enrolled, capture, ranking)
    if not capture.nose_usable or (capture.nose_advice and verdict != "match"):
        return Match(capture, "retake", candidates, (*reuse, *capture.nose_advice), limits, copy_of)
    remarks: tuple[Reason, ...] = {"match": (), "unknown": (_NO_MATCH,)}.get(verdict, (_NOT_SURE,))
    if limits.rivals(first, second):
        remarks = (_TWO_RECORDS,)
    elif verdict == "review" and first < limits.unknown:
        remarks = (_UNCLEAR,)
    return Match(
        capture, verdict, candidates, (*reuse, *remarks, *capture.nose_advice), limits, copy_of
    )


def without_remarks(match: Match) -> tuple[Reason, ...]:
    remarks = _NOT_SURE, _NO_MATCH, _UNCLEAR, _EMPTY
    return tuple(each for each in match.reasons if each not in remarks)


def _vouched_for(
    context: GalleryContext, match: Match, named: Sequence[Match], rate: float
) -> Match:
    """Named too, if its ridges agree with those of a photo that has earned the name."""
    assert match.limits
    space = context.space
    limit = max(match.limits.match, Limits.of(space.thresholds, 1, rate * _RIDING_RATE).match)
    for other in named:
        if match.candidates[0].pet == other.dog and _TWO_RECORDS not in match.reasons:
            pair = score_pair(space, _print(match.capture), _print(other.capture))
            if pair.score >= limit and pair.agreement.holds:
                through = Reason("agrees_with", "its ridges agree with {photo}", photo=other.photo)
                reasons = (*without_remarks(match), through)
                return replace(match, verdict="match", candidates=other.candidates, reasons=reasons)
    return match


def _standing_apart(context: GalleryContext, matches: Sequence[Match]) -> list[Match]:
    """Those that are named otherwise than the surest, or are unlike the rest."""
    named = sorted((match for match in matches if match.dog), key=lambda match: -(match.score or 0))
    trusted = [match for match in named if match.dog == named[0].dog]
    order = trusted + [match for match in matches if not match.dog]
    odd = odd_ones(context.space, [_print(match.capture) for match in order], len(trusted))
    return [match for match in named if match.dog != named[0].dog] + [order[at] for at in odd]


def _together(
    context: GalleryContext,
    enrolled: GalleryIndex,
    matches: Sequence[Match],
    rankings: Sequence[Ranking],
    rate: float,
) -> list[Match]:
    """For usable photos that are said to show one dog. None is named on another's word alone."""
    named = [match for match in matches if match.dog]
    if named:
        matches = [
            each if each.dog else _vouched_for(context, each, named, rate) for each in matches
        ]
    if apart := [match.photo for match in _standing_apart(context, matches)]:
        sentence = "the photos seem to show different dogs: unlike the rest is {names}"
        reason = Reason("photos_disagree", sentence, photos=tuple(apart), names=", ".join(apart))
        return [replace(match, reasons=(reason, *match.reasons)) for match in matches]
    if all(match.verdict == "unknown" for match in matches):
        return list(matches)
    scores, best = pool(rankings)
    pooled = tuple(
        replace(
            _candidate(context, enrolled, matches[best[dog]].capture, rankings[best[dog]], dog),
            score=round(float(scores[dog]), 3),
        )
        for dog in highest(scores, len(matches[0].candidates)).tolist()
    )
    if not named:
        matches = [replace(match, candidates=pooled) for match in matches]
    return [  # one photo cannot rule out a dog that another photo of it suggests
        replace(match, verdict="review", reasons=(*without_remarks(match), _NOT_SURE))
        if match.verdict == "unknown"
        else match
        for match in matches
    ]


def by_nose(
    context: GalleryContext,
    enrolled: GalleryIndex | None,
    captures: Sequence[Capture],
    rate: float,
    top: int,
) -> list[Match]:
    """What the noses alone say of these photos of one dog. Call it inside `context.reading()`."""
    usable = [place for place, capture in enumerate(captures) if capture.nose_usable]
    thresholds, dogs = context.space.thresholds, len(enrolled.dog_ids) if enrolled else 1
    limits = Limits.of(thresholds, dogs, rate).over(len(usable), thresholds)
    matches = [_unsearched(capture, limits) for capture in captures]
    if not enrolled:
        return matches
    rankings = {
        place: rank(enrolled.index, capture.print)
        for place, capture in enumerate(captures)
        if capture.print
    }
    for place, ranking in rankings.items():
        matches[place] = _alone(context, enrolled, captures[place], ranking, limits, top)
    if len(usable) > 1:
        alone, ranked = [matches[at] for at in usable], [rankings[at] for at in usable]
        for place, match in zip(
            usable, _together(context, enrolled, alone, ranked, rate), strict=True
        ):
            matches[place] = match
    return matches
