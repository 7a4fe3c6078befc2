"""Tell a reused photo, however it was edited, from another exposure, even the next frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from petid.media.decode import Pixels, resize, shrink
from petid.models.projection import Vectors, unit

type CopyKind = Literal["copy", "mirrored copy", ""]

_THUMBNAIL = 12  # px
SUSPECT = 0.99  # correlation of signatures from which two photos deserve a close look
COMPARED_SIDE = 256  # px at which two crops are laid over each other, at most
_LEAST_LANDMARKS = 12
_TILE = 16  # px
_SAME_DETAIL = 0.925  # correlation of the fine detail that three tiles in four reach
_JPEG_NOISE = 2.0  # grey levels squared; a tile this faint may differ through compression alone


def signature(crop: Pixels) -> bytes:
    """A tiny thumbnail with its contrast stretched."""
    grey = cv2.cvtColor(resize(crop, *2 * [8 * _THUMBNAIL]), cv2.COLOR_RGB2GRAY)
    small = cv2.resize(np.float32(grey), (_THUMBNAIL, _THUMBNAIL), interpolation=cv2.INTER_AREA)
    small = small - small.mean()
    return np.round(small * 127 / max(np.abs(small).max(), 1e-3)).astype(np.int8).tobytes()


def signature_vectors(signatures: Sequence[bytes]) -> Vectors:
    rows = np.frombuffer(b"".join(signatures), np.int8).reshape(-1, _THUMBNAIL**2)
    return unit(rows.astype(np.float32))


def likeness(some: Vectors, others: Vectors) -> Vectors:
    """Correlations, some × others, whichever way round fits better."""
    mirrored = some.reshape(-1, _THUMBNAIL, _THUMBNAIL)[..., ::-1].reshape(some.shape)
    return np.maximum(some @ others.T, mirrored @ others.T)


def _band(grey: NDArray, coarseness: float = 1) -> NDArray:
    fine, soft = (cv2.GaussianBlur(grey, (0, 0), sigma * coarseness) for sigma in (0.7, 1.6))
    return fine - soft


def _even(band: NDArray) -> NDArray:
    """At even contrast, so that no change of tone shows in it."""
    return band / np.sqrt(cv2.blur(band**2, (15, 15)) + 0.02)


@dataclass(frozen=True, eq=False)
class Landmarks:
    """A crop's ORB keypoints, which survive trimming, turning and scaling."""

    grey: NDArray[np.float32]
    unclipped: NDArray  # the same, but NaN where brightening would have lost detail
    places: NDArray[np.float32]
    descriptors: NDArray | None

    @classmethod
    def of(cls, crop: Pixels) -> Landmarks:
        crop = shrink(crop, COMPARED_SIDE)
        grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY).astype(np.float32)
        burnt = cv2.blur(255 - cv2.inRange(crop, (0, 0, 0), (248, 248, 248)), (9, 9)) > 64
        even = cv2.convertScaleAbs(_even(_band(grey, 1.5)), alpha=45, beta=128)
        finder = cv2.ORB.create(400, nlevels=5, edgeThreshold=16, patchSize=25)
        is_line = min(even.shape) < 2  # which ORB cannot scale down
        points, descriptors = ((), None) if is_line else finder.detectAndCompute(even, None)
        places = np.array([point.pt for point in points], np.float32)
        return cls(grey, np.where(burnt, np.nan, grey), places, descriptors)

    def _onto(self, other: Landmarks) -> NDArray | None:
        """The affine map from our pixels to the other's."""
        if self.descriptors is None or other.descriptors is None:
            return None
        matches = cv2.BFMatcher(cv2.NORM_HAMMING, True).match(self.descriptors, other.descriptors)
        if len(matches) < _LEAST_LANDMARKS:
            return None
        ours, theirs = np.array([(match.queryIdx, match.trainIdx) for match in matches]).T
        affine, fitting = cv2.estimateAffinePartial2D(
            self.places[ours], other.places[theirs], ransacReprojThreshold=3, maxIters=400
        )
        return affine if affine is not None and fitting.sum() >= _LEAST_LANDMARKS else None

    def sameness(self, other: Landmarks) -> float:
        """How well the fine detail lines up under one flat map. Between two exposures the nose's
        bulge, the light and the sensor's noise all differ.
        """
        affine = self._onto(other)
        if affine is None or not 0.1 < (scale := float(np.hypot(*affine[0, :2]))) < 10:
            return 0.0
        coarse, fine = self, other  # the coarser of the two sets the grid
        if scale < 1:
            coarse, fine, scale, affine = other, self, 1 / scale, cv2.invertAffineTransform(affine)
        guides = _even(_band(coarse.grey, 1.3)), _even(_band(fine.grey, 1.3 * scale))
        until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 1e-3)
        try:
            _, affine = cv2.findTransformECC(*guides, affine.astype(np.float32), criteria=until)
        except cv2.error:  # it did not converge
            return 0.0
        ours, theirs = coarse.unclipped, fine.unclipped
        if scale > 1.1:
            theirs = cv2.GaussianBlur(theirs, (0, 0), 0.35 * (scale**2 - 1) ** 0.5)
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        laid = cv2.warpAffine(theirs, affine, ours.shape[::-1], flags=flags, borderValue=(np.nan,))
        return _tile_correlation(_band(ours), _band(laid))


def _tile_correlation(ours: NDArray, theirs: NDArray) -> float:
    rows, columns = (side // _TILE for side in ours.shape)
    both, first, second = (
        plane[: rows * _TILE, : columns * _TILE].reshape(rows, _TILE, columns, _TILE).mean((1, 3))
        for plane in (ours * theirs, ours**2, theirs**2)
    )
    energy = np.minimum(first, second)
    shared = energy > 0.02  # inside both, and neither flat nor burnt out
    if shared.sum() < 6:
        return 0.0
    misfit = 1 - both[shared] / np.sqrt(first * second)[shared]
    return float(np.percentile(1 - misfit * (energy / (energy + _JPEG_NOISE))[shared], 25))


class CopyProbe:
    """One nose crop, made ready to be checked against several."""

    def __init__(self, crop: Pixels) -> None:
        self._sides = Landmarks.of(crop), Landmarks.of(np.ascontiguousarray(crop[:, ::-1]))

    def kind(self, crop: Pixels) -> CopyKind:
        other, (straight, mirrored) = Landmarks.of(crop), self._sides
        if straight.sameness(other) >= _SAME_DETAIL:
            return "copy"
        return "mirrored copy" if mirrored.sameness(other) >= _SAME_DETAIL else ""
