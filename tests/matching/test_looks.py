import numpy as np
import pytest

from petid.matching.looks import LooksIndex, adapt_looks, looks_similarity


@pytest.fixture
def photos():
    rng = np.random.default_rng(0)
    pets = np.array([7, 3, 7, 9, 3, 7])
    return (rng.normal(size=(10, 32))[pets] + rng.normal(0, 0.5, (6, 32))).astype(np.float16), pets


def test_a_pets_score_lies_halfway_between_its_best_photo_and_its_mean(photos):
    features, pets = photos
    index = LooksIndex(features, pets)
    scores, rows = index.scores(features[2])
    vectors = adapt_looks(features.astype(np.float32), pets)(features)
    assert index.pets.tolist() == [3, 7, 9]
    for pet, score, row in zip(index.pets, scores, rows, strict=True):
        own = np.where(pets == pet, vectors @ vectors[2], np.nan)
        assert score == pytest.approx((np.nanmax(own) + np.nanmean(own)) / 2, abs=1e-5)
        assert row == np.nanargmax(own)


def test_what_varies_among_one_pets_photos_is_played_down():
    rng, pets = np.random.default_rng(0), np.arange(300) // 3
    features = rng.normal(size=(100, 32))[pets]
    features[:, :4] = rng.normal(0, 8, (300, 4))  # the light at each feeder
    enrolled = np.arange(300) % 3 > 0
    index = LooksIndex(features[enrolled], pets[enrolled])
    queries = features[~enrolled]
    assert [index.scores(query)[0].argmax() for query in queries] == list(range(100))
    plain = [[looks_similarity(q, photo) for photo in features[enrolled]] for q in queries[:20]]
    assert (np.argmax(plain, 1) // 2 == np.arange(20)).mean() < 0.5


@pytest.mark.parametrize("fitted", [3, 100])
def test_an_earlier_index_changes_no_score(photos, monkeypatch, fitted):
    monkeypatch.setattr("petid.matching.looks.MOST_FITTED", fitted)
    features, pets = photos
    grown = LooksIndex(features, pets, LooksIndex(features[:4], pets[:4]))
    wanted = LooksIndex(features, pets).scores(features[5])[0]
    assert grown.scores(features[5])[0] == pytest.approx(wanted, abs=1e-6)


def test_two_records_score_as_a_search_by_the_first_ones_photos(photos):
    features, pets = photos
    index = LooksIndex(features, pets)
    wanted = index.scores(features[pets == 7])[0][[2, 0]]
    assert index.between(np.array([7]), np.array([9, 3])) == pytest.approx(wanted[None])
    assert index.between(np.array([], int), np.array([9])).shape == (0, 1)
