import numpy as np
import pytest

import petid
from petid.media.decode import read_photo, resize
from petid.traits.boxes import cut
from petid.traits.nose.describe import Describer
from petid.traits.nose.views import turn


@pytest.mark.parametrize("degrees", [-60, 35, 180])
def test_the_turn_of_a_real_nose_is_measured(nose_model, samples, degrees):
    places = petid.locate(sorted((samples / "catdog/val/dogs").iterdir())[:16])
    noses = [cut(read_photo(place.photo), nose.box) for place in places for nose in place.noses]
    describer = Describer(nose_model)
    turned = [describer.view(turn(resize(nose, 96, 96), degrees)).tilt for nose in noses]
    turns = np.subtract(turned, [describer.view(nose).tilt for nose in noses])
    assert np.median((turns - degrees + 180) % 360 - 180) == pytest.approx(0, abs=15)
