"""The places on two noses that an answer rests on."""

import cv2
import numpy as np
from numpy.typing import NDArray

from petid.media.decode import Pixels
from petid.models.catalog import ModelChoice, open_model
from petid.registry.results import Evidence
from petid.traits.nose.describe import Describer
from petid.traits.nose.ridges import PATCH, SIDE, Agreement, evidence_area, mutual_agreement
from petid.traits.nose.views import NoseView

_REACH = np.arange(2 - PATCH // 2, PATCH // 2 - 1)
_OFFSETS = np.dstack(np.meshgrid(_REACH, _REACH)).reshape(-1, 2)  # px from a patch's centre
_CLEARANCE = 6  # px from anything that is not bare skin


def _clearance(view: NoseView, points: NDArray) -> NDArray:
    """For each point and each offset from it."""
    area = evidence_area(view.level(view.uncovered), view.bare)
    distances = cv2.distanceTransform(np.pad(area, 1).view(np.uint8), cv2.DIST_L2, 3)
    places = np.rint(points[:, None] * SIDE).astype(int) + _OFFSETS + 1
    x, y = np.clip(places, 0, SIDE + 1).transpose(2, 0, 1)
    return np.minimum(distances[y, x], _CLEARANCE)


def ridge_evidence(
    first_crop: Pixels,
    second_crop: Pixels,
    model: ModelChoice = None,
    agreement: Agreement | None = None,
) -> Evidence:
    """The crops as they were taken, levelled, with a point on the bare skin of each patch that
    agrees: by the search's `agreement`, or else as `verify` finds it.
    """
    describer = Describer(open_model("nose", model))
    first, second = describer.view(first_crop), describer.view(second_crop)
    agreement = agreement or mutual_agreement(*describer.ridges([first, second]))
    here, there = agreement.here[agreement.firm], agreement.there[agreement.firm]
    clearance = np.minimum(_clearance(first, here), _clearance(second, there))
    nudges = (
        _OFFSETS[(clearance - 0.01 * np.hypot(*_OFFSETS.T)).argmax(1)].astype(np.float32) / SIDE
    )
    return Evidence(
        first.level(first.crop), second.level(second.crop), here + nudges, there + nudges
    )
