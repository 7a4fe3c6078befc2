"""Is this photo a copy of an enrolled one?"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from petid.matching import copies
from petid.matching.scorer import Ranking
from petid.media.decode import Pixels, read_photo
from petid.reasons import Reason
from petid.registry.capture import Capture
from petid.registry.context import GalleryContext
from petid.registry.gallery_index import GalleryIndex
from petid.store.records import Photo

_MOST_SUSPECTS = 3  # of each sort
_SUSPECT_RIDGES = 0.2  # strength; an edited copy has more


def suspects(ranking: Ranking, alike: NDArray) -> list[int]:
    """Rows whose ridges agree closely, or whose thumbnails are `alike`, as mirrored ones are."""
    strength = {row: agreement.strength for row, agreement in ranking.agreements.items()}
    close = [row for row in strength if strength[row] >= _SUSPECT_RIDGES]
    twins = np.flatnonzero(alike >= copies.SUSPECT).tolist()
    rows = sorted(close, key=lambda row: -strength[row])[:_MOST_SUSPECTS]
    return list(dict.fromkeys(rows + sorted(twins, key=lambda row: -alike[row])[:_MOST_SUSPECTS]))


def originals(
    context: GalleryContext, crop: Pixels, photo_ids: list[int]
) -> Iterator[tuple[Photo, copies.CopyKind]]:
    """Those of these photos of which the crop is a copy, the earliest first."""
    probe = copies.CopyProbe(crop)
    for photo_id in sorted(photo_ids):
        if kind := probe.kind(read_photo(context.gallery.crop(photo_id))):
            yield context.gallery.photo(photo_id), kind


def find_original(
    context: GalleryContext, enrolled: GalleryIndex, capture: Capture, ranking: Ranking
) -> tuple[Photo | None, tuple[Reason, ...]]:
    assert capture.crop is not None
    own = copies.signature_vectors([copies.signature(capture.crop)])
    rows = suspects(ranking, copies.likeness(own, enrolled.signatures)[0])
    # A mirrored copy has other ridges, and if it was trimmed too, only its looks give it away.
    rows = rows or list(ranking.agreements)[:1]
    for photo, kind in originals(context, capture.crop, enrolled.photo_ids[rows].tolist()):
        sentence = "reused photo: a {kind} of {photo}, enrolled for {pet}"
        pet = context.gallery.pet(photo.pet_id).name
        return photo, (Reason("reused_photo", sentence, kind=kind, photo=photo.source, pet=pet),)
    return None, ()
