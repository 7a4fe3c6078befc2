from pathlib import Path

import numpy as np
import pytest

import petid
from petid import TrainOptions
from petid.errors import InputError
from petid.media.decode import encode_jpeg, encode_png, read_photo, resize
from petid.training.recipes.looks import describer, train
from petid.training.recipes.looks.describer import Lookalikes, Seen
from petid.traits.looks.find import PetFinder


@pytest.fixture(autouse=True)
def quick(monkeypatch, quick_looks_model):
    monkeypatch.setattr(train, "open_model", lambda *_: quick_looks_model)
    monkeypatch.setattr("petid.training.run.open_model", lambda *_, **__: quick_looks_model)
    monkeypatch.setattr(describer, "_GROUPS", 1)


@pytest.fixture(scope="module")
def pets(tmp_path_factory, samples):
    """Eight cats, each as it was taken and turned on its side."""
    folder = tmp_path_factory.mktemp("pets")
    for photo in sorted((samples / "catdog/train").glob("cat.*"))[:8]:
        (folder / photo.stem).mkdir()
        for turns in range(2):
            turned = np.ascontiguousarray(np.rot90(read_photo(photo), turns))
            (folder / photo.stem / f"{turns}.jpg").write_bytes(encode_jpeg(turned))
    return folder


def test_a_trained_model_is_judged_and_measured_on_other_pets(pets, real_photos, monkeypatch):
    monkeypatch.setattr("petid.training.batches.worker_count", lambda device: 1)
    said = []
    options = TrainOptions(epochs=4, device="cpu", notify=said.append)
    model = petid.train_looks(pets, options, unlabelled=[real_photos / "chelsea.png", pets])
    assert model.folder == Path("weights/looks")
    assert "12 photos of 6 pets, and 1 unlabelled" in model.card.data
    assert model.weights("projection")["matrix"].shape == (384, 384)
    assert len(model.card.history) == 4
    assert model.card.outdone and "the model in use has" in said[0]

    evaluation = petid.evaluate_looks(pets, model)
    assert evaluation.measures["rank1"].cases == 2
    assert "6 pets" in evaluation.notes[-1]

    monkeypatch.setattr(train, "open_model", lambda *_: model)
    refined = petid.train_looks(pets, TrainOptions(epochs=1, seed=1, out=Path("refined")))
    before, after = model.weights("projection"), refined.weights("projection")
    assert (after["mean"] == before["mean"]).all()
    assert (after["matrix"] != before["matrix"]).any()


def test_cats_and_dogs_are_put_about_one_centre_and_pose_is_damped():
    rng, pets = np.random.default_rng(0), np.arange(200) // 2
    is_cat, views = (
        pets < 50,
        rng.normal(size=(100, 1, 16))[pets] + rng.normal(0, 0.1, (200, 2, 16)),
    )
    views[..., 0] += 30 * is_cat[:, None]
    views[..., 1] = rng.normal(0, 10, (200, 2))  # pose
    vectors = describer._whitening(Seen(views, pets, is_cat))(views[:, 0])
    cosines = vectors @ vectors.T
    assert abs(cosines[is_cat][:, is_cat].mean()) < 0.1
    assert np.median(cosines.diagonal(1)[::2]) > 0.85


def test_a_batch_holds_pets_that_resemble_each_other(monkeypatch):
    monkeypatch.setattr(describer, "_NEIGHBOURS", 10)
    rng, kinds = np.random.default_rng(0), np.arange(40) % 4
    features = np.eye(4)[kinds][:, None] + rng.normal(0, 0.01, (40, 2, 4))
    _, pets = Lookalikes.among(features, np.arange(40))(0, rng)
    assert len(set(pets)) == 8
    assert len(set(kinds[pets])) == 1


@pytest.fixture
def marked(real_photos):
    """A cat on the left, all marked as head, and a wall on the right."""
    cat, wall = (
        resize(read_photo(real_photos / n), 200, 200) for n in ("chelsea.png", "brick.png")
    )
    Path("marked/images").mkdir(parents=True)
    Path("marked/parts").mkdir()
    Path("marked/images/a.jpg").write_bytes(encode_jpeg(np.hstack([cat, wall])))
    parts = np.zeros((10, 20, 3), np.uint8)
    parts[:, :10] = 2
    Path("marked/parts/a.png").write_bytes(encode_png(parts))
    return Path("marked")


def test_the_finder_learns_from_maps_of_parts(marked):
    model = petid.train_looks(marked, TrainOptions("parts"))
    [pet] = PetFinder(model).outlines(read_photo(marked / "images/a.jpg"))
    assert 150 < pet.head[2] < 250


def test_a_bad_or_missing_map_is_named(marked):
    (marked / "parts/a.png").write_bytes(encode_png(np.full((4, 4, 3), 9, np.uint8)))
    with pytest.raises(InputError, match=r"a\.png holds the value 9"):
        petid.train_looks(marked, TrainOptions("parts"))
    (marked / "parts/a.png").unlink()
    with pytest.raises(InputError, match=r"a\.png is missing"):
        petid.train_looks(marked, TrainOptions("parts"))
