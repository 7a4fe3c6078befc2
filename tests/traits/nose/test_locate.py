import numpy as np
import pytest

import petid
from petid.datasets.layouts import BoxedPhoto
from petid.media.decode import encode_png, read_photo
from petid.training.recipes.locator.views import KINDS, draw_view, targets
from petid.traits.nose.windows import NEAR, Window


def test_a_ready_made_crop_is_left_whole_and_a_wall_has_no_nose():
    crop, wall = petid.locate([petid.draw_nose(1), np.full((300, 400, 3), 200, np.uint8)])
    assert [nose.box for nose in crop.noses] == [(0, 0, 256, 256)]
    assert (wall.noses, wall.failed) == ((), False)
    assert "no dog's nose" in wall.reason


def test_most_real_dogs_have_a_nose_and_few_cats_do(samples):
    dogs, cats = (
        sorted((samples / "catdog/val" / kind).iterdir())[:10] for kind in ("dogs", "cats")
    )
    assert sum(bool(place.noses) for place in petid.locate(dogs)) >= 8
    assert sum(bool(place.noses) for place in petid.locate(cats[:5])) == 0


def test_two_dogs_are_a_retake_and_not_a_pick(samples, quick_nose_model):
    places = petid.locate(sorted((samples / "catdog/val/dogs").iterdir())[:8])
    dog = read_photo(max(places, key=lambda place: [n.confidence for n in place.noses]).photo)
    with petid.Registry(model=quick_nose_model) as registry:
        registry.enroll("Drawn", petid.draw_nose(1), cropped=True)
        [match] = registry.match(np.hstack([dog, dog[:, ::-1]]))
    assert (match.verdict, match.candidates) == ("retake", ())
    assert [reason.code for reason in match.reasons] == ["several_pets"]


def test_what_training_asks_for_decodes_to_the_nose_in_the_photo():
    window = Window(np.zeros((400, 600, 3), np.uint8), 300, 200, 0.5, NEAR, NEAR)
    cells = targets(np.array([[40.0, 70.0, 30.0]]), NEAR)
    cells[..., 0] = np.where(cells[..., 0] > 0.5, 5, -9)
    [seen] = window.detections(cells)
    assert (seen.x, seen.y, seen.side) == pytest.approx((268, 228, 60), abs=0.01)


@pytest.mark.parametrize("kind", ["scene", "near"])
def test_a_box_follows_its_nose_through_every_turn_and_flip(kind, tmp_path):
    photo = np.zeros((300, 400, 3), np.uint8)
    photo[135:165, 165:195] = 255
    (tmp_path / "spot.png").write_bytes(encode_png(photo))
    boxed = [BoxedPhoto(tmp_path / "spot.png", ((0.4, 0.43, 0.5, 0.57),), "spot")]
    misses = []
    for seed in range(20):
        view, noses = draw_view(boxed, KINDS[kind], np.random.default_rng(seed))
        grey = np.where((view == 114).all(2), 0, view.mean(2))
        for x, y, side in noses:
            spot = np.argwhere(grey > 0.8 * grey.max()).mean(0)[::-1] + 0.5
            misses.append(np.hypot(*(spot - (x, y))) / side)
    assert len(misses) > 10
    assert np.median(misses) < 0.05


def test_a_mirrored_photo_gets_the_mirrored_box(samples):
    places = petid.locate(sorted((samples / "catdog/val/dogs").iterdir())[:4])
    place = max(places, key=lambda place: [nose.width for nose in place.noses])
    photo = read_photo(place.photo)
    [mirrored] = petid.locate(photo[:, ::-1])
    x0, y0, x1, y1 = mirrored.noses[0].box
    nose, width = place.noses[0], photo.shape[1]
    assert (width - x1, y0, width - x0, y1) == pytest.approx(nose.box, abs=0.1 * nose.width)
