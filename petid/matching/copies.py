"""Tell a reused photo (resized, recompressed, mirrored) from another photo, even the next frame."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from petid.media.decode import Pixels, resize
from petid.models.projection import Vectors, unit

_SIDE = 12
SUSPECT = 0.995  # correlation of signatures from which two photos deserve a close look
_SAME_DETAIL = 0.95  # correlation of their fine detail


def _grey(pixels: Pixels, side: int) -> NDArray[np.float32]:
    return cv2.cvtColor(resize(pixels, side, side), cv2.COLOR_RGB2GRAY).astype(np.float32)


def signature(picture: Pixels) -> bytes:
    """A tiny thumbnail with its contrast stretched."""
    small = cv2.resize(_grey(picture, 8 * _SIDE), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    small = small - small.mean()
    return np.round(small * 127 / max(np.abs(small).max(), 1e-3)).astype(np.int8).tobytes()


def signature_vectors(signatures: Sequence[bytes]) -> Vectors:
    rows = np.frombuffer(b"".join(signatures), np.int8).reshape(-1, _SIDE * _SIDE)
    return unit(rows.astype(np.float32))


def likeness(some: Vectors, others: Vectors) -> Vectors:
    """Correlations, some × others, whichever way round fits better."""
    mirrored = some.reshape(-1, _SIDE, _SIDE)[..., ::-1].reshape(some.shape)
    return np.maximum(some @ others.T, mirrored @ others.T)


def copy_kind(first: Pixels, second: Pixels) -> str:
    """ "copy", "mirrored copy", or "" for two exposures, whose detail never lines up so well."""
    side = int(np.clip(min(*first.shape[:2], *second.shape[:2]) * 0.6, 24, 192))

    def detail(picture: Pixels) -> NDArray:
        grey = _grey(picture, side)
        return cv2.GaussianBlur(grey, (0, 0), 0.6) - cv2.GaussianBlur(grey, (0, 0), 1.5)

    ours, theirs = unit(detail(first).ravel()), detail(second)
    for kind, candidate in (("copy", theirs), ("mirrored copy", theirs[:, ::-1])):
        if ours @ unit(candidate.ravel()) >= _SAME_DETAIL:
            return kind
    return ""
