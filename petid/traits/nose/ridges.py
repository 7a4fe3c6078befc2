"""Compare the ridges of two noses: lay one over the other, then correlate them patch by patch.

Learnt descriptors only find the overlay. The evidence is plain correlation of fine detail, which
two different noses do not share however alike their shapes are.
"""

from dataclasses import dataclass, replace
from typing import cast

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from petid.media.decode import Pixels, resize

SIDE = 224  # px of the view
_CELLS = 28  # descriptors kept along a side
_CELL = SIDE // _CELLS
PATCH, _SLACK, _PATCHES = 24, 4, 8  # px; px by which a patch may slide; patches along a side
_WINDOW = PATCH + 2 * _SLACK
_RIM = (SIDE - _PATCHES * PATCH) // 2
_COUNTED = 24  # the best patches: the rest may be hidden, in glare or out of view
_MOST_A_PATCH = 0.6  # so that a few patches of something shared cannot make a match
_STRENGTH_SCALE = 0.7  # the cards' thresholds are in this unit
USUAL_STRENGTH = 0.051  # of two different dogs
_DETAIL_SCALE = 40
_FIRM = 0.16  # from here a patch is evidence; about 1 stranger's patch in 50 gets there
_LEAST_FIRM = 3  # patches, for a name
_MOST_ECHO = 0.45  # a patch of ridges correlates less than this, either way, 3 px or more off
_STARK = 6  # times the skin's usual contrast; no ridge has that much, and wire or ink does
_NEIGHBOURS = np.float32(np.eye(_PATCHES) + 0.3 * (np.eye(_PATCHES, k=1) + np.eye(_PATCHES, k=-1)))

_SPOTS = np.dstack(np.meshgrid(*2 * [np.arange(_CELLS, dtype=np.float32)])).reshape(-1, 2) * _CELL
_CORNERS = _RIM + PATCH * np.dstack(np.meshgrid(*2 * [np.arange(_PATCHES)])).reshape(-1, 2)
_SLIDES = np.indices(2 * [2 * _SLACK + 1]).reshape(2, -1).T - _SLACK  # (down, right)
_SLIDE_COST = np.float32(0.01 * (_SLIDES**2).sum(1))
_ELSEWHERE = np.abs(_SLIDES[:, None] - _SLIDES).max(2) >= 3
_SMOOTHING = np.kron(_NEIGHBOURS, _NEIGHBOURS)


def _terms(points: NDArray) -> NDArray[np.float32]:
    """Those of a quadratic surface, which is enough to follow a nose's bulge."""
    x, y = (points / (SIDE / 2) - 1).T
    return np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y]).astype(np.float32)


_MESH_TERMS = _terms(_SPOTS + (_CELL - 1) / 2)  # where cv2.resize takes a coarse map's values to be


def _ridge_band(view: Pixels) -> NDArray:
    grey = cv2.cvtColor(view, cv2.COLOR_RGB2GRAY).astype(np.float32)
    return cv2.GaussianBlur(grey, (0, 0), 0.7) - cv2.GaussianBlur(grey, (0, 0), 1.8)


def fine_detail(view: Pixels) -> NDArray[np.float32]:
    """The band in which ridges lie, at even contrast."""
    band = _ridge_band(view)
    return band / np.sqrt(cv2.GaussianBlur(band**2, (0, 0), 4) + 0.05)


