"""Compare the ridges of two noses: lay one over the other, then correlate them patch by patch.

Learnt descriptors only find the overlay. The evidence is plain correlation of fine detail, which
two different noses do not share however alike their shapes are.
"""

from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from petid.media.decode import Pixels, resize

SIDE = 224  # px of the view
_CELLS = 28  # descriptors kept along a side
_CELL = SIDE // _CELLS
_PATCH, _SLACK, _PATCHES = 24, 4, 8  # px; px by which a patch may slide; patches along a side
_WINDOW = _PATCH + 2 * _SLACK
_RIM = (SIDE - _PATCHES * _PATCH) // 2
_COUNTED = 40  # the best patches: the rest may be fur, glare or out of view
_DETAIL_SCALE = 40
_FIRM = 0.27  # from here a patch is shown as evidence; about 1 stranger's patch in 100 gets there

_SPOTS = np.dstack(np.meshgrid(*2 * [np.arange(_CELLS, dtype=np.float32)])).reshape(-1, 2) * _CELL
_CORNERS = _RIM + _PATCH * np.dstack(np.meshgrid(*2 * [np.arange(_PATCHES)])).reshape(-1, 2)
_SLIDE_COST = 0.006 * ((np.indices(2 * [2 * _SLACK + 1]) - _SLACK) ** 2).sum(0).ravel()


def _terms(points: NDArray) -> NDArray[np.float32]:
    """Those of a quadratic surface, which is enough to follow a nose's bulge."""
    x, y = (points / (SIDE / 2) - 1).T
    return np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y]).astype(np.float32)


_SPOT_TERMS = _terms(_SPOTS)
_MESH_TERMS = _terms(_SPOTS + (_CELL - 1) / 2)  # where cv2.resize takes a coarse map's values to be


def ridge_map(view: Pixels, descriptors: NDArray[np.float32]) -> NDArray[np.int8]:
    """Fine detail at even contrast (SIDE² bytes), then a descriptor for every 8th pixel."""
    grey = cv2.cvtColor(resize(view, SIDE, SIDE), cv2.COLOR_RGB2GRAY).astype(np.float32)
    detail = cv2.GaussianBlur(grey, (0, 0), 0.7) - cv2.GaussianBlur(grey, (0, 0), 1.8)
    detail = detail / np.sqrt(cv2.GaussianBlur(detail * detail, (0, 0), 4) + 0.05)
    step = len(descriptors) // _CELLS
    parts = [detail.ravel() * _DETAIL_SCALE, descriptors[::step, ::step].ravel() * 127]
    return np.clip(np.round(np.concatenate(parts)), -127, 127).astype(np.int8)


def _unpack(ridges: NDArray[np.int8]) -> tuple[NDArray, NDArray]:
    detail, descriptors = np.split(ridges.astype(np.float32), [SIDE * SIDE])
    return detail.reshape(SIDE, SIDE) / _DETAIL_SCALE, descriptors.reshape(_CELLS**2, -1)


@dataclass(frozen=True)
class Agreement:
    """A row for each patch; places are (x, y) as fractions of each view."""

    here: NDArray[np.float32]
    there: NDArray[np.float32]
    correlations: NDArray[np.float32]  # at the best place, less what any place gives

    @property
    def firm(self) -> NDArray[np.bool_]:
        return self.correlations > _FIRM

    @property
    def strength(self) -> float:
        return float(np.sort(self.correlations)[-_COUNTED:].mean())


class RidgeProbe:
    """One nose, made ready to be compared with many."""

    def __init__(self, ridges: NDArray[np.int8]) -> None:
        detail, self._descriptors = _unpack(ridges)
        x, y = _CORNERS.T
        patches = sliding_window_view(detail, (_PATCH, _PATCH))[y, x]
        self._spectra = np.fft.rfft2(patches, (_WINDOW, _WINDOW)).conj() / _PATCH**2

    def _overlay(self, descriptors: NDArray[np.float32]) -> NDArray[np.float32]:
        """Coefficients that take `_terms` of our pixels to the other nose's pixels."""
        found = _SPOTS[(self._descriptors @ descriptors.T).argmax(1)]
        affine, _ = cv2.estimateAffine2D(
            _SPOTS, found, ransacReprojThreshold=_CELL, maxIters=400, refineIters=0
        )
        if affine is None or not 0.25 < np.linalg.det(affine[:, :2]) < 4:
            affine = np.eye(2, 3)
        fit = np.zeros((6, 2))
        fit[0], fit[1:3] = affine @ [SIDE / 2, SIDE / 2, 1], affine[:, :2].T * SIDE / 2
        for reach in (12, 9, 7):  # px
            misses = found - _SPOT_TERMS @ fit
            near = np.hypot(*misses.T) < reach
            terms = _SPOT_TERMS[near]
            fit += np.linalg.solve(terms.T @ terms + 0.5 * np.eye(6), terms.T @ misses[near])
        return fit.astype(np.float32)

    def compare(self, ridges: NDArray[np.int8]) -> Agreement:
        detail, descriptors = _unpack(ridges)
        overlay = self._overlay(descriptors)
        places = cv2.resize((_MESH_TERMS @ overlay).reshape(_CELLS, _CELLS, 2), (SIDE, SIDE))
        laid = cv2.remap(detail, places, cast(NDArray, None), cv2.INTER_CUBIC)
        x, y = (_CORNERS - _SLACK).T
        windows = sliding_window_view(laid, (_WINDOW, _WINDOW))[y, x]
        shifts = 2 * _SLACK + 1
        surface = np.fft.irfft2(np.fft.rfft2(windows) * self._spectra)[:, :shifts, :shifts]
        surface = surface.reshape(len(windows), -1)
        # An edge or a blur correlates wherever it slides; ridges do in one place alone.
        surface = surface - _SLIDE_COST - np.sqrt((surface**2).mean(1, keepdims=True))
        down, right = np.divmod(surface.argmax(1), shifts)
        here = _CORNERS + _PATCH / 2
        there = _terms(here + np.column_stack([right, down]) - _SLACK) @ overlay
        return Agreement((here / SIDE).astype(np.float32), there / SIDE, surface.max(1))
