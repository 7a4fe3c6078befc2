import cv2
import pytest

from petid.datasets.drawn import draw_nose
from petid.media.decode import resize
from petid.traits.nose.quality import assess


@pytest.mark.parametrize(
    ("spoil", "advice"),
    [
        (lambda nose: resize(nose, 48, 48), "move closer: the nose is only 48 px wide"),
        (lambda nose: cv2.GaussianBlur(nose, (0, 0), 6), "blurred"),
        (lambda nose: nose // 20, "too dark"),
        (lambda nose: cv2.convertScaleAbs(nose, alpha=2, beta=130), "glare"),
    ],
)
def test_each_fault_gets_its_advice(spoil, advice):
    assert assess(draw_nose(1)).advice == ()
    assert any(line.startswith(advice) for line in assess(spoil(draw_nose(1))).advice)
