import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from skimage import data

from petid.datasets.drawn import draw_nose
from petid.errors import ModelError, OutputError
from petid.media.decode import resize
from petid.models.card import Card, NetworkSpec
from petid.models.catalog import BUNDLED, open_model, publish
from petid.models.compile import agrees
from petid.models.folder import Model
from petid.models.runtime import CompiledRunner
from petid.models.torch_runtime import TorchRunner


def model(value, **fields):
    return Model(Card("catdog", "best", {}, **fields), {"head/weight": np.float32([value])})


def test_publishing_keeps_the_model_it_replaces():
    first, second = (publish(model(value), Path("weights/catdog")) for value in (1, 2))
    assert open_model("catdog").card.fingerprint == second.card.fingerprint
    assert open_model("catdog", "weights/catdog.previous/1").card == first.card


def test_a_folder_of_other_things_is_not_replaced(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(OutputError, match="other than a model"):
        publish(model(1), tmp_path)


def test_an_outdone_model_is_used_only_when_named():
    publish(model(1, outdone="validated worse"), Path("weights/catdog"))
    assert open_model("catdog").folder == BUNDLED / "catdog"
    assert open_model("catdog", "weights/catdog").card.outdone


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("model.safetensors", lambda data: data[:-1] + b"\1", "not the ones on its card"),
        ("model.safetensors", lambda data: data[:20], "restore it"),
        ("card.json", lambda data: data[:20], "restore it"),
        (
            "card.json",
            lambda d: json.dumps(json.loads(d) | {"format_version": 99}).encode(),
            "newer",
        ),
    ],
)
def test_a_damaged_folder_is_refused(tmp_path, name, damage, message):
    model(1).save(tmp_path)
    (tmp_path / name).write_bytes(damage((tmp_path / name).read_bytes()))
    with pytest.raises(ModelError, match=message):
        open_model("catdog", tmp_path)


def test_a_model_of_another_task_is_refused():
    with pytest.raises(ModelError, match="holds a nose model"):
        open_model("catdog", BUNDLED / "nose")


def test_the_compiled_network_agrees_with_torch_and_mends_its_cache(
    nose_model, monkeypatch, tmp_path
):
    monkeypatch.setenv("PETID_CACHE", str(tmp_path / "cache"))
    spec, weights = nose_model.card.networks["ridges"], nose_model.weights("ridges")
    noses = draw_nose(7, side=spec.size)[None]
    expected = TorchRunner(spec, weights, torch.device("cpu"))(noses)
    assert np.allclose(CompiledRunner(spec, weights)(noses), expected, atol=1e-3)
    [graph] = (tmp_path / "cache").glob("*.onnx")
    assert not agrees(graph, noses, expected[:, ::-1])
    graph.write_bytes(b"damaged")
    assert np.allclose(CompiledRunner(spec, weights)(noses), expected, atol=1e-3)


@pytest.mark.parametrize("without_vnni", [False, True])
def test_nose_features_in_8_bits_stay_within_two_percent_of_torchs(
    without_vnni, monkeypatch, tmp_path
):
    monkeypatch.setenv("PETID_CACHE", str(tmp_path / "cache"))
    if without_vnni:
        monkeypatch.setattr("petid.models.compile.signed_products_overflow", lambda: True)
    spec = NetworkSpec("layers", 84, "vit_small_patch14_dinov2.lvd142m", options={"blocks": [5]})
    photos = np.stack([resize(photo, 84, 84) for photo in (data.chelsea(), draw_nose(40))])
    expected = TorchRunner(spec, {}, torch.device("cpu"))(photos)
    errors = np.linalg.norm(CompiledRunner(spec, {})(photos) - expected, axis=1)
    assert np.all(errors < 0.02 * np.linalg.norm(expected, axis=1))
    [graph] = (tmp_path / "cache").glob("*.onnx")
    assert "MatMulInteger" in {node.op_type for node in onnx.load(graph).graph.node}


@pytest.mark.parametrize(("task", "network"), [("nose", "skin"), ("locator", "locator")])
def test_compiled_networks_draw_torchs_outlines(task, network):
    bundled = open_model(task, "bundled")
    spec, weights = bundled.card.networks[network], bundled.weights(network)
    noses = draw_nose(7, side=spec.size)[None]
    expected = TorchRunner(spec, weights, torch.device("cpu"))(noses)
    assert np.allclose(CompiledRunner(spec, weights)(noses), expected, atol=0.01)


def test_a_read_only_cache_is_read_and_not_written(nose_model, monkeypatch):
    spec, weights = nose_model.card.networks["ridges"], nose_model.weights("ridges")
    noses = draw_nose(7, side=spec.size)[None]
    expected = CompiledRunner(spec, weights)(noses)
    for writer in ("cache.writable", "runtime.writable", "runtime.FileLock"):
        monkeypatch.setattr(f"petid.models.{writer}", None)
    assert np.array_equal(CompiledRunner(spec, weights)(noses), expected)


def test_a_backbone_that_cannot_be_had_is_one_line(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    spec = NetworkSpec("pooled", 32, "test_resnet.r160_in1k")
    with pytest.raises(ModelError, match="downloads once"):
        TorchRunner(spec, {}, torch.device("cpu"))
    with pytest.raises(ModelError, match="neither a timm model"):
        TorchRunner(replace(spec, backbone="no_such_network"), {}, torch.device("cpu"))
