"""The recipes that train a whole network."""

from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from petid.models.card import NetworkSpec
from petid.models.catalog import open_model
from petid.models.folder import grouped
from petid.models.head import head_logits
from petid.models.networks import build_network, is_transformer, network_weights
from petid.models.networks.base import Network
from petid.models.runtime import make_runner
from petid.models.thresholds import stored_thresholds
from petid.parallel import map_each
from petid.species.cascade import stage_input
from petid.species.thresholds import ScreenThresholds, StageThresholds
from petid.training import augment
from petid.training.loop import Stage, fit
from petid.training.photo_batches import Classify
from petid.training.provenance import data_digest
from petid.training.recipes.catdog.frozen import NEVER
from petid.training.recipes.catdog.heads import validate
from petid.training.recipes.catdog.neither import widened_neither
from petid.training.recipes.catdog.photos import Photos
from petid.training.recipes.catdog.stages import Stages, calibration
from petid.training.run import Run

_TINY = NetworkSpec("tiny-cnn", 208, trained=True)
_TUNED = NetworkSpec(
    "pooled", 224, "mobilenetv3_large_100.ra_in1k", True, {"timm": {"num_classes": 0}}
)
_LEAST_STEPS = 60  # a small set gets more epochs
_HEAD_RATE = 10  # times the backbone's: the head starts from nothing
_MOST_JUDGED = 200  # photos, to find the kinds that the bundled prototypes miss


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
    weight, bias = (part.detach().cpu().numpy() for part in layer.parameters())
    head = {"weight": weight[1] - weight[0], "bias": bias[1:] - bias[:1]}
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


def _add_sense_of_neither(stages: Stages, factor: float, train: Photos, run: Run) -> None:
    """A network tuned on pets forgets all else. Frozen stages follow it, only to look for a pet."""
    bundled = open_model("catdog", "bundled", run.options.device)
    screens = dict(bundled.card.networks)
    judge = screens.pop("judge")
    for name, spec in screens.items():
        limits = ScreenThresholds(
            factor, sure=0, pet=bundled.thresholds(ScreenThresholds, name).pet
        )
        stages.add(name, spec, {}, limits, bundled.weights(name))
    order = np.random.default_rng(run.options.seed).permutation(len(train.paths))
    judged = train.take(order[:_MOST_JUDGED])
    seen = judged.outputs(bundled.runner("judge"), judge.size, "Reading pets", run)
    prototypes, limit = widened_neither(seen, bundled, run.options.seed)
    stages.add("judge", judge, {"prototypes": prototypes}, StageThresholds(factor))
    stages.thresholds |= stored_thresholds(limit)


def finetune(train: Photos, validation: Photos, run: Run) -> Stages:
    options = run.options
    spec = replace(
        _TUNED, backbone=options.backbone or _TUNED.backbone, size=options.size or _TUNED.size
    )
    objective = _objective(spec, run)
    nn.init.zeros_(objective.get_parameter("layers.2.weight"))  # or it shakes the backbone at first
    delicate = is_transformer(cast(Network, objective.layers[0])) and not options.from_scratch
    rate = options.learning_rate or (2e-5 if delicate else 3e-4)
    batch_size = min(options.batch_size or 32, len(train.paths))
    batches = -(-len(train.paths) // batch_size)
    stage = Stage(
        "tuned",
        objective,
        train.batches(spec.size, batch_size, augment.pet_views(spec.size), run),
        data=f"{data_digest(train.examples)} for {spec} in batches of {batch_size} at {rate}",
        epochs=options.epochs or max(3, -(-_LEAST_STEPS // batches)),
        batches_per_epoch=batches,
        learning_rate=rate,
        weight_decay=0.05,
        rate_factor=lambda name: _HEAD_RATE if name.startswith("layers.2.") else 1,
    )
    stages, head, factor = _fit(stage, spec, validation, run)
    stages.add(stage.name, spec, head, ScreenThresholds(factor, sure=0, pet=NEVER))
    _add_sense_of_neither(stages, factor, train, run)
    return stages
