from pathlib import Path

import numpy as np
import pytest
import torch

import petid
from petid import TrainOptions
from petid.errors import InputError
from petid.media.decode import encode_jpeg, encode_png, read_photo, resize
from petid.models.card import NetworkSpec
from petid.models.networks import build_network
from petid.training.recipes.looks import describer, train
from petid.training.recipes.looks.describer import Lookalikes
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


def test_a_cpu_trains_the_neck_and_the_model_serves(pets, real_photos):
    said = []
    options = TrainOptions(epochs=4, device="cpu", notify=said.append)
    model = petid.train_looks(pets, options, unlabelled=[real_photos / "chelsea.png", pets])
    assert model.folder == Path("weights/looks")
    assert "12 photos of 6 pets, and 1 unlabelled" in model.card.data
    assert {name.partition(".")[0] for name in model.weights("looks")} == {"neck"}
    assert model.card.history[-1]["loss"] < model.card.history[0]["loss"]
    assert model.card.outdone and "the model in use has" in said[0]

    evaluation = petid.evaluate_looks(pets, model)
    assert evaluation.measures["rank1"].cases == 2
    assert "6 pets" in evaluation.notes[-1]


def test_a_gpus_recipe_stores_adapters_and_no_backbone(pets, monkeypatch):
    monkeypatch.setattr(describer, "_TUNING_DEVICES", ("cpu",))
    monkeypatch.setattr("petid.training.batches.worker_count", lambda device: 1)
    weights = petid.train_looks(pets, TrainOptions(epochs=2, device="cpu")).weights("looks")
    tuned = [name for name in weights if name.startswith("backbone.")]
    assert {name.rpartition(".")[2] for name in tuned} == {"up", "down"}
    assert all(weights[name].any() for name in tuned)


def test_folding_the_adapters_changes_no_output():
    spec = NetworkSpec("looks", 32, "test_vit", options={"rank": 2})
    network, pixels = build_network(spec, pretrained=False).eval(), torch.rand(1, 32, 32, 3) * 255
    with torch.no_grad():
        frozen = network(pixels)
        for name, parameter in network.named_parameters():
            if name.endswith(".up"):
                parameter.normal_()
        tuned = network(pixels)
        network.fold()
        assert torch.allclose(network(pixels), tuned, atol=1e-5)
    assert not torch.allclose(tuned, frozen, atol=1e-2)
    assert not any(name.endswith(".up") for name in network.state_dict())


def test_a_batch_holds_pets_that_resemble_each_other(monkeypatch):
    monkeypatch.setattr(describer, "_NEIGHBOURS", 10)
    rng, kinds = np.random.default_rng(0), np.arange(40) % 4
    features = np.eye(4)[kinds][:, None] + rng.normal(0, 0.01, (40, 2, 4))
    _, _, pets = Lookalikes.among([[pet] for pet in range(40)], features)(rng)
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
