import numpy as np

from petid.media.video import Frame
from petid.registry.picking import best_frames
from petid.traits.looks.outline import Outline
from petid.traits.nose.quality import Quality


def picked(times, qualities=None, heads=None):
    """The times that are chosen, of frames that are equally sharp and show these things."""
    rng = np.random.default_rng(0)
    frames = [Frame(at, rng.integers(0, 255, (200, 200, 3), np.uint8), 1) for at in times]
    scores, boxes = iter(qualities or ()), iter(heads or ())

    def nose(_):
        return (score := next(scores, None)) and Quality(score, 200, 0.7, 0, 90, 0)

    def pets(_):
        return [Outline((0, 0, 200, 200), next(boxes, None), np.ones((1, 1), np.uint8), 1)]

    return [frame.seconds for frame in best_frames(frames, nose, pets)]


def test_the_best_noses_are_kept_but_none_much_poorer_or_of_the_same_moment():
    assert picked([0, 1, 2, 3, 4], [0.5, 0.8, None, 0.7, 0.6]) == [1, 3, 4]
    assert picked([0, 1, 1.03, 2], [0.2, 0.8, 0.7, 0.5]) == [1, 2]


def test_without_a_good_nose_the_best_poor_one_goes_with_the_heads_in_full_view():
    whole, cut_off = (20, 20, 180, 180), (0, 0, 160, 160)
    assert picked([0, 1, 2], heads=[cut_off, whole, None]) == [1]
    assert picked([0, 1, 2], [0.02, None, 0.1], [cut_off, whole, None]) == [2, 1]
