"""The recipe `best`: the bundled cascade, its networks frozen and its heads fitted further."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from petid.models.card import NetworkSpec
from petid.models.catalog import open_model
from petid.models.head import head_logits
from petid.models.runtime import make_runner
from petid.models.thresholds import stored_thresholds
from petid.species.cascade import JUDGE_SIZE, blend
from petid.species.thresholds import ScreenThresholds, StageThresholds
from petid.training.recipes.catdog.heads import fit_head
from petid.training.recipes.catdog.neither import fit_neither
from petid.training.recipes.catdog.photos import Photos
from petid.training.recipes.catdog.stages import Stages, calibration
from petid.training.run import Run

_LAST_QUICK = "look"  # of the stages, in their order
NEVER = 2.0  # as a least belief in a pet: the stage passes every photo on
_MOST_READ_ON_CPU = 1600  # photos, by the slow stages, which need few examples


def _hard_and_typical(train: Photos, doubt: NDArray, seed: int) -> Photos:
    """Half are the kind that will reach a slow stage, half show what pets in general look like."""
    half, order = _MOST_READ_ON_CPU // 2, np.argsort(-doubt)
    rest = np.random.default_rng(seed).permutation(order[half:])
    return train.take(np.concatenate([order[:half], rest[:half]]))


def frozen_cascade(train: Photos, validation: Photos, run: Run) -> Stages:
    """A chosen backbone takes over the judge's say on cat or dog, but not on neither."""
    options, stages = run.options, Stages()
    bundled = open_model("catdog", "bundled", options.device)
    networks = dict(bundled.card.networks)
    judge = networks.pop("judge")
    if options.backbone not in (None, judge.backbone):
        networks["chosen"] = NetworkSpec("pooled", JUDGE_SIZE, options.backbone)
    running = None
    for name, spec in (networks | {"judge": judge}).items():
        weights = bundled.weights(name)
        runner = make_runner(spec, weights, options.device)
        seen = train.outputs(runner, spec.size, f"Reading photos with {name}", run)
        held_out = validation.outputs(runner, spec.size, f"Validating {name}", run)
        head: dict[str, NDArray] = {}
        if name != "judge" or "chosen" not in networks:
            start = bundled.weights(f"{name}.head")
            head, rows = fit_head(
                name, (seen, train.labels), (held_out, validation.labels), run, start
            )
            stages.history += rows
            running = blend(running, head_logits(held_out, head))
            expected = bundled.card.thresholds.get(f"{name}.calibration")
            factor = calibration(running, validation.labels, expected)
        if name == "judge":
            head["prototypes"], limit = fit_neither(seen, held_out, bundled, options.seed)
            stages.thresholds |= stored_thresholds(limit)
            stages.add(name, spec, head, StageThresholds(factor))
        elif name == "chosen":
            stages.add(name, spec, head, ScreenThresholds(factor, sure=0, pet=NEVER))
        else:
            limits = replace(bundled.thresholds(ScreenThresholds, name), calibration=factor)
            stages.add(name, spec, head, limits, weights)
        if name == _LAST_QUICK and run.device.type == "cpu":
            doubt = -np.abs(head_logits(seen, head)) * seen[:, -1]
            train = _hard_and_typical(train, doubt, options.seed)
    return stages
