"""The HTML reports. Each picks what its template shows and embeds the pictures."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from petid.errors import PhotoError
from petid.evaluation.result import Evaluation
from petid.matching.verdict import FALSE_MATCH_RATE
from petid.media.decode import Pixels, read_photo, resize
from petid.models.folder import Model
from petid.registry.capture import Capture
from petid.registry.comparing import ridge_evidence
from petid.registry.registry import Registry
from petid.registry.results import Comparison, Evidence, Finding, Match
from petid.reports.evidence import draw_boxes, draw_evidence
from petid.reports.figures import Table
from petid.reports.html import embed, embed_pixels, render
from petid.reports.plots import curves_png
from petid.reports.rows import figure_row
from petid.store.records import Photo

MOST_CASES = 300  # on one page; with their pictures these are some 60 MB
_PHOTO, _THUMBNAIL, _EVIDENCE = 480, 160, 1100  # px
_AUGMENTED_PHOTOS, _AUGMENTED_VIEWS, _AUGMENTED_SIDE = 4, 5, 224

type Shown = dict[str, Any]  # what a template is given


def _query(capture: Capture) -> Shown:
    image = None if capture.failed else embed_pixels(draw_boxes(capture), _PHOTO)
    return {"name": capture.photo, "sha256": capture.sha256, "image": image, "added": ""}


def _enrolled(registry: Registry, photo: Photo) -> Shown:
    image = embed_pixels(read_photo(registry.gallery.picture(photo.id), _PHOTO), _PHOTO)
    return {"name": photo.source, "sha256": photo.sha256, "image": image, "added": photo.added}


def _evidence(evidence: Evidence) -> Shown:
    image = embed_pixels(draw_evidence(evidence), _EVIDENCE)
    return {"image": image, "points": len(evidence.first_points)}


class MatchReport:
    """Takes matches one by one and keeps none of their pixels, so that they can be streamed."""

    def __init__(self, registry: Registry, false_match_rate: float = FALSE_MATCH_RATE) -> None:
        self._registry, self._rate = registry, false_match_rate
        self._cases: list[Shown] = []
        self._verdicts: Counter[str] = Counter()

    def add(self, match: Match) -> None:
        self._verdicts[match.verdict] += 1
        if match.limits:
            self._rate = match.limits.false_match_rate
        if len(self._cases) < MOST_CASES:
            self._cases.append(self._case(match))

    def page(self) -> str:
        card = self._registry.model.card
        return render(
            "match.html", cases=self._cases, tally=self._verdicts, card=card, rate=self._rate
        )

    def _case(self, match: Match) -> Shown:
        registry, gallery = self._registry, self._registry.gallery
        best = match.candidates[0] if match.candidates else None
        return {
            "verdict": match.verdict,
            "dog": match.dog,
            "reason": match.reason,
            "score": match.score,
            "limits": match.limits,
            "query": _query(match.capture),
            "nearest": best and _enrolled(registry, gallery.photo(best.photo_id)),
            "evidence": best and _evidence(registry.evidence(best)),
            "compared": best and best.query.photo,
            "original": match.copy_of and _enrolled(registry, match.copy_of),
            "candidates": [
                (c.dog, c.score, embed_pixels(read_photo(gallery.crop(c.photo_id)), _THUMBNAIL))
                for c in match.candidates
            ],
        }


def match_page(registry: Registry, matches: Sequence[Match]) -> str:
    report = MatchReport(registry)
    for match in matches:
        report.add(match)
    return report.page()


def findings_page(
    registry: Registry, findings: Sequence[Finding], false_match_rate: float = FALSE_MATCH_RATE
) -> str:
    """`false_match_rate` is what the audit was asked for; findings with a score carry their own."""
    cases = [
        {
            "finding": finding,
            "photos": [_enrolled(registry, photo) for photo in finding.photos],
            "evidence": _evidence(registry.evidence(finding)) if finding.limits else None,
        }
        for finding in findings[:MOST_CASES]
    ]
    return render(
        "findings.html",
        cases=cases,
        tally=Counter(finding.kind for finding in findings),
        card=registry.model.card,
        rate=next((f.limits.false_match_rate for f in findings if f.limits), false_match_rate),
    )


def comparison_page(comparison: Comparison, model: Model) -> str:
    return comparisons_page([comparison], model)


def comparisons_page(comparisons: Sequence[Comparison], model: Model) -> str:
    def case(comparison: Comparison) -> Shown:
        first, second, evidence = comparison.first, comparison.second, None
        if first.crop is not None and second.crop is not None:
            evidence = _evidence(ridge_evidence(first.crop, second.crop, model))
        photos = [_query(first), _query(second)]
        return {"comparison": comparison, "photos": photos, "evidence": evidence}

    return render(
        "comparisons.html",
        cases=[case(comparison) for comparison in comparisons[:MOST_CASES]],
        tally=Counter(comparison.verdict for comparison in comparisons),
        card=model.card,
        rate=comparisons[0].limits.false_match_rate,
    )


def _readable(photos: Sequence[Path]) -> list[tuple[Path, Pixels]]:
    read = []
    for photo in photos:
        with suppress(PhotoError):  # the evaluation's notes name such photos
            read.append((photo, read_photo(photo, at_least=_PHOTO)))
    return read


def _augmented(evaluation: Evaluation) -> list[list[str]]:
    """A row for each of a few photos: the photo, then as training might see it."""
    task, photos, side = evaluation.model.card.task, evaluation.photos, _AUGMENTED_SIDE
    if task == "locator" or not photos:
        return []
    from petid.training.augment import nose_views, pet_views  # albumentations imports torch

    views = (pet_views if task == "catdog" else nose_views)(side)
    views.set_random_seed(0)
    spread = photos[:: max(1, len(photos) // _AUGMENTED_PHOTOS)][:_AUGMENTED_PHOTOS]
    rows = []
    for _, pixels in _readable(spread):
        square = resize(pixels, side, side)
        changed = [views(image=square)["image"] for _ in range(_AUGMENTED_VIEWS)]
        rows.append([embed_pixels(view, side) for view in (square, *changed)])
    return rows


def evaluation_page(evaluation: Evaluation, comparison: Table | None = None) -> str:
    def pictures(photos: Sequence[Path]) -> list[tuple[str, str]]:
        return [(path.name, embed_pixels(pixels, _PHOTO)) for path, pixels in _readable(photos)]

    return render(
        "evaluation.html",
        comparison=comparison,
        card=evaluation.model.card,
        figures=[figure_row(name, figure) for name, figure in evaluation.measures.items()],
        curves=evaluation.curves and embed(curves_png(evaluation.curves), "png"),
        augmented=_augmented(evaluation),
        mistakes=[(mistake.caption, pictures(mistake.photos)) for mistake in evaluation.mistakes],
        notes=evaluation.notes,
    )
