import math
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from petid.errors import TrainingError
from petid.models.networks.base import Scale
from petid.training import loop
from petid.training.metric import contrastive_loss, cosface_loss
from petid.training.photo_batches import Classify
from petid.training.run import TrainOptions, training_run
from tests.training import toy


def stop_at(step, error=KeyboardInterrupt):
    def progress(task, done, total):
        if done == step:
            raise error

    return progress


@pytest.mark.parametrize("checkpoint_seconds", [0, 60])
def test_a_resumed_run_ends_where_an_unbroken_one_does(monkeypatch, checkpoint_seconds):
    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", checkpoint_seconds)
    unbroken, history, _ = toy.train("unbroken")
    with pytest.raises(KeyboardInterrupt):
        toy.train("broken", progress=stop_at(6))
    said = []
    resumed, resumed_history, _ = toy.train("broken", resume=True, notify=said.append)
    assert said == [f"Resuming toy at step {4 if checkpoint_seconds else 6} of 16."]
    assert torch.equal(resumed, unbroken)
    assert [row["loss"] for row in resumed_history] == [row["loss"] for row in history]


def test_a_checkpoint_of_other_options_is_refused():
    with pytest.raises(KeyboardInterrupt):
        toy.train("run", progress=stop_at(6))
    with pytest.raises(TrainingError, match="other data or options"):
        toy.train("run", resume=True, seed=1)


def test_nan_and_lack_of_memory_stop_the_run():
    with pytest.raises(TrainingError, match="NaN"):
        toy.train("run", learning_rate=1e30)
    with pytest.raises(TrainingError, match="out of memory"):
        toy.train("run", progress=stop_at(1, torch.OutOfMemoryError))


def test_augmentations_follow_the_seed_and_nothing_else():
    def views(seed):
        return toy.batches()(0, np.random.default_rng(seed))[0]

    assert np.array_equal(views(1), views(1))
    assert not np.array_equal(views(1), views(2))


def test_two_processes_train_and_agree(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(toy.__file__).parents[2]))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    command = [sys.executable, *launcher, f"--master-port={port}", toy.__file__, "run"]
    subprocess.run(command, check=True, timeout=240)
    (first, accuracy, world), (second, _, _) = (torch.load(f"rank{rank}.pt") for rank in (0, 1))
    assert (world, accuracy > 0.9) == (2, True)
    assert torch.equal(first, second)


def test_losses_match_arithmetic_by_hand():
    vectors = torch.tensor([[1.0, 0], [1, 0], [0, 1], [0, 1]])
    dogs = torch.tensor([0, 0, 1, 1])
    loss, right = contrastive_loss(vectors, dogs, scale=2)
    assert (loss.item(), right.item()) == (pytest.approx(math.log(1 + 2 / math.e**2)), 1)
    loss = cosface_loss(vectors, 3 * torch.eye(2), dogs, margin=0.25, scale=4)
    assert loss.item() == pytest.approx(math.log(1 + math.exp(-3)))


def test_a_batch_that_does_not_fit_is_halved_and_learns_the_same():
    def train(most):
        def refuse(_, inputs):
            if len(inputs[0]) > most:
                raise torch.OutOfMemoryError

        said = []
        with training_run("toy", TrainOptions(device="cpu", notify=said.append)) as run:
            objective = Classify(Scale(), torch.nn.Flatten(), torch.nn.Linear(768, 2))
            objective.register_forward_pre_hook(refuse)
            history = loop.fit(loop.Stage("toy", objective, toy.batches(), "toy", 1, 4, 1e-3), run)
        return objective.layers[2].weight, history[0]["loss"], len(said)

    whole, halved = train(8), train(4)
    assert torch.allclose(whole[0], halved[0], atol=1e-5)
    assert (halved[1], whole[2], halved[2]) == (pytest.approx(whole[1], abs=1e-3), 0, 1)
    with pytest.raises(TrainingError, match="out of memory"):
        train(3)
