import numpy as np

from petid.datasets.drawn import draw_nose
from petid.matching import copies
from petid.media.decode import resize
from tests.spoiling import saved


def test_a_copy_is_told_from_another_exposure():
    nose = draw_nose(5)
    copy, probe = saved(resize(nose, 170, 170), quality=60), copies.CopyProbe(nose)
    assert probe.kind(copy) == "copy"
    assert probe.kind(copy[12:, ::-1].copy()) == "mirrored copy"
    assert probe.kind(draw_nose(5, 1)) == ""
    assert probe.kind(np.zeros((20, 300, 3), np.uint8)) == ""
    ours, mirrored = (
        copies.signature_vectors([copies.signature(p)]) for p in (nose, copy[:, ::-1])
    )
    assert copies.likeness(ours, mirrored) >= copies.SUSPECT
