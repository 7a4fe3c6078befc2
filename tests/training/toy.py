"""A real stage, small enough to train in a blink. As a script, it saves each process's weights."""

import sys
from pathlib import Path

import numpy as np
import torch
from torch import nn

from petid.models.networks.base import Scale
from petid.training import augment
from petid.training.batches import Shuffled
from petid.training.loop import Stage, fit
from petid.training.photo_batches import Classify, PhotoBatches
from petid.training.run import TrainOptions, training_run

LABELS = np.arange(32) % 2


def photo(index):
    noise = np.random.default_rng(index).integers(0, 60, (16, 16, 3), np.uint8)
    return noise + np.uint8([150 * LABELS[index], 0, 0])


def batches():
    return PhotoBatches(LABELS, Shuffled(32, 8, 0), photo, augment.pet_views(16))


def train(out, learning_rate=0.02, **options):
    with training_run("toy", TrainOptions(out=Path(out), device="cpu", **options)) as run:
        torch.manual_seed(run.rank)  # processes must agree even if they start apart
        layers = nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.Dropout(0.2), nn.Flatten()
        objective = Classify(Scale(), *layers, nn.Linear(4 * 14 * 14, 2))
        history = fit(Stage("toy", objective, batches(), "toy", 4, 4, learning_rate), run)
        return torch.cat([part.flatten() for part in objective.parameters()]), history, run


if __name__ == "__main__":
    weights, history, run = train(sys.argv[1])
    torch.save((weights, history[-1]["accuracy"], run.world), f"rank{run.rank}.pt")
