"""A GPU's failures are played here by the CPU."""

import numpy as np
import pytest
import torch

from petid.errors import InputError, ModelError
from petid.models import devices
from petid.models.card import NetworkSpec
from petid.models.networks import build_network, network_weights
from petid.models.runtime import CompiledRunner, make_runner
from petid.models.torch_runtime import TorchRunner

TINY = NetworkSpec("tiny-cnn", 16, trained=True)


@pytest.fixture
def broken_gpu(monkeypatch):
    def fail(device):
        raise RuntimeError("CUDA error: no kernel image is available\nand much advice")

    monkeypatch.setattr(devices, "_present", lambda: {"cuda": 1, "mps": 0})
    monkeypatch.setattr(devices, "_try_out", fail)
    devices._usable.cache_clear()
    yield
    devices._usable.cache_clear()


def test_an_unusable_gpu_gives_way_to_the_cpu_with_one_line(broken_gpu, caplog):
    assert devices.choose_device("auto") == torch.device("cpu")
    assert isinstance(make_runner(TINY, {}, "cuda"), CompiledRunner)
    assert caplog.messages == [
        "Using the CPU: cuda:0 cannot be used (CUDA error: no kernel image is available)."
    ]


def test_the_trial_passes_on_a_sound_device():
    assert devices._usable(torch.device("cpu"))


@pytest.mark.parametrize("name", ["cuda:1", "mps", "gpu", ""])
def test_a_device_that_is_not_there_is_an_error(broken_gpu, name):
    with pytest.raises(InputError, match="has no device"):
        devices.choose_device(name)


def test_batches_keep_one_shape_and_are_halved_to_fit():
    runner = TorchRunner(TINY, network_weights(build_network(TINY)), torch.device("cpu"))
    photos = np.random.default_rng(0).integers(256, size=(7, 16, 16, 3), dtype=np.uint8)
    singly, fitted, most = runner(photos), [], 4

    def refuse(_, inputs):
        if len(inputs[0]) > most:
            raise RuntimeError("MPS backend out of memory")
        fitted.append(len(inputs[0]))

    runner._network.register_forward_pre_hook(refuse)
    runner.batch_size = 16
    assert np.allclose(runner(photos), singly, atol=1e-5) and fitted == [4, 4]
    most = 0
    with pytest.raises(ModelError, match="out of memory"):
        runner(photos)
