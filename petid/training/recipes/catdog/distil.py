"""The recipe `distil`, which made the bundled model: a new first stage before the bundled ones."""

from petid.models.catalog import open_model
from petid.models.head import head_logits
from petid.models.runtime import make_runner
from petid.models.thresholds import stored_thresholds
from petid.species.cascade import blend
from petid.species.thresholds import NeitherThresholds, ScreenThresholds, StageThresholds
from petid.training.recipes.catdog.photos import Photos
from petid.training.recipes.catdog.stages import Stages, calibration
from petid.training.recipes.catdog.student import STUDENT, teach_student
from petid.training.recipes.catdog.turns import fit_turns
from petid.training.run import Run

# A screen that recognises nothing believes 0.123 in a pet, so many classes are pets.
_LIMITS = {
    "glance": {"sure": 5.5, "pet": 0.3},
    "look": {"sure": 4.5, "pet": 0.15},
    "study": {"sure": 3.5, "pet": 0.15},
}


def distil(train: Photos, validation: Photos, run: Run) -> Stages:
    bundled = open_model("catdog", "bundled", run.options.device)
    stages, running = Stages(), None
    for name, spec in (bundled.card.networks | {"glance": STUDENT}).items():
        if name == "glance":
            weights, head, stages.history = teach_student(train, run)
        else:
            weights, head = bundled.weights(name), bundled.weights(f"{name}.head")
        runner = make_runner(spec, weights, run.options.device)
        if name == "glance":
            head["turns"] = fit_turns(train, runner, spec.size, run)
        held_out = validation.outputs(runner, spec.size, f"Validating {name}", run)
        running = blend(running, head_logits(held_out, head))
        factor = calibration(running, validation.labels)
        limits = ScreenThresholds(factor, **_LIMITS[name]) if name in _LIMITS else None
        stages.add(name, spec, head, limits or StageThresholds(factor), weights)
    stages.thresholds |= stored_thresholds(bundled.thresholds(NeitherThresholds))
    return stages
