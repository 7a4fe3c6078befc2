"""Checks of claims as rows, as JSON objects, and as a report with a page for each case."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, count
from typing import Literal, TypedDict

from petid.datasets.layouts.claims import ClaimTable
from petid.media.decode import read_photo
from petid.registry.claim_results import Check
from petid.registry.evidence import ridge_evidence
from petid.registry.registry import Registry
from petid.reports.answers import Heading, sentence
from petid.reports.html import embed_pixels, render
from petid.reports.pages import MOST_CASES, Shown, show_enrolled, show_evidence
from petid.reports.rows import Row

FINDING_COLUMNS = ("verdict", "score", "reused", "reason")
CHECK_COLUMNS = (
    *("photo", "ref", "case", *FINDING_COLUMNS),
    *("pet", "pet_id", "check_id", "checked", "by", "sha256"),
)
SUMMARY_COLUMNS = ("check", "case", "photo", "pet", "verdict", "score", "reason")
_PHOTOS_A_PAGE, _THUMBNAIL = 4, 320
_HEADINGS = {
    "same": Heading("good", "This is the pet on the policy"),
    "different": Heading("bad", "This is not the pet on the policy"),
    "inconclusive": Heading("unsure", "This does not settle it"),
    "error": Heading("bad", "This cannot be checked"),
}
_MIXED = Heading("bad", "Some photos show the pet on the policy, and some do not")


class CheckObject(TypedDict):
    photo: str
    ref: str
    case: str
    verdict: Literal["same", "different", "inconclusive", "error"]
    score: float | None
    reused: str
    reason: str
    pet: str
    pet_id: str
    check_id: int | None
    checked: str
    by: str
    sha256: str


def _finding(check: Check) -> Row:
    return check.verdict, check.score, check.reused, check.reason


def check_row(check: Check) -> Row:
    ref, *pet = (check.pet.ref, check.pet.name, check.pet.id) if check.pet else ("",) * 3
    recorded = check.id, check.time, check.actor, check.sha256
    return check.photo, ref, check.case, *_finding(check), *pet, *recorded


def summary_row(check: Check) -> Row:
    """For a screen."""
    pet = check.pet.label if check.pet else ""
    return check.id, check.case, check.photo, pet, check.verdict, check.score, check.reason


def table_columns(table: ClaimTable) -> tuple[str, ...]:
    """The user's own, then the finding's. One of theirs that repeats a heading gets a number."""
    taken, own = set(FINDING_COLUMNS), []
    for heading in table.columns:
        names = (heading + f" ({n})" * (n > 1) for n in count(1))
        own.append(name := next(each for each in names if each.casefold() not in taken))
        taken.add(name.casefold())
    return (*own, *FINDING_COLUMNS)


def table_rows(table: ClaimTable, checks: Iterable[Check]) -> Iterator[Row]:
    return ((*row.cells, *_finding(check)) for row, check in zip(table.rows, checks, strict=True))


def heading(checks: Sequence[Check]) -> Heading:
    """Of one case. A copy of an older photo shows the pet, and nothing about this claim."""
    verdicts = {check.verdict for check in checks}
    if {"same", "different"} <= verdicts:
        return _MIXED
    tone, text = _HEADINGS[next(each for each in _HEADINGS if each in verdicts)]
    if any(check.reused for check in checks):
        return Heading("bad", f"{text}; a photo has been used before")
    if any(remark.code == "other_pet" for check in checks for remark in check.remarks):
        return Heading("bad", f"{text}; it matches another record")
    return Heading(tone, text)


def show_case(registry: Registry, checks: Sequence[Check], names: bool = False) -> Shown:
    """Without `names`, other pets go by their IDs, as a report may go to a claimant."""
    order = list(_HEADINGS)
    lead = min(checks, key=lambda c: (order.index(c.verdict), bool(c.reused), -(c.score or 0)))
    pictures = {check.id: registry.claims.pictures(check.id) for check in checks if check.id}
    grounds, enrolled, evidence = lead.grounds, None, None
    if lead.id and grounds and (compared := registry.gallery.with_digest(grounds.photo_sha256)):
        own = next(
            (each for each in compared if lead.pet and each.pet_id == lead.pet.id), compared[0]
        )
        enrolled = show_enrolled(registry, own)
        crops = pictures[lead.id][1], read_photo(registry.gallery.crop(own.id))
        evidence = show_evidence(ridge_evidence(*crops, registry.model), lead.score, grounds.limits)
    photos = [
        {
            "check": check,
            "image": check.id and embed_pixels(pictures[check.id][0], _THUMBNAIL),
            "remarks": [sentence(r.reason(check.labels if names else {})) for r in check.remarks],
        }
        for check in checks
    ]
    return {
        "lead": lead,
        "heading": heading(checks),
        "photos": photos,
        "enrolled": enrolled,
        "evidence": evidence,
    }


def claims_page(registry: Registry, checks: Sequence[Check]) -> str:
    """Each case prints on a page of its own; one with over four photos goes on to another."""
    cases: dict[object, list[Check]] = defaultdict(list)
    for check in checks:
        cases[check.case, check.pet and check.pet.id].append(check)
    pages = [
        (some, heading(case))
        for case in cases.values()
        for some in batched(case, _PHOTOS_A_PAGE, strict=False)
    ]
    shown = [show_case(registry, some) | {"heading": whole} for some, whole in pages[:MOST_CASES]]
    return render("claims.html", cases=shown, left_out=len(pages) - len(shown))