def evidence_area(view: Pixels, bare: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The bare skin less what is too stark to be skin, in case some wire went unnoticed."""
    energy = cv2.GaussianBlur(_ridge_band(resize(view, SIDE, SIDE)) ** 2, (0, 0), 2)
    return bare & (energy < _STARK**2 * (np.median(energy[bare]) + 0.3)) if bare.any() else bare


def ridge_map(
    view: Pixels, descriptors: NDArray[np.float32], bare: NDArray[np.bool_], quality: float
) -> NDArray[np.int8]:
    """The bare skin's fine detail (SIDE² bytes), a descriptor for every 8th pixel, the quality."""
    detail = fine_detail(resize(view, SIDE, SIDE)) * evidence_area(view, bare)
    step = len(descriptors) // _CELLS
    parts = [detail.ravel() * _DETAIL_SCALE, descriptors[::step, ::step].ravel() * 127]
    packed = np.concatenate([*parts, [quality * 127]])
    return np.clip(np.round(packed), -127, 127).astype(np.int8)


def quality_of(ridges: NDArray[np.int8]) -> float:
    return float(ridges[-1]) / 127


def _unpack(ridges: NDArray[np.int8]) -> tuple[NDArray, NDArray]:
    detail, descriptors = np.split(ridges[:-1].astype(np.float32), [SIDE * SIDE])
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
    def holds(self) -> bool:
        """Whether enough patches agree for a name to rest on them."""
        return bool(self.firm.sum() >= _LEAST_FIRM)

    @property
    def strength(self) -> float:
        best = np.sort(np.minimum(self.correlations, _MOST_A_PATCH))[-_COUNTED:]
        return _STRENGTH_SCALE * float(best.mean())

    def without(self, common: NDArray) -> Agreement:
        """Less what other dogs reach in each patch, where that is more than chance gives."""
        return replace(self, correlations=self.correlations - np.maximum(common - 0.8 * _FIRM, 0))


class RidgeProbe:
    """One nose, made ready to be compared with many."""

    def __init__(self, ridges: NDArray[np.int8]) -> None:
        detail, descriptors = _unpack(ridges)
        # Fur and wire must not decide how the noses are laid either.
        on_skin = (detail != 0).reshape(_CELLS, _CELL, _CELLS, _CELL).any((1, 3)).ravel()
        used = on_skin if on_skin.sum() >= _CELLS else ~np.zeros_like(on_skin)
        self._descriptors, self._spots = descriptors[used], _SPOTS[used]
        self._spot_terms = _terms(self._spots)
        x, y = _CORNERS.T
        patches = sliding_window_view(detail, (PATCH, PATCH))[y, x]
        self._spectra = np.fft.rfft2(patches, (_WINDOW, _WINDOW)).conj() / PATCH**2

    def _overlay(self, descriptors: NDArray[np.float32]) -> NDArray[np.float32]:
        """Coefficients that take `_terms` of our pixels to the other nose's pixels."""
        found = _SPOTS[(self._descriptors @ descriptors.T).argmax(1)]
        affine, _ = cv2.estimateAffine2D(
            self._spots, found, ransacReprojThreshold=_CELL, maxIters=400, refineIters=0
        )
        if affine is None or not 0.25 < np.linalg.det(affine[:, :2]) < 4:
            affine = np.eye(2, 3)
        fit = np.zeros((6, 2))
        fit[0], fit[1:3] = affine @ [SIDE / 2, SIDE / 2, 1], affine[:, :2].T * SIDE / 2
        for reach in (12, 9, 7):  # px
            misses = found - self._spot_terms @ fit
            near = np.hypot(*misses.T) < reach
            terms = self._spot_terms[near]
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
        # Skin slides as one sheet, so its neighbours have a say in where a patch lies.
        best = (_SMOOTHING @ surface - _SLIDE_COST).argmax(1)
        # What is straight, periodic or blurred correlates elsewhere too; ridges do in one place.
        elsewhere = surface * _ELSEWHERE[best]
        anywhere = np.maximum(np.sqrt((surface**2).mean(1)), 0.6 * elsewhere.max(1))
        anywhere = np.maximum(anywhere, 3 * (np.abs(elsewhere).max(1) - _MOST_ECHO))
        here = _CORNERS + PATCH / 2
        there = _terms(here + _SLIDES[best, ::-1]) @ overlay
        correlations = surface[np.arange(len(best)), best] - anywhere
        return Agreement((here / SIDE).astype(np.float32), there / SIDE, correlations)


def firmer(there: Agreement, back: Agreement) -> Agreement:
    """Of a pair compared each way round, the one with more points, as from the first nose."""
    if back.firm.sum() > there.firm.sum():
        return Agreement(back.there, back.here, back.correlations)
    return there


def mutual_agreement(first: NDArray[np.int8], second: NDArray[np.int8]) -> Agreement:
    return firmer(RidgeProbe(first).compare(second), RidgeProbe(second).compare(first))
