import numpy as np

from petid.datasets.drawn import draw_nose


def test_drawn_noses_are_seeded():
    assert np.array_equal(draw_nose(1, 2), draw_nose(1, 2))
    assert not np.array_equal(draw_nose(1, 2), draw_nose(1, 3))
