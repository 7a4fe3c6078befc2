"""The HTML reports of matches, audits and comparisons, with their pictures embedded."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from petid.matching.verdict import FALSE_MATCH_RATE, Limits
from petid.media.decode import read_photo
from petid.models.folder import Model
from petid.registry.capture import Capture
from petid.registry.evidence import ridge_evidence
from petid.registry.registry import Registry
from petid.registry.results import Candidate, Comparison, Evidence, Finding, Match
from petid.reports.answers import (
    Answer,
    evidence_caption,
    finding_heading,
    pair_heading,
    pair_remarks,
    photo_remarks,
    rests_on_noses,
)
from petid.reports.error_rates import KIND_OF_ANSWER
from petid.reports.evidence import draw_boxes, draw_enrolled, draw_evidence
from petid.reports.html import embed_pixels, render
from petid.store.records import Photo

MOST_CASES = 300  # on one page; with their pictures these are some 60 MB
_PHOTO, _EVIDENCE = 480, 1100  # px

type Shown = dict[str, Any]  # what a template is given


def _query(capture: Capture) -> Shown:
    image = None if capture.failed else embed_pixels(draw_boxes(capture), _PHOTO)
    return {"name": capture.photo, "sha256": capture.sha256, "image": image}


def show_enrolled(registry: Registry, photo: Photo) -> Shown:
    image = embed_pixels(read_photo(registry.gallery.picture(photo.id), _PHOTO), _PHOTO)
    return {"name": photo.source, "sha256": photo.sha256, "image": image, "added": photo.added}


def show_evidence(evidence: Evidence, score: float | None, limits: Limits | None) -> Shown:
    image = embed_pixels(draw_evidence(evidence), _EVIDENCE)
    return {"image": image, "caption": evidence_caption(evidence, score, limits)}


def show_finding(registry: Registry, finding: Finding) -> Shown | None:
    if not rests_on_noses(finding):
        return None
    return show_evidence(registry.evidence(finding), finding.score, finding.limits)


def _is_about_looks(comparison: Comparison) -> bool:
    """A cat, or a pet that shows no nose, has no ridges to show."""
    both = comparison.first, comparison.second
    return any(each.species == "cat" or (each.sighting and not each.noses) for each in both)


def show_comparison(comparison: Comparison, model: Model) -> Shown | None:
    first, second = comparison.first.crop, comparison.second.crop
    if first is None or second is None or _is_about_looks(comparison):
        return None
    return show_evidence(ridge_evidence(first, second, model), comparison.score, comparison.limits)


class MatchReport:
    """Takes matches one by one and keeps none of their pixels, so that they can be streamed.

    A report may go to a claimant, so it names only the records that its finding is about, and
    holds no microchip, owner or notes.
    """

    def __init__(self, registry: Registry, false_match_rate: float = FALSE_MATCH_RATE) -> None:
        self._registry, self._rate = registry, false_match_rate
        self._cases: list[Shown] = []
        self._verdicts: Counter[str] = Counter()

    def add(self, match: Match) -> None:
        self.add_answer(Answer([match]))

    def add_answer(self, answer: Answer, chosen: str = "") -> None:
        """`chosen` is the ID of the candidate that a person has picked out, if any."""
        self._verdicts[answer.lead.verdict] += 1
        if answer.lead.limits:
            self._rate = answer.lead.limits.false_match_rate
        if len(self._cases) < MOST_CASES:
            self._cases.append(self._case(answer, chosen))

    def page(self) -> str:
        card = self._registry.model.card
        return render(
            "match.html", cases=self._cases, tally=self._verdicts, card=card, rate=self._rate
        )

    def _case(self, answer: Answer, chosen: str) -> Shown:
        several = len(answer.matches) > 1
        focus = answer.in_focus(chosen)
        return {
            "heading": answer.heading,
            "remarks": answer.remarks,
            "photos": [
                _query(row.capture) | {"remarks": photo_remarks(row) if several else []}
                for row in answer.matches
            ],
            "originals": [
                show_enrolled(self._registry, row.copy_of) for row in answer.matches if row.copy_of
            ],
            "focus": self._focus(answer, focus, chosen)
            if focus and focus.basis == "nose"
            else None,
            "shortlist": [self._listed(each) for each in answer.candidates]
            if answer.lead.verdict == "review"
            else [],
        }

    def _listed(self, candidate: Candidate) -> Shown:
        """Looks can be judged by eye alone, so such a candidate comes with its photo."""
        pet, image = candidate.pet, None
        if candidate.basis == "looks":
            image = embed_pixels(
                draw_enrolled(self._registry.gallery, candidate.photo_id, _PHOTO), _PHOTO
            )
        return {
            "id": pet.id,
            "status": pet.status,
            "basis": candidate.basis,
            "score": candidate.score,
            "image": image,
        }

    def _focus(self, answer: Answer, candidate: Candidate, chosen: str) -> Shown:
        """A mere closest candidate may be a stranger's dog: it goes by its ID and nose alone."""
        registry, dog = self._registry, candidate.pet
        disclosed = candidate in answer.named or dog.id == chosen
        return {
            "label": f"{dog.name} ({dog.id})" if disclosed else f"record {dog.id}",
            "photo": disclosed
            and show_enrolled(registry, registry.gallery.photo(candidate.photo_id)),
            "compared": candidate.query.photo,
            "evidence": show_evidence(
                registry.evidence(candidate), candidate.score, answer.limits_of(candidate)
            ),
        }


def match_page(registry: Registry, matches: Sequence[Match]) -> str:
    report = MatchReport(registry)
    for match in matches:
        report.add(match)
    return report.page()


def answer_page(registry: Registry, answer: Answer, chosen: str = "") -> str:
    report = MatchReport(registry)
    report.add_answer(answer, chosen)
    return report.page()


def findings_page(
    registry: Registry, findings: Sequence[Finding], false_match_rate: float = FALSE_MATCH_RATE
) -> str:
    """`false_match_rate` is what the audit was asked for; findings with a score carry their own."""
    cases = [
        {
            "finding": finding,
            "heading": finding_heading(finding),
            "photos": [show_enrolled(registry, photo) for photo in finding.photos],
            "evidence": show_finding(registry, finding),
        }
        for finding in findings[:MOST_CASES]
    ]
    return render(
        "findings.html",
        cases=cases,
        tally=Counter(finding.kind for finding in findings),
        kinds={KIND_OF_ANSWER.get(each.kind) for each in findings} or {"search"},
        card=registry.model.card,
        rate=next((f.limits.false_match_rate for f in findings if f.limits), false_match_rate),
    )


def comparisons_page(comparisons: Sequence[Comparison], model: Model) -> str:
    def case(comparison: Comparison) -> Shown:
        return {
            "heading": pair_heading(comparison),
            "remarks": pair_remarks(comparison),
            "photos": [_query(comparison.first), _query(comparison.second)],
            "evidence": show_comparison(comparison, model),
        }

    return render(
        "comparisons.html",
        cases=[case(comparison) for comparison in comparisons[:MOST_CASES]],
        tally=Counter(comparison.verdict for comparison in comparisons),
        card=model.card,
        rate=comparisons[0].limits.false_match_rate,
    )
