import numpy as np
import pytest

from petid.datasets.drawn import draw_nose
from petid.models.projection import unit
from petid.traits.nose.describe import Describer
from petid.traits.nose.ridges import RidgeProbe, ridge_map


def ridges(model, crops):
    describer = Describer(model)
    return describer.ridges(list(map(describer.view, crops)))


@pytest.mark.parametrize("period", [(6, 6), (7, 300)], ids=["grid", "stripes"])
def test_what_is_straight_or_periodic_is_no_evidence_even_if_unmasked(period):
    y, x = np.indices((224, 224))
    pattern = np.uint8(
        128 + 40 * (np.sin(x * 2 * np.pi / period[0]) + np.sin(y * 2 * np.pi / period[1]))
    )
    descriptors = unit(np.random.default_rng(0).normal(size=(28, 28, 32)))

    def strength(grey):
        packed = ridge_map(np.dstack([grey] * 3), descriptors, np.ones((224, 224), bool), 1)
        return RidgeProbe(packed).compare(packed).strength

    assert strength(pattern) < 0.6 * strength(draw_nose(1, side=224)[..., 0])


def test_ridges_agree_for_one_dog_only_and_not_with_its_mirror_image(nose_model):
    views = [draw_nose(1, 0), draw_nose(1, 1), draw_nose(2, 0), draw_nose(1, 0)[:, ::-1].copy()]
    first, *others = ridges(nose_model, views)
    same, other, mirrored = (RidgeProbe(first).compare(each) for each in others)
    assert same.strength > 2 * max(other.strength, mirrored.strength)
    assert same.firm.sum() > 20 > 5 * other.firm.sum()


def test_agreeing_points_follow_a_known_shift(nose_model):
    nose = draw_nose(3, side=224)
    first, second = ridges(nose_model, [nose, np.roll(nose, (-6, 11), (0, 1))])
    agreement = RidgeProbe(first).compare(second)
    shifts = (agreement.there - agreement.here)[agreement.firm] * 224
    assert np.median(shifts, 0) == pytest.approx([11, -6], abs=1)
