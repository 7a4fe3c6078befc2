import numpy as np
import pytest

from petid import draw_nose
from petid.media.decode import read_photo
from petid.traits.nose.inset import find_inset
from tests import spoiling


def test_the_photo_is_found_on_a_poster_in_a_mount_and_above_a_caption():
    nose = draw_nose(1)
    assert find_inset(spoiling.poster(nose)) == pytest.approx(spoiling.POSTER_PHOTO, abs=4)
    assert find_inset(spoiling.captioned(nose)) == pytest.approx((0, 0, 256, 215), abs=3)
    mounted = np.pad(nose, ((20, 20), (20, 20), (0, 0)), constant_values=255)
    framed = np.pad(mounted, ((10, 10), (10, 10), (0, 0)))
    assert find_inset(framed) == pytest.approx((30, 30, 286, 286), abs=1)


def test_plain_photos_bars_and_a_page_of_two_photos_are_left_whole(things):
    barred = draw_nose(1)
    for left in (0, 84, 168):
        barred[:, left : left + 10] = 170
    page = np.full((300, 600, 3), 255, np.uint8)
    page[20:276, 20:276], page[20:276, 320:576] = draw_nose(1), draw_nose(2)
    for photo in (*map(read_photo, things), barred, page):
        assert find_inset(photo) == (0, 0, *photo.shape[1::-1])
