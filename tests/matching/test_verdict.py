import numpy as np
import pytest

from petid.errors import InputError
from petid.matching.thresholds import NoseThresholds
from petid.matching.verdict import Limits


def test_the_limit_rises_with_the_gallery_so_that_false_names_do_not(nose_model):
    thresholds = nose_model.thresholds(NoseThresholds)
    rng = np.random.default_rng(0)
    for dogs in (1, 30, 500):
        scores = thresholds.origin + rng.exponential(thresholds.slope, (20_000, dogs))
        named = scores.max(1) >= Limits.of(thresholds, dogs, 0.005).match
        assert named.mean() == pytest.approx(0.005, abs=0.002)
    with pytest.raises(InputError, match=r"0\.005 for 0\.5%"):
        Limits.of(thresholds, 1, 0.5)


def test_two_dogs_above_the_limit_name_neither():
    limits = Limits(match=8, unknown=4, false_match_rate=0.005)
    verdicts = [
        limits.identify(*scores, on_skin=True, clear=True)
        for scores in [(9, 7), (12, 8), (7, 1), (3, 1)]
    ]
    assert verdicts == ["match", "review", "review", "unknown"]


def test_a_name_needs_ridges_and_ruling_out_needs_a_clear_photo():
    limits = Limits(match=8, unknown=4, false_match_rate=0.005)
    assert limits.identify(20, 1, on_skin=False, clear=True) == "review"
    assert limits.identify(1, 1, on_skin=True, clear=False) == "review"


def test_more_photos_raise_the_limit_and_hide_no_rival(nose_model):
    thresholds = nose_model.thresholds(NoseThresholds)
    alone = Limits.of(thresholds, 800, 0.005)
    together = alone.over(3, thresholds)
    assert together.match == pytest.approx(Limits.of(thresholds, 2400, 0.005).match)
    assert together.identify(alone.match + 3, alone.match, on_skin=True, clear=True) == "review"
