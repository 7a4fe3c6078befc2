import numpy as np
import pytest

import petid
from petid.media.decode import read_photo, resize
from petid.traits.nose.describe import Describer, turn
from petid.traits.nose.locate import cut


@pytest.mark.parametrize("degrees", [-60, 35])
def test_the_turn_of_a_real_nose_is_measured(nose_model, samples, degrees):
    places = petid.locate(sorted((samples / "catdog/val/dogs").iterdir())[:16])
    noses = [cut(read_photo(place.photo), nose.box) for place in places for nose in place.noses]
    describer = Describer(nose_model)
    turned = describer.tilts([turn(resize(nose, 96, 96), degrees) for nose in noses])
    assert np.median(np.subtract(turned, describer.tilts(noses))) == pytest.approx(degrees, abs=15)
