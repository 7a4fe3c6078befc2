"""Is this photo a copy of an enrolled one?"""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from petid.matching import copies
from petid.matching.scorer import Ranking
from petid.media.decode import Pixels, read_photo
from petid.reasons import Reason
from petid.registry.capture import Capture
from petid.registry.context import GalleryContext
from petid.registry.gallery_index import GalleryIndex
from petid.registry.keeping import box_in
from petid.registry.looks_index import EnrolledLooks
from petid.store.gallery import Gallery
from petid.store.records import Photo
from petid.traits.boxes import cut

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
        return _reuse(context.gallery, photo, kind)
    return None, ()


def pet_crop(gallery: Gallery, photo: Photo) -> Pixels:
    """Without its surroundings, which a fixed camera shows the same in every photo."""
    picture = read_photo(gallery.picture(photo.id), at_least=2 * copies.COMPARED_SIDE)
    return cut(picture, box_in(photo.pet_box, picture))


def find_original_by_looks(
    context: GalleryContext, enrolled: Mapping[str, EnrolledLooks], capture: Capture
) -> tuple[Photo | None, tuple[Reason, ...]]:
    """The same file, or else a copy of the photo that looks the most like it."""
    gallery, sighting = context.gallery, capture.sighting
    for photo in gallery.with_digest(capture.sha256):
        return _reuse(gallery, photo, "copy")
    if sighting and capture.looks and capture.picture is not None:
        for among in enrolled.values():
            scores, photo_ids = among.scores(capture.looks)
            if scores.max() >= context.looks_thresholds.alike:
                photo = gallery.photo(int(photo_ids[scores.argmax()]))
                probe = copies.CopyProbe(cut(capture.picture, sighting.box))
                if kind := probe.kind(pet_crop(gallery, photo)):
                    return _reuse(gallery, photo, kind)
    return None, ()


def _reuse(gallery: Gallery, photo: Photo, kind: str) -> tuple[Photo, tuple[Reason, ...]]:
    sentence = "reused photo: a {kind} of {photo}, enrolled for {pet}"
    pet = gallery.pet(photo.pet_id).name
    return photo, (Reason("reused_photo", sentence, kind=kind, photo=photo.source, pet=pet),)
