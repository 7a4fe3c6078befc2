from dataclasses import replace

import numpy as np
import pytest

import petid
from petid.errors import ModelError
from petid.media.decode import encode_jpeg, read_photo, resize
from petid.media.find import find_photos
from petid.species import cascade


@pytest.fixture(scope="module")
def bundled():
    return petid.open_model("catdog", "bundled")


def test_real_cats_and_dogs_are_told_apart(samples, bundled):
    evaluation = petid.evaluate_catdog(samples / "catdog/val", bundled)
    assert evaluation.figures["accuracy"] >= 0.99
    assert evaluation.figures["called_neither"] <= 0.02
    assert evaluation.figures["log_loss"] < 0.05


@pytest.mark.parametrize("turns", range(4))
def test_later_stages_see_a_turned_pet_upright(samples, bundled, monkeypatch, turns):
    photos = [resize(read_photo(p), 224, 224) for p in find_photos([samples / "catdog/val"])[::10]]
    unsure = bundled.card.thresholds | {"glance.sure": 99}
    model, given = bundled.with_card(replace(bundled.card, thresholds=unsure)), {}
    runner = model.runner
    monkeypatch.setattr(
        model,
        "runner",
        lambda name: lambda batch: given.update({name: batch}) or runner(name)(batch),
    )
    cascade.Cascade(model).score([("", np.rot90(photo, turns).copy()) for photo in photos])
    assert np.mean(list(map(np.array_equal, given["look"], photos, strict=True))) > 0.5


def test_other_things_are_neither(things, bundled):
    scores = list(petid.score([np.full((200, 300, 3), 230, np.uint8), *things], bundled))
    assert {score.verdict for score in scores} == {"neither"}
    assert all(0.2 < score.dog_probability < 0.8 for score in scores)


def test_a_pet_that_the_screens_see_is_never_neither(real_photos, bundled):
    unsure = {f"{name}.sure": 99 for name in ("glance", "look", "study")} | {"neither": 1}
    strict = bundled.with_card(replace(bundled.card, thresholds=bundled.card.thresholds | unsure))
    assert next(petid.score(real_photos / "chelsea.png", strict)).verdict == "cat"


def test_no_answer_depends_on_its_batch(real_photos, things, bundled):
    photos = [("", each) for each in (real_photos / "chelsea.png", b"not a photo", *things[:3])]
    scorer = cascade.Cascade(bundled)
    together = scorer.score(photos)
    assert [score.verdict for score in together[:3]] == ["cat", "error", "neither"]
    assert together == [scorer.score([photo])[0] for photo in photos]


@pytest.mark.parametrize("side", [400, 1600])
def test_stages_share_a_decoding_and_see_what_training_saw(things, bundled, monkeypatch, side):
    photo = encode_jpeg(resize(read_photo(things[1]), side, side))
    wanted = [cascade.stage_input(photo, spec.size) for spec in bundled.card.networks.values()]
    decoded, given, runner = [], [], bundled.runner
    monkeypatch.setattr(
        cascade, "read_photo", lambda *a, **k: decoded.append(a) or read_photo(*a, **k)
    )
    monkeypatch.setattr(cascade, "quarter_turns", lambda *_: 0)
    monkeypatch.setattr(
        bundled, "runner", lambda name: lambda batch: given.append(batch[0]) or runner(name)(batch)
    )
    next(petid.score(photo, bundled))
    assert len(decoded) == 1
    assert all(map(np.array_equal, given, wanted, strict=True))


@pytest.mark.parametrize("name", ["neither", "look.sure", "judge.calibration"])
def test_a_missing_threshold_stops_it_before_any_photo(bundled, name):
    thresholds = {key: value for key, value in bundled.card.thresholds.items() if key != name}
    with pytest.raises(ModelError, match=f"lacks the threshold {name}"):
        cascade.Cascade(bundled.with_card(replace(bundled.card, thresholds=thresholds)))
