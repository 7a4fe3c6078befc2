import numpy as np
import pytest

from petid.datasets.drawn import draw_nose
from petid.media.decode import encode_png, read_photo
from petid.models.card import Card
from petid.registry.capture import Capture
from petid.registry.results import Evidence
from petid.reports.crops import CropFolder
from petid.reports.evidence import draw_boxes, draw_evidence
from petid.reports.plots import curves_png, training_curves
from petid.traits.nose.locate import Location, Nose

GREY = np.full((100, 100, 3), 128, np.uint8)


def test_partners_have_one_colour():
    picture = draw_evidence(Evidence(GREY, GREY, np.array([[0.25, 0.5]]), np.array([[0.5, 0.25]])))
    side, width = picture.shape[:2]
    left, right = picture[side // 2, side // 4], picture[side // 4, width - side // 2]
    assert left.tolist() == right.tolist() != [128] * 3


@pytest.mark.parametrize("count", [0, 64])
def test_points_leave_the_ridges_visible(count):
    points = np.random.default_rng(0).random((count, 2))
    assert (draw_evidence(Evidence(GREY, GREY, points, points)) == 128).mean() > 0.8


def test_boxes_are_scaled_to_the_reduced_picture():
    nose = Nose((200, 400, 600, 800), 1.0)
    picture = draw_boxes(Capture("a", size=(1000, 1000), noses=(nose,), picture=GREY))
    marked = (picture != 128).any(2)
    assert marked[40, 40] and marked[60, 20] and not marked[60, 40] and not marked[10, 10]
    assert (GREY == 128).all()


def test_training_curves_are_by_stage():
    history = [
        {"stage": "a", "epoch": 1, "loss": 2, "accuracy": 0.1},
        {"stage": "a", "epoch": 2, "loss": 1, "accuracy": 0.5, "val_loss": 3, "val_rank1": 0.4},
        {"stage": "b", "epoch": 1, "loss": 9, "accuracy": 0.9},
    ]
    curves = training_curves(Card("nose", "best", {}, history=history))
    assert [curve.title for curve in curves] == ["a: loss", "a: accuracy", "b: loss", "b: accuracy"]
    assert curves[0].lines == {"training": ([1, 2], [2, 1]), "validation loss": ([2], [3])}
    assert list(curves[1].lines) == ["training", "validation rank1"]
    assert read_photo(curves_png(curves)).std() > 0


def test_crops_get_safe_names_and_replace_nothing(tmp_path):
    photo, pixels = tmp_path / "a.png", draw_nose(1)
    photo.write_bytes(encode_png(pixels))
    mine = tmp_path / "crops" / "a_b-nose.png"
    mine.parent.mkdir()
    mine.write_text("mine")
    location = Location("in/-a*b.png", (Nose((0, 0, 90, 80), 1), Nose((9, 9, 50, 50), 1)))
    saved = CropFolder(mine.parent).save(photo, location)
    assert [path.name for path in saved] == ["a_b-nose-2.png", "a_b-nose-3.png"]
    assert np.array_equal(read_photo(saved[0]), pixels[:80, :90])
    assert CropFolder(mine.parent).save(photo, location) == saved
    assert mine.read_text() == "mine"
