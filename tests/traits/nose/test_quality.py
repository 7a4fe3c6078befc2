import cv2
import pytest

from petid.datasets.drawn import draw_nose
from petid.media.decode import resize
from petid.traits.nose.quality import assess
from petid.traits.nose.views import nose_views


def quality(model, crop):
    return assess(*nose_views([crop], model))


@pytest.mark.parametrize(
    ("spoil", "advice"),
    [
        (lambda nose: resize(nose, 48, 48), "move closer: the nose is only 48 px wide"),
        (lambda nose: cv2.GaussianBlur(nose, (0, 0), 6), "blurred"),
        (lambda nose: nose // 20, "too dark"),
        (lambda nose: cv2.convertScaleAbs(nose, alpha=2, beta=130), "glare"),
    ],
)
def test_each_fault_gets_its_advice(nose_model, spoil, advice):
    assert quality(nose_model, draw_nose(1)).advice == ()
    assert any(line.startswith(advice) for line in quality(nose_model, spoil(draw_nose(1))).advice)


def test_the_score_falls_as_the_ridges_fade(nose_model):
    photos = [cv2.GaussianBlur(draw_nose(1), (0, 0), sigma) for sigma in (0.1, 1.5, 3, 6)]
    scores = [quality(nose_model, photo).score for photo in photos]
    assert 1 >= scores[0] > scores[1] > scores[2] > scores[3] >= 0
