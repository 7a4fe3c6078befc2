from pathlib import Path

import numpy as np
import pytest
import torch

from petid.models.head import head_logits
from petid.training.recipes.catdog.heads import fit_head
from petid.training.recipes.catdog.stages import calibration
from petid.training.run import Run, TrainOptions

LABELS = np.arange(80) % 2
SIGNS = 2.0 * LABELS - 1
OUTPUTS = np.random.default_rng(0).normal(0, 0.1, (80, 9)) + np.outer(SIGNS, np.eye(9)[0])


def fitted(start_weight):
    start = {"weight": start_weight * np.eye(8)[0], "bias": np.zeros(1)}
    run = Run(TrainOptions(), Path("model"), torch.device("cpu"))
    return fit_head("stage", (OUTPUTS, LABELS), (OUTPUTS, LABELS), run, start)[0]


def test_a_head_stays_where_the_photos_agree_and_moves_where_they_do_not():
    assert fitted(8)["weight"] == pytest.approx(8 * np.eye(8)[0], abs=0.2)
    assert np.array_equal(head_logits(OUTPUTS, fitted(-8)) > 0, LABELS)


def test_few_photos_lower_a_known_calibration_only_by_their_mistakes():
    logits, labels = 7 * SIGNS[:20], LABELS[:20]
    assert calibration(logits, labels, expected=1) == pytest.approx(1, abs=0.05)
    assert calibration(logits, np.r_[1 - labels[:4], labels[4:]], expected=1) < 0.7
