"""Are these two photos of one dog? This needs no gallery."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from petid.matching import copies
from petid.matching.index import EmbeddingSpace, Index
from petid.matching.verdict import FALSE_MATCH_RATE, Limits
from petid.media.decode import PhotoSource, Pixels, shrink
from petid.models.catalog import ModelChoice, open_model
from petid.parallel import map_chunks, map_each
from petid.progress import Progress, silent
from petid.registry.capture import Capture, FeatureExtractor
from petid.registry.results import Comparison, Evidence
from petid.traits.nose.describe import Describer, Print
from petid.traits.nose.ridges import RidgeProbe

type Pair = tuple[PhotoSource | Capture, PhotoSource | Capture]
_KEPT_SIDE, _MANY = 224, 200  # in a batch of many photos, pictures are kept small
_SHRINKAGE = 4  # a batch does not say which photos show one dog, so it is damped gently


def _both_ways(index: Index, prints: Sequence[Print], a: int, b: int) -> float:
    rows = np.arange(len(prints))
    return float(
        np.mean(
            [
                index.resemblance(prints[query].features, ignored=rows == query)[other]
                + index.verified(prints[query], [other])[0]
                for query, other in ((a, b), (b, a))
            ]
        )
    )


def pair_scores(
    space: EmbeddingSpace,
    prints: Sequence[Print],
    pairs: Sequence[tuple[int, int]],
    progress: Progress = silent,
) -> list[float]:
    """Adapts to the prints themselves, taking each for another dog."""
    index = Index.of_prints(space, prints, range(len(prints)))

    def score(pair: tuple[int, int]) -> float:
        if pair[0] == pair[1]:
            return pair_scores(space, [prints[pair[0]]] * 2, [(0, 1)])[0]
        return round(_both_ways(index, prints, *pair), 4)

    return list(map_each(score, pairs, "Comparing", progress))


def _judge(first: Capture, second: Capture, score: float | None, limits: Limits) -> Comparison:
    remarks = [f"{each.photo}: {advice}" for each in (first, second) for advice in each.advice]
    if score is None:
        return Comparison(first, second, "error", None, limits, "; ".join(remarks))
    verdict = limits.compare(score)
    if not (first.usable and second.usable) or (remarks and verdict == "different"):
        verdict = "inconclusive"
    assert first.picture is not None and second.picture is not None
    if kind := copies.copy_kind(first.picture, second.picture):
        remarks.insert(0, f"reused photo: one is a {kind} of the other")
    return Comparison(first, second, verdict, score, limits, "; ".join(remarks))


def verify_pairs(
    pairs: Sequence[Pair],
    *,
    cropped: bool = False,
    model: ModelChoice = None,
    locator: ModelChoice = None,
    false_match_rate: float = FALSE_MATCH_RATE,
    progress: Progress = silent,
) -> list[Comparison]:
    """Each photo is described once, and every readable pair gets a score however poor it is."""
    model = open_model("nose", model)
    limits = Limits.of(model.card.thresholds, 1, false_match_rate)
    extractor = FeatureExtractor(model, locator)

    def key(photo: PhotoSource | Capture) -> object:
        return photo if isinstance(photo, Hashable) else id(photo)

    distinct = {key(photo): photo for pair in pairs for photo in pair}

    def light(capture: Capture) -> Capture:
        if len(distinct) <= _MANY or capture.picture is None or capture.crop is None:
            return capture
        crop = shrink(capture.crop, _KEPT_SIDE)
        same = capture.picture.shape == capture.crop.shape
        return replace(
            capture, crop=crop, picture=crop if same else shrink(capture.picture, _KEPT_SIDE)
        )

    described = map_chunks(
        lambda chunk: [light(each) for each in extractor.capture(chunk, cropped, always=True)],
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
    scores: dict[int, float] = {}
    if wanted:
        found = pair_scores(
            EmbeddingSpace(model, _SHRINKAGE),
            [prints[d] for d in rows],
            list(wanted.values()),
            progress,
        )
        scores = dict(zip(wanted, found, strict=True))
    return [_judge(a, b, scores.get(number), limits) for number, (a, b) in enumerate(couples)]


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


def ridge_evidence(first_crop: Pixels, second_crop: Pixels, model: ModelChoice = None) -> Evidence:
    """The ridge points on which two nose crops agree."""
    describer = Describer(open_model("nose", model))
    views = describer.straighten([first_crop, second_crop])
    first, second = describer.ridges(views)
    agreement = RidgeProbe(first).compare(second)
    firm = agreement.firm
    return Evidence(views[0], views[1], agreement.here[firm], agreement.there[firm])
