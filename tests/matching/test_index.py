import numpy as np

from petid.matching.index import EmbeddingSpace, Index
from petid.models.projection import unit


def test_a_photo_that_resembles_every_dog_is_marked_down(nose_model):
    rng = np.random.default_rng(0)
    ordinary = unit(rng.normal(size=64))
    vectors = unit(unit(rng.normal(size=(200, 64))) + 0.4 * ordinary)
    vectors[7] = ordinary
    vectors[9] = vectors[8]  # one dog's own photos do not count
    dogs = np.arange(200) - (np.arange(200) > 8)
    hubness = Index(EmbeddingSpace(nose_model), dogs, vectors, None, list).hubness(np.arange(16))
    assert hubness.argmax() == 7
    assert hubness[7] > 3 * np.abs(np.delete(hubness, 7)).mean()
