"""Are these two photos of one dog? This needs no gallery."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from petid.matching.copies import COMPARED_SIDE, CopyProbe
from petid.matching.index import EmbeddingSpace, Index
from petid.matching.scorer import score_pair
from petid.matching.verdict import FALSE_MATCH_RATE, Limits
from petid.media.decode import PhotoSource, shrink
from petid.models.catalog import ModelChoice, open_model
from petid.models.folder import Model
from petid.parallel import map_chunks, map_each
from petid.progress import Progress, silent
from petid.reasons import Reason
from petid.registry.capture import Capture
from petid.registry.choosing import Hint
from petid.registry.clips import discord
from petid.registry.extracting import FeatureExtractor
from petid.registry.results import Comparison
from petid.traits.nose.describe import Print

type Pair = tuple[PhotoSource | Capture, PhotoSource | Capture]
_MANY = 200  # photos; in a larger batch, pictures are kept small
_SHRINKAGE = 4  # a batch does not say which photos show one dog, so it is damped gently
_CAT = Reason("cat", "this is a cat, and a nose print can tell only dogs apart")
_UNCLEAR = Reason("cannot_rule_out", "no match found, but too few ridges show to rule one out")


def _batch_gains(
    model: Model, prints: Sequence[Print], pairs: Sequence[tuple[int, int]], progress: Progress
) -> list[float]:
    """How much more alike each pair looks among all these prints, taking each for another dog,
    than it does alone.
    """
    space, rows = EmbeddingSpace(model, _SHRINKAGE), np.arange(len(prints))
    batch = Index.of_prints(space, prints, rows.tolist())

    def gain(query: int, other: int) -> float:
        features, alone = prints[query].features, Index.of_prints(space, [prints[other]], [0])
        among = batch.likeness(features, 0, ignored=rows == query)[0][other]
        return float(among - alone.likeness(features, 0)[0][0])

    def both_ways(pair: tuple[int, int]) -> float:
        return 0 if pair[0] == pair[1] else (gain(*pair) + gain(*pair[::-1])) / 2

    return list(map_each(both_ways, pairs, "Adapting to the batch", progress))


def _faults(capture: Capture, space: EmbeddingSpace) -> tuple[Reason, ...]:
    seen = {capture.species} - {""} or {each.species for each in capture.in_view.sightings}
    faults = (_CAT,) if seen == {"cat"} else capture.nose_advice
    return tuple(dict.fromkeys((*capture.in_view.remarks, *faults, *discord(space, capture))))


def _judge(first: Capture, second: Capture, space: EmbeddingSpace, limits: Limits) -> Comparison:
    reasons = [
        Reason(advice.code, "{photo}: {advice}", photo=each.photo, advice=advice, **advice.fields)
        for each in (first, second)
        for advice in _faults(each, space)
    ]
    if not (first.print and second.print):
        seen = all(each.print or each.in_view.sightings for each in (first, second))
        return Comparison(
            first, second, "inconclusive" if seen else "error", None, limits, tuple(reasons)
        )
    pair = score_pair(space, first.print, second.print)
    on_skin = pair.agreement.holds and all(
        each.nose_usable and each.species == "dog" for each in (first, second)
    )
    verdict = limits.compare(pair.score, on_skin=on_skin, clear=pair.clear and not reasons)
    if verdict == "inconclusive" and pair.score < limits.unknown and not reasons:
        reasons.append(_UNCLEAR)
    assert first.crop is not None and second.crop is not None
    if kind := CopyProbe(first.crop).kind(second.crop):
        reasons.insert(
            0, Reason("reused_photo", "reused photo: one is a {kind} of the other", kind=kind)
        )
    return Comparison(first, second, verdict, pair.score, limits, tuple(reasons), pair.score)


def verify_pairs(
    pairs: Sequence[Pair],
    *,
    cropped: bool = False,
    which: int = 0,
    model: ModelChoice = None,
    locator: ModelChoice = None,
    false_match_rate: float = FALSE_MATCH_RATE,
    progress: Progress = silent,
) -> list[Comparison]:
    """Each photo is described once, and every readable pair gets a score however poor it is.

    A pair's verdict and score are its own. Only its `prediction` adapts to the batch.
    """
    model = open_model("nose", model)
    space = EmbeddingSpace(model)
    limits = Limits.of(space.thresholds, 1, false_match_rate)
    extractor = FeatureExtractor(model, locator)

    def key(photo: PhotoSource | Capture) -> object:
        return photo if isinstance(photo, Hashable) else id(photo)

    distinct = {key(photo): photo for pair in pairs for photo in pair}

    def light(capture: Capture) -> Capture:
        if len(distinct) <= _MANY or capture.picture is None or capture.crop is None:
            return capture
        crop = shrink(capture.crop, COMPARED_SIDE)
        same = capture.picture.shape == capture.crop.shape
        picture = crop if same else shrink(capture.picture, COMPARED_SIDE)
        others = tuple(map(light, capture.other_frames))
        return replace(capture, crop=crop, picture=picture, other_frames=others)

    described = map_chunks(
        lambda chunk: [
            light(each) for each in extractor.capture(chunk, cropped, True, Hint(which), "find")
        ],
        list(enumerate(distinct.values())),
        "Reading noses",
        progress,
    )
    captures = dict(zip(distinct, described, strict=True))
    prints = {each.sha256: each.print for each in captures.values() if each.print}
    rows = {digest: row for row, digest in enumerate(sorted(prints))}
    couples = [(captures[key(a)], captures[key(b)]) for a, b in pairs]
    wanted = {
        number: (rows[a.sha256], rows[b.sha256])
        for number, (a, b) in enumerate(couples)
        if a.print and b.print
    }
    judged = list(map_each(lambda two: _judge(*two, space, limits), couples, "Comparing", progress))
    if len(rows) > 2:
        gains = _batch_gains(model, [prints[d] for d in rows], list(wanted.values()), progress)
        for number, gain in zip(wanted, gains, strict=True):
            prediction = round((judged[number].score or 0) + gain, 4)
            judged[number] = replace(judged[number], prediction=prediction)
    return judged


def verify(
    first: PhotoSource | Capture,
    second: PhotoSource | Capture,
    *,
    cropped: bool = False,
    model: ModelChoice = None,
    locator: ModelChoice = None,
    false_match_rate: float = FALSE_MATCH_RATE,
) -> Comparison:
    """Same dog, different dogs, or inconclusive."""
    return verify_pairs(
        [(first, second)],
        cropped=cropped,
        model=model,
        locator=locator,
        false_match_rate=false_match_rate,
    )[0]
