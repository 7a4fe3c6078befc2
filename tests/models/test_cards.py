import json
from dataclasses import dataclass, replace

import pytest

from petid.errors import ModelError
from petid.models.card import Card, NetworkSpec
from petid.models.folder import Model
from petid.models.thresholds import stored_thresholds


@dataclass(frozen=True)
class Limits:
    low: float
    high: float | None = None


def model(**thresholds):
    networks = {"net": NetworkSpec("tiny-cnn", 8, trained=True)}
    return Model(Card("catdog", "best", networks, thresholds=thresholds), {})


def test_thresholds_are_read_by_network():
    both = model(**stored_thresholds(Limits(1)), **stored_thresholds(Limits(2, 3), "net"))
    assert both.card.thresholds == {"low": 1, "net.low": 2, "net.high": 3}
    assert (both.thresholds(Limits), both.thresholds(Limits, "net")) == (Limits(1), Limits(2, 3))


def test_a_missing_or_misspelt_threshold_is_named():
    with pytest.raises(ModelError, match=r"lacks the threshold net\.low"):
        model(low=1).thresholds(Limits, "net")
    with pytest.raises(ModelError, match="unknown threshold hihg"):
        model(low=1, hihg=2).thresholds(Limits)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"thresholds": {"low": "0.5"}}, "Expected `float`, got `str`.*thresholds"),
        ({"thresholds": {"low": float("nan")}}, "threshold low is nan"),
        ({"thresholds": {"nte.low": 1}}, "nte.low belongs to none"),
        ({"tresholds": {}}, "unknown field tresholds"),
        ({"networks": {"net": {"kind": "pooled"}}}, "missing required field `size`"),
        ({"networks": {"net": {"kind": "pooled", "size": 8, "bone": ""}}}, "unknown field bone"),
    ],
)
def test_a_wrong_card_is_refused_with_the_cause(tmp_path, change, cause):
    model().save(tmp_path)
    card = tmp_path / "card.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | change))
    with pytest.raises(ModelError, match=cause):
        Model.load(tmp_path)


def test_new_thresholds_change_their_own_fingerprint_alone():
    first = model(low=1, high=2)
    second = first.with_card(replace(first.card, thresholds={"low": 1, "high": 3}))
    assert first.feature_fingerprint == second.feature_fingerprint
    assert first.threshold_fingerprint != second.threshold_fingerprint
    assert first.threshold_fingerprint == model(high=2.0, low=1.0).threshold_fingerprint
