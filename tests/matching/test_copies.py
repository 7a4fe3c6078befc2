import numpy as np

from petid.datasets.drawn import draw_nose
from petid.matching import copies
from petid.media.decode import encode_jpeg, read_photo, resize


def test_a_copy_is_told_from_the_next_frame():
    nose = draw_nose(5)
    saved = read_photo(encode_jpeg(resize(nose, 170, 170), quality=60))
    assert copies.copy_kind(nose, saved) == "copy"
    assert copies.copy_kind(nose, saved[:, ::-1].copy()) == "mirrored copy"
    assert copies.copy_kind(nose, np.roll(nose, 2, 1)) == ""
    ours, mirrored = (
        copies.signature_vectors([copies.signature(p)]) for p in (nose, saved[:, ::-1])
    )
    assert copies.likeness(ours, mirrored) >= copies.SUSPECT
