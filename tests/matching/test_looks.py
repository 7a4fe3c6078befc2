import numpy as np
import pytest

from petid.matching.looks import LooksIndex, looks_similarity


@pytest.fixture
def photos():
    rng = np.random.default_rng(0)
    pets = np.array([7, 3, 7, 9, 3, 7])
    return (rng.normal(size=(10, 32))[pets] + rng.normal(0, 0.5, (6, 32))).astype(np.float16), pets


def test_a_pets_score_lies_halfway_between_its_best_photo_and_its_mean(photos):
    features, pets = photos
    index = LooksIndex(features, pets)
    scores, rows = index.scores(features[2])
    assert index.pets.tolist() == [3, 7, 9]
    for pet, score, row in zip(index.pets, scores, rows, strict=True):
        own = {
            at: looks_similarity(features[2], features[at]) for at in np.flatnonzero(pets == pet)
        }
        assert score == pytest.approx((max(own.values()) + np.mean([*own.values()])) / 2, abs=1e-5)
        assert row == max(own, key=own.get)


def test_two_records_score_as_a_search_by_the_first_ones_photos(photos):
    features, pets = photos
    index = LooksIndex(features, pets)
    wanted = index.scores(features[pets == 7])[0][[2, 0]]
    assert index.between(np.array([7]), np.array([9, 3])) == pytest.approx(wanted[None])
    assert index.between(np.array([], int), np.array([9])).shape == (0, 1)
