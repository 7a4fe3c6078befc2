"""Record checks of claims, tell when an earlier claim had the photo, and list and erase them."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import PurePosixPath

import msgspec
import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement

from petid.errors import GalleryError
from petid.matching import copies
from petid.media.decode import Pixels, encode_jpeg, encode_png, read_photo, shrink
from petid.reasons import Reason
from petid.registry.capture import Capture
from petid.registry.claim_index import ClaimIndex
from petid.registry.claim_results import Check, Recorded, Remark
from petid.registry.context import GalleryContext
from petid.store import claims, erasure, history, merges
from petid.store.claims import ClaimImages, StoredClaim, chosen
from petid.store.gallery import Gallery

_KEPT_SIDE = 640  # px of a claim's photo


def claim_vector(context: GalleryContext, features: NDArray) -> bytes:
    return context.space.plain(features).astype(np.float16).tobytes()


def images_of(context: GalleryContext, capture: Capture) -> ClaimImages:
    assert capture.picture is not None
    picture = shrink(capture.picture, _KEPT_SIDE)
    crop = shrink(picture, copies.COMPARED_SIDE) if capture.crop is None else capture.crop
    return ClaimImages(
        encode_jpeg(picture, quality=85),
        encode_png(crop),
        copies.signature(crop),
        claim_vector(context, capture.print.features) if capture.print else b"",
        context.extractor.fingerprint,
    )


class Claims:
    """The checks that have been made. `pet_id` and `case` narrow them down."""

    def __init__(self, gallery: Gallery) -> None:
        self._gallery, self._database = gallery, gallery.database
        self._index = ClaimIndex(self._database)

    def all(
        self,
        pet_id: str | None = None,
        case: str | None = None,
        offset: int = 0,
        limit: int | None = None,
    ) -> list[Check]:
        """Oldest first."""
        with self._gallery.snapshot():
            found = claims.read(self._database, self._chosen(pet_id, case), offset, limit)
            return list(map(self._check, found))

    def count(self, pet_id: str | None = None, case: str | None = None) -> int:
        with self._gallery.snapshot():
            return claims.count(self._database, self._chosen(pet_id, case))

    def get(self, check_id: int) -> Check:
        with self._gallery.snapshot():
            return self._check(self._stored(check_id))

    def case_of(self, check_id: int) -> list[Check]:
        """This check, with the others of its case and pet."""
        with self._gallery.snapshot():
            check = self.get(check_id)
            return self.all(check.pet.id, check.case) if check.pet and check.case else [check]

    def pictures(self, check_id: int) -> tuple[Pixels, Pixels]:
        """The photo, reduced, and its nose."""
        with self._gallery.snapshot():
            picture, crop = claims.images(self._database, self._stored(check_id).id)
        return read_photo(picture), read_photo(crop)

    def remove(self, check_ids: Sequence[int]) -> None:
        with self._gallery.transaction():
            for check_id in dict.fromkeys(check_ids):
                erasure.erase_claim(self._database, self._stored(check_id))

    def record(self, check: Check, images: ClaimImages) -> Check:
        """Earlier claims are searched inside the write, so two at once still see each other."""
        assert check.pet and check.grounds
        source, grounds = PurePosixPath(check.photo).name, check.grounds
        with self._gallery.transaction():
            pet = self._gallery.holder(check.pet.id) or self._gallery.pet(check.pet.id)
            twins = claims.read(self._database, chosen(sha256=check.sha256))
            family = merges.family(self._database, pet.id)
            rerun = next((each for each in twins if _is_rerun(check, source, family, each)), None)
            if found := self._earlier(check, images, twins, rerun):
                earlier, kind = found
                claim = (
                    f"claim {earlier.case_number}" if earlier.case_number else "an earlier claim"
                )
                text = f"reused photo: a {kind} of {earlier.source}, from {claim} for"
                remarks = (Remark("reused_claim", text, earlier.origin), *check.remarks)
                check = replace(check, reused=check.reused or earlier.source, remarks=remarks)
            finding = Recorded(check.verdict, check.score, check.reused, check.remarks, grounds)
            stored = StoredClaim(
                *(pet.id, check.case, history.now(), history.actor(), check.sha256, source),
                asdict(finding),
                rerun.id if rerun else 0,
            )
            check_id = claims.save(self._database, stored, images)
            return replace(self.get(check_id), photo=check.photo)

    def _earlier(
        self, check: Check, images: ClaimImages, twins: list[StoredClaim], rerun: StoredClaim | None
    ) -> tuple[StoredClaim, str] | None:
        """The first claim of another case whose photo this one copies, and the kind of copy."""
        database, before = self._database, rerun.id if rerun else None
        own = (
            [each.id for each in claims.read(database, chosen(case=check.case))]
            if check.case
            else []
        )
        for twin in twins:
            if twin.id not in own and twin.id < (before or np.inf):
                return twin, "copy"
        if suspects := self._index.suspects(images, own, before):
            probe = copies.CopyProbe(read_photo(images.crop))
            for suspect in claims.read(database, chosen(ids=suspects)):
                if kind := probe.kind(read_photo(claims.images(database, suspect.id)[1])):
                    return suspect, kind
        return None

    def _stored(self, check_id: int) -> StoredClaim:
        for stored in claims.read(self._database, chosen(ids=[check_id])):
            return stored
        raise GalleryError(Reason("no_claim", "there is no check {id} of a claim", id=check_id))

    def _chosen(self, pet_id: str | None, case: str | None) -> list[ColumnElement[bool]]:
        if pet_id is None:
            return chosen(case=case)
        return chosen(merges.family(self._database, self._gallery.pet(pet_id).id), case)

    def _check(self, stored: StoredClaim) -> Check:
        finding, holder = msgspec.convert(stored.finding, Recorded), self._gallery.holder
        others = {each.pet_id: holder(each.pet_id) for each in finding.remarks if each.pet_id}
        return Check(
            stored.source,
            stored.case_number,
            finding.verdict,
            holder(stored.origin),
            finding.score,
            finding.reused,
            finding.remarks,
            stored.sha256,
            finding.grounds,
            stored.id,
            stored.time,
            stored.actor,
            {pet_id: pet.label for pet_id, pet in others.items() if pet},
        )


def _is_rerun(check: Check, source: str, family: list[str], twin: StoredClaim) -> bool:
    """Of a check that had no case number, only the file's name can tell."""
    same = twin.case_number == check.case if twin.case_number else twin.source == source
    return same and twin.origin in family
