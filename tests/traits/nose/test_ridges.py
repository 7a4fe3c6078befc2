import numpy as np
import pytest

from petid.datasets.drawn import draw_nose
from petid.traits.nose.describe import Describer
from petid.traits.nose.ridges import RidgeProbe


def test_ridges_agree_for_one_dog_only_and_not_with_its_mirror_image(nose_model):
    views = [draw_nose(1, 0), draw_nose(1, 1), draw_nose(2, 0), draw_nose(1, 0)[:, ::-1].copy()]
    first, *others = Describer(nose_model).ridges(views)
    same, other, mirrored = (RidgeProbe(first).compare(ridges) for ridges in others)
    assert same.strength > 2 * max(other.strength, mirrored.strength)
    assert same.firm.sum() > 20 > 5 * other.firm.sum()


def test_agreeing_points_follow_a_known_shift(nose_model):
    nose = draw_nose(3, side=224)
    first, second = Describer(nose_model).ridges([nose, np.roll(nose, (-6, 11), (0, 1))])
    agreement = RidgeProbe(first).compare(second)
    shifts = (agreement.there - agreement.here)[agreement.firm] * 224
    assert np.median(shifts, 0) == pytest.approx([11, -6], abs=1)
