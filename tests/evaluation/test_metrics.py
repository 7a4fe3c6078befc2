import doctest

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics as reference
from sklearn.calibration import calibration_curve

from petid.evaluation import metrics


@pytest.fixture(params=range(3))
def pairs(request):
    rng = np.random.default_rng(request.param)
    same, different = rng.normal(2, 1, 300).round(1), rng.normal(0, 1, 4000).round(1)  # with ties
    truth = np.r_[np.ones(300), np.zeros(4000)]
    return same, different, truth, np.r_[same, different]


def test_worked_examples():
    failed, tried = doctest.testmod(metrics)
    assert (failed, tried > 0) == (0, True)


def test_pair_metrics_agree_with_scikit_learn(pairs):
    same, different, truth, scores = pairs
    false, true, _ = reference.roc_curve(truth, scores, drop_intermediate=False)
    assert np.allclose(metrics.roc(same, different), (false, true))
    assert metrics.auc(same, different) == pytest.approx(reference.roc_auc_score(truth, scores))
    assert metrics.true_accepts(same, different, 0.001) == pytest.approx(true[false <= 0.001].max())
    equal = metrics.equal_error_rate(same, different)
    assert np.interp(equal, false, 1 - true) == pytest.approx(equal)


def test_ranking_metrics_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    right = rng.integers(20, size=200)
    own = np.eye(20)[right]
    scores = rng.normal(size=(200, 20)) + 1.5 * own
    places = metrics.ranks(scores, right)
    for depth in (1, 5):
        expected = reference.top_k_accuracy_score(right, scores, k=depth, labels=range(20))
        assert metrics.cmc(places, 5)[depth - 1] == pytest.approx(expected)
    expected = reference.label_ranking_average_precision_score(own, scores)
    assert metrics.mean_average_precision(places) == pytest.approx(expected)


def test_probability_metrics_agree_with_scikit_learn(pairs):
    _, _, truth, scores = pairs
    probability = 1 / (1 + np.exp(0.01 - scores))
    expected = reference.log_loss(truth, probability)
    assert metrics.log_losses(truth, probability).mean() == pytest.approx(expected)
    observed, promised = calibration_curve(truth, probability, n_bins=10, strategy="uniform")
    assert np.allclose(metrics.reliability(truth, probability)[:, :2].T, (promised, observed))


@pytest.mark.parametrize("hits", [0, 7, 50])
def test_wilson_interval_agrees_with_scipy(hits):
    expected = binomtest(hits, 50).proportion_ci(method="wilson")
    assert metrics.wilson_interval(hits, 50) == pytest.approx(tuple(expected), abs=1e-4)
