import cv2
import numpy as np
import pytest

import petid
from petid.errors import InputError
from petid.nose import copies
from petid.nose.adapt import Adaptation, unit
from petid.nose.describe import Describer, turn
from petid.nose.index import Index, Space
from petid.nose.locate import cut
from petid.nose.quality import assess
from petid.nose.ridges import RidgeProbe
from petid.nose.verdict import Limits
from petid.photos.decode import encode_jpeg, read_photo, resize
from petid.photos.drawn import draw_nose


def test_drawn_noses_are_seeded():
    assert np.array_equal(draw_nose(1, 2), draw_nose(1, 2))
    assert not np.array_equal(draw_nose(1, 2), draw_nose(1, 3))


def test_adaptation_ignores_what_varies_within_a_dog():
    rng = np.random.default_rng(0)
    dogs, light = rng.normal(size=(60, 200)), rng.normal(size=(4, 200))

    def photos():
        return dogs + 3 * rng.normal(size=(60, 4)) @ light

    enrolled, queries = np.vstack([photos(), photos()]), photos()

    def rank1(project):
        return np.mean((project(queries) @ project(enrolled).T).argmax(1) % 60 == np.arange(60))

    assert rank1(unit) < 0.5
    assert rank1(Adaptation.fit(enrolled, np.arange(120) % 60)) > 0.9


def test_a_photo_that_resembles_every_dog_is_marked_down(nose_model):
    rng = np.random.default_rng(0)
    ordinary = unit(rng.normal(size=64))
    vectors = unit(unit(rng.normal(size=(200, 64))) + 0.4 * ordinary)
    vectors[7] = ordinary
    vectors[9] = vectors[8]  # one dog's own photos do not count
    dogs = np.arange(200) - (np.arange(200) > 8)
    commonness = Index(Space(nose_model), dogs, vectors, None, list).commonness(np.arange(16))
    assert commonness.argmax() == 7
    assert commonness[7] > 3 * np.abs(np.delete(commonness, 7)).mean()


def test_ridges_agree_for_one_dog_only_and_not_with_its_mirror_image(nose_model):
    views = [draw_nose(1, 0), draw_nose(1, 1), draw_nose(2, 0), draw_nose(1, 0)[:, ::-1].copy()]
    first, *others = Describer(nose_model).ridges(views)
    same, other, mirrored = (RidgeProbe(first).compare(ridges) for ridges in others)
    assert same.strength > 2 * max(other.strength, mirrored.strength)
    assert same.firm.sum() > 20 > 5 * other.firm.sum()


def test_agreeing_points_follow_a_known_shift(nose_model):
    nose = draw_nose(3, side=224)
    first, second = Describer(nose_model).ridges([nose, np.roll(nose, (-6, 11), (0, 1))])
    agreement = RidgeProbe(first).compare(second)
    shifts = (agreement.there - agreement.here)[agreement.firm] * 224
    assert np.median(shifts, 0) == pytest.approx([11, -6], abs=1)


@pytest.mark.parametrize("degrees", [-60, 35])
def test_the_turn_of_a_real_nose_is_measured(nose_model, samples, degrees):
    places = petid.locate(sorted((samples / "catdog/val/dogs").iterdir())[:16])
    noses = [cut(read_photo(place.photo), nose.box) for place in places for nose in place.noses]
    describer = Describer(nose_model)
    turned = describer.tilts([turn(resize(nose, 96, 96), degrees) for nose in noses])
    assert np.median(np.subtract(turned, describer.tilts(noses))) == pytest.approx(degrees, abs=15)


@pytest.mark.parametrize(
    ("spoil", "advice"),
    [
        (lambda nose: resize(nose, 48, 48), "move closer: the nose is only 48 px wide"),
        (lambda nose: cv2.GaussianBlur(nose, (0, 0), 6), "blurred"),
        (lambda nose: nose // 20, "too dark"),
        (lambda nose: cv2.convertScaleAbs(nose, alpha=2, beta=130), "glare"),
    ],
)
def test_each_fault_gets_its_advice(spoil, advice):
    assert assess(draw_nose(1)).advice == ()
    assert any(line.startswith(advice) for line in assess(spoil(draw_nose(1))).advice)


def test_a_copy_is_told_from_the_next_frame():
    nose = draw_nose(5)
    saved = read_photo(encode_jpeg(resize(nose, 170, 170), quality=60))
    assert copies.copy_kind(nose, saved) == "copy"
    assert copies.copy_kind(nose, saved[:, ::-1].copy()) == "mirrored copy"
    assert copies.copy_kind(nose, np.roll(nose, 2, 1)) == ""
    ours, mirrored = (
        copies.signature_vectors([copies.signature(p)]) for p in (nose, saved[:, ::-1])
    )
    assert copies.likeness(ours, mirrored) >= copies.SUSPECT


def test_the_limit_rises_with_the_gallery_so_that_false_names_do_not(nose_model):
    thresholds = nose_model.card.thresholds
    rng = np.random.default_rng(0)
    for dogs in (1, 30, 500):
        scores = thresholds["origin"] + rng.exponential(thresholds["slope"], (20_000, dogs))
        named = scores.max(1) >= Limits.of(thresholds, dogs, 0.005).match
        assert named.mean() == pytest.approx(0.005, abs=0.002)
    with pytest.raises(InputError, match=r"0\.005 for 0\.5%"):
        Limits.of(thresholds, 1, 0.5)


def test_two_dogs_above_the_limit_name_neither():
    limits = Limits(match=8, unknown=4, false_match_rate=0.005)
    verdicts = [limits.identify(*scores) for scores in [(9, 7), (12, 8), (7, 1), (3, 1)]]
    assert verdicts == ["match", "review", "review", "unknown"]
