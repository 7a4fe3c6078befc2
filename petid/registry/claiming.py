"""Check claims: many are judged at once, and each is recorded in its turn."""

from collections.abc import Iterator, Sequence

from petid.datasets.layouts.claims import ClaimTable
from petid.matching.verdict import Limits
from petid.parallel import map_chunks
from petid.progress import Progress
from petid.registry.capture import Capture
from petid.registry.claim_judging import judge
from petid.registry.claim_results import Check, Claim
from petid.registry.claims import Claims, images_of
from petid.registry.context import GalleryContext
from petid.store.claims import ClaimImages


def claims_in(table: ClaimTable) -> list[Claim]:
    """A row that cannot be checked stands in as a photo that cannot be read."""
    return [
        Claim(Capture("", problem=row.problem) if row.problem else row.photo, row.pet, row.case)
        for row in table.rows
    ]


def check_claims(
    context: GalleryContext,
    records: Claims,
    claims: Sequence[Claim],
    cropped: bool,
    rate: float,
    progress: Progress,
) -> Iterator[Check]:
    Limits.of(context.space.thresholds, 1, rate)  # a bad rate fails before any work

    def look(chunk: Sequence[tuple[int, Claim]]) -> list[tuple[Check, ClaimImages | None]]:
        photos = [(at, claim.photo) for at, claim in chunk]
        captures = context.extractor.with_prints(
            context.extractor.capture(photos, cropped, looks="find")
        )
        checks = [
            judge(context, c, each, rate) for (_, c), each in zip(chunk, captures, strict=True)
        ]
        return [
            (check, None if check.verdict == "error" else images_of(context, capture))
            for check, capture in zip(checks, captures, strict=True)
        ]

    judged = map_chunks(look, list(enumerate(claims)), "Checking claims", progress)
    return (records.record(check, images) if images else check for check, images in judged)
