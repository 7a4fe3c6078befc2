import shutil
from pathlib import Path

import numpy as np
import pytest

import petid
from petid import TrainOptions
from petid.datasets.drawn import draw_nose
from petid.errors import InputError
from petid.matching.index import EmbeddingSpace
from petid.media.decode import encode_jpeg
from petid.models.networks import build_network
from petid.species.cascade import stage_input
from petid.training.recipes.nose import occlusion, ridges
from petid.training.recipes.nose import train as nose_training

SMALL = "test_resnet.r160_in1k"  # timm's own tiny network, here with random weights


@pytest.fixture(autouse=True)
def real_workers(monkeypatch):
    """Every recipe's batches come from another process, as they do on a GPU."""
    monkeypatch.setattr("petid.training.batches.worker_count", lambda device: 1)


@pytest.fixture(scope="module")
def noses(tmp_path_factory, write_nose):
    folder = tmp_path_factory.mktemp("noses")
    for dog in range(8):
        for view in range(2):
            write_nose(folder / f"dog{dog}" / f"{view}.jpg", dog, view)
    return folder


@pytest.mark.parametrize("recipe", ["best", "softmax", "pairs"])
def test_each_nose_recipe_gives_a_model_that_serves(
    recipe, noses, quick_nose_model, monkeypatch, write_nose
):
    monkeypatch.setattr(nose_training, "open_model", lambda *_: quick_nose_model)
    said = []
    options = TrainOptions(
        recipe, None, SMALL, 1, device="cpu", from_scratch=True, notify=said.append
    )
    model = petid.train_nose(noses, options)
    assert model.folder == Path("weights", "nose" if recipe == "best" else f"nose-{recipe}")
    assert any("the model in use has" in line for line in said)
    assert "6 dogs to train" in model.card.data
    assert EmbeddingSpace(model).adapts == (recipe == "best")
    with petid.Registry(model=model.folder) as registry:
        registry.enroll_from(noses, cropped=True)
        [match] = registry.match(noses / "dog3/0.jpg", cropped=True)
    assert match.candidates[0].dog.name == "dog3"

    shutil.copytree(noses, "more")
    for dog in range(8):
        write_nose(Path(f"more/dog{dog}/new.jpg"), dog, 5)
    measures = petid.evaluate_nose("more", model).measures
    assert (measures["closed_set_top1"].cases, measures["rank1"].cases) == (6, 2)


def test_the_default_matcher_is_built_from_unlabelled_photos(noses, monkeypatch):
    monkeypatch.setattr(occlusion, "_BATCHES_PER_EPOCH", 1)
    monkeypatch.setattr(ridges, "_BATCHES_PER_EPOCH", 1)
    monkeypatch.setattr("petid.training.recipes.nose.default._PRIOR_NOSES", 2)
    model = petid.train_nose(noses, TrainOptions("default", epochs=1))
    assert [row["stage"] for row in model.card.history] == [
        "upright",
        "skin",
        "occlusion",
        "ridges",
    ]
    assert model.weights("prior")["mean"].shape == (18432,)


def test_catdog_learns_from_a_few_real_photos_and_is_judged(samples, things):
    for kind in ("cat", "dog"):
        Path(kind).mkdir()
        for photo in sorted((samples / "catdog/train").glob(f"{kind}.*"))[:20]:
            shutil.copy(photo, kind)
    Path("cat/empty.jpg").touch()
    said = []
    model = petid.train_catdog(".", TrainOptions(epochs=3, notify=said.append))
    assert "empty.jpg" in said[0]
    assert "the model in use has" in said[1]
    dogs = sorted((samples / "catdog/val/dogs").iterdir())[:8]
    assert sum(score.dog_probability > 0.5 for score in petid.score(dogs, model)) >= 7
    bundled = petid.open_model("catdog", "bundled").card
    assert model.card.networks == bundled.networks
    assert model.card.thresholds == pytest.approx(bundled.thresholds, rel=0.2)  # so, as quick
    assert model.card.outdone and "not the default" in said[-1]
    assert petid.open_model("catdog").folder != model.folder
    assert {score.verdict for score in petid.score(things, model)} == {"neither"}


def test_a_chosen_backbone_decides_cat_or_dog_but_not_neither(write_nose, things):
    for number in range(10):
        write_nose(Path(f"train/{('cat', 'dog')[number % 2]}.{number}.jpg"), number)
    model = petid.train_catdog("train", TrainOptions(backbone="efficientnet_b0.ra_in1k", epochs=1))
    assert "weight" in model.weights("chosen.head")
    assert list(model.weights("judge.head")) == ["prototypes"]
    assert {score.verdict for score in petid.score(things, model)} == {"neither"}


def test_a_distilled_student_learns_and_still_knows_a_pet(write_nose, real_photos, things):
    for number in range(10):
        write_nose(Path(f"train/{('cat', 'dog')[number % 2]}.{number}.jpg"), number)
    with pytest.raises(InputError, match="a backbone of its own"):
        petid.train_catdog("train", TrainOptions("distil", backbone=SMALL))
    model = petid.train_catdog("train", TrainOptions("distil", epochs=2))
    spec = model.card.networks["glance"]
    taught, published = model.weights("glance"), build_network(spec).state_dict()
    assert set(taught) == set(petid.open_model("catdog", "bundled").weights("glance"))
    assert model.weights("glance.head")["turns"].shape == (4, 1281)
    last = "backbone.blocks.4.0.conv.weight"
    assert not np.array_equal(taught[last], published[last].half())
    photos = [stage_input(each, spec.size) for each in (real_photos / "chelsea.png", things[0])]
    cat, thing = model.runner("glance")(np.stack(photos))[:, -1]
    assert thing < model.card.thresholds["glance.pet"] < cat


def test_the_tiny_cnn_trains(write_nose):
    for number in range(10):
        write_nose(Path(f"train/{('cat', 'dog')[number % 2]}.{number}.jpg"), number)
    model = petid.train_catdog("train", TrainOptions("tiny-cnn", epochs=1))
    assert [row["stage"] for row in model.card.history] == ["tiny-cnn"]


def test_one_class_is_refused(write_nose):
    for number in range(6):
        write_nose(Path(f"train/dog.{number}.jpg"), number)
    with pytest.raises(InputError, match="0 photos of cats"):
        petid.train_catdog("train")


@pytest.fixture
def boxes():
    Path("boxes/labels").mkdir(parents=True)
    Path("boxes/images").mkdir()
    for dog in range(4):
        photo = np.pad(draw_nose(dog, side=96), ((12, 12), (12, 12), (0, 0)), "edge")
        Path(f"boxes/images/{dog}.jpg").write_bytes(encode_jpeg(photo))
        Path(f"boxes/labels/{dog}.txt").write_text("0 0.5 0.5 0.75 0.7\n")
    return "boxes"


def test_a_locator_on_another_backbone_learns_and_labels_more_photos(boxes, write_nose):
    write_nose(Path("more/9.jpg"), 9)
    said = []
    options = TrainOptions(backbone="mobilenetv3_large_100.ra_in1k", epochs=2, notify=said.append)
    model = petid.train_locator(boxes, options, unlabelled=[Path("more")])
    first, second, *_ = model.card.history
    assert (first["stage"], second["loss"] < first["loss"]) == ("teacher", True)
    assert "model-labelled" in model.card.data
    assert any("the model in use has 1" in line for line in said)
    assert not any("backbone" in name for name in model.weights("locator"))


def test_a_frozen_backbone_cannot_start_from_nothing(boxes):
    with pytest.raises(InputError, match="frozen"):
        petid.train_locator(boxes, TrainOptions(from_scratch=True))
