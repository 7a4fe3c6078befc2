import numpy as np

import petid
from petid.photos.decode import read_photo


def test_a_ready_made_crop_is_left_whole_and_a_wall_has_no_nose():
    crop, wall = petid.locate([petid.draw_nose(1), np.full((300, 400, 3), 200, np.uint8)])
    assert [nose.box for nose in crop.noses] == [(0, 0, 256, 256)]
    assert (wall.noses, wall.failed) == ((), False)
    assert "no dog's nose" in wall.reason


def test_most_real_dogs_have_a_nose_and_few_cats_do(samples):
    dogs, cats = (
        sorted((samples / "catdog/val" / kind).iterdir())[:20] for kind in ("dogs", "cats")
    )
    assert sum(bool(place.noses) for place in petid.locate(dogs)) >= 16
    assert sum(bool(place.noses) for place in petid.locate(cats)) <= 2


def test_two_dogs_are_a_retake_and_not_a_pick(samples, quick_nose_model):
    places = petid.locate(sorted((samples / "catdog/val/dogs").iterdir())[:8])
    dog = read_photo(max(places, key=lambda place: [n.confidence for n in place.noses]).photo)
    with petid.Registry(model=quick_nose_model) as registry:
        registry.enroll("Drawn", petid.draw_nose(1), cropped=True)
        [match] = registry.match(np.hstack([dog, dog[:, ::-1]]))
    assert (match.verdict, match.candidates) == ("retake", ())
    assert match.reason.startswith("2 dogs in view")
