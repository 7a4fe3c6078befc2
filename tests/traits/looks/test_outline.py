import numpy as np

from petid.traits.looks.outline import outlines

KEY = ".bhm"  # background, body, head, muzzle


def seen(*rows, window=None):
    parts = np.eye(4, dtype=np.float32)[[[KEY.index(cell) for cell in row] for row in rows]]
    return outlines(parts, window or (0, 0, 10 * len(rows[0]), 10 * len(rows)))


def near(box, wanted):
    return np.abs(np.subtract(box, wanted)).max() <= 4


def test_boxes_are_in_the_photos_own_pixels():
    rows = ("........", ".hhh....", ".hmhbbb.", ".hmhbbb.", "....bbb.", "........")
    [pet] = seen(*rows, window=(100, 200, 180, 260))
    assert near(pet.box, (110, 210, 170, 250))
    assert near(pet.head, (110, 210, 140, 240))


def test_pets_cheek_to_cheek_are_two_and_the_larger_is_first():
    first, second = seen("hhhhhhhhhh", "hmmhhhmmhh", "hmmhhhmmhh", "hhhhhhhhhh", ".....bbbbb")
    assert first.head[0] >= second.head[2] - 4
    assert first.prominence > second.prominence


def test_a_bar_across_a_muzzle_makes_no_second_pet():
    [pet] = seen("hhhhhhh", "hhhhhhh", "hmmhmmh", "hmmhmmh", "hhhhhhh", "hhhhhhh", "hhhhhhh")
    assert pet.head == (0, 0, 70, 70)


def test_a_speck_is_no_head_and_an_empty_room_no_pet():
    [pet] = seen("bbbbbbb", "bbbhbbb", "bbbbbbb", "bbbbbbb")
    assert (pet.head, pet.muzzle) == (None, 0)
    assert seen("....", "....") == []
