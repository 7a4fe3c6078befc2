import numpy as np

import petid


def test_real_cats_and_dogs_are_told_apart(samples):
    evaluation = petid.evaluate_catdog(samples / "catdog/val")
    assert evaluation.figures["accuracy"] >= 0.99
    assert evaluation.figures["called_neither"] <= 0.02
    assert evaluation.figures["log_loss"] < 0.05


def test_other_things_are_neither(samples):
    wall = np.full((200, 300, 3), 230, np.uint8)
    others = [wall, samples / "formats/hopper.webp", samples / "formats/Portrait_1.jpg"]
    scores = list(petid.score(others))
    assert [score.verdict for score in scores] == ["neither"] * 3
    assert all(0.2 < score.dog_probability < 0.8 for score in scores)


def test_an_unreadable_photo_shifts_no_other(samples):
    cat, dog = samples / "catdog/train/cat.1.jpg", samples / "formats/pug.heic"
    scores = list(petid.score([cat, b"not a photo", dog]))
    assert [score.verdict for score in scores] == ["cat", "error", "dog"]
    assert scores[0].dog_probability == next(petid.score(cat)).dog_probability
