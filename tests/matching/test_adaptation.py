import numpy as np

from petid.matching.adaptation import Adaptation
from petid.models.projection import unit


def test_adaptation_ignores_what_varies_within_a_dog():
    rng = np.random.default_rng(0)
    dogs, light = rng.normal(size=(60, 200)), rng.normal(size=(4, 200))

    def photos():
        return dogs + 3 * rng.normal(size=(60, 4)) @ light

    enrolled, queries = np.vstack([photos(), photos()]), photos()

    def rank1(project):
        return np.mean((project(queries) @ project(enrolled).T).argmax(1) % 60 == np.arange(60))

    assert rank1(unit) < 0.5
    assert rank1(Adaptation.fit(enrolled, np.arange(120) % 60)) > 0.9
