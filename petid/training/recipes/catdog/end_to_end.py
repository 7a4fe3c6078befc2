"""The recipes that train a whole network."""

from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from petid.models.card import NetworkSpec
from petid.models.folder import grouped
from petid.models.head import head_logits
from petid.models.networks import build_network, network_weights
from petid.models.runtime import make_runner
from petid.parallel import map_each
from petid.species.cascade import stage_input
from petid.species.thresholds import StageThresholds
from petid.training import augment
from petid.training.loop import Stage, fit
from petid.training.photo_batches import Classify
from petid.training.recipes.catdog.heads import one_logit, validate
from petid.training.recipes.catdog.photos import Photos
from petid.training.recipes.catdog.stages import Stages, calibration
from petid.training.run import Run

_TINY = NetworkSpec("tiny-cnn", 208, trained=True)


def _objective(spec: NetworkSpec, run: Run) -> Classify:
    """The network, less its last column, under a head of two classes."""
    network = build_network(spec, pretrained=not run.options.from_scratch).eval()
    with torch.no_grad():
        width = network(torch.zeros(1, spec.size, spec.size, 3)).shape[1] - 1
    return Classify(network, nn.ConstantPad1d((0, -1), 0), nn.Linear(width, 2))


def _fit(
    stage: Stage, spec: NetworkSpec, validation: Photos, run: Run
) -> tuple[Stages, dict[str, NDArray], float]:
    """Gives the weights and history as a model with no stage yet, the head and its calibration."""
    objective = cast(Classify, stage.objective)
    held_out = np.stack(list(map_each(partial(stage_input, size=spec.size), validation.paths)))
    check = partial(validate, objective, held_out, validation.labels, run)
    history = fit(replace(stage, validate=check), run)
    network, _, layer = objective.layers
    weights = network_weights(network)
    head = dict(zip(("weight", "bias"), one_logit(cast(nn.Linear, layer)), strict=True))
    runner = make_runner(spec, weights, run.options.device)
    logits = head_logits(validation.outputs(runner, spec.size, "Calibrating", run), head)
    stages = Stages(arrays=grouped(stage.name, weights), history=history)
    return stages, head, calibration(logits, validation.labels)


def tiny_cnn(train: Photos, validation: Photos, run: Run) -> Stages:
    stage = Stage(
        "tiny-cnn",
        _objective(_TINY, run),
        train.batches(_TINY.size, 8, augment.unchanged(_TINY.size), run),
        data=f"{len(train.paths)} photos",
        epochs=run.options.epochs or 10,
        batches_per_epoch=min(1000, len(train.paths)),
        learning_rate=1e-4,
        anneal=False,
    )
    stages, head, factor = _fit(stage, _TINY, validation, run)
    stages.add(stage.name, _TINY, head, StageThresholds(factor))
    return stages
