"""The recipe `best`: linear heads on a cascade of frozen backbones."""

import numpy as np
from numpy.typing import NDArray

from petid.models.card import NetworkSpec
from petid.models.catalog import open_model
from petid.models.head import head_logits
from petid.models.runtime import make_runner
from petid.models.thresholds import stored_thresholds
from petid.species.cascade import blend
from petid.species.thresholds import ScreenThresholds, StageThresholds
from petid.training import augment
from petid.training.recipes.catdog.heads import fit_head
from petid.training.recipes.catdog.neither import fit_neither
from petid.training.recipes.catdog.photos import Photos
from petid.training.recipes.catdog.stages import Stages, calibration
from petid.training.run import Run

SCREENS = {
    "glance": NetworkSpec("pooled", 128, "mobilenetv3_large_100.ra_in1k"),
    "look": NetworkSpec("pooled", 224, "mobilenetv3_large_100.ra_in1k"),
    "study": NetworkSpec("pooled", 224, "efficientnet_b0.ra_in1k"),
}
JUDGE = NetworkSpec("pooled", 224, "vit_small_patch14_dinov2.lvd142m")
LEAST_PET = 0.15  # a screen that recognises nothing gives 0.123: so many classes are pets
NEVER = 2.0  # as a least share of belief: the stage passes every photo on
_SURE = {"glance": 5.5, "look": 5.5, "study": 4.5}
# Photos; slow stages, which need few examples.
_MOST_READ_ON_CPU = {"study": 3000, "chosen": 1600, "judge": 1600}
_AUGMENTED_COPIES_BELOW = 1000  # photos


def frozen_cascade(train: Photos, validation: Photos, run: Run) -> Stages:
    """A chosen backbone takes over the judge's say on cat or dog, but not on neither."""
    options, stages = run.options, Stages()
    networks = dict(SCREENS)
    if options.backbone not in (None, JUDGE.backbone):
        networks["chosen"] = NetworkSpec("pooled", 224, options.backbone)
    running = doubt = None
    for name, spec in (networks | {"judge": JUDGE}).items():
        photos = train
        if name in _MOST_READ_ON_CPU and run.device.type == "cpu" and doubt is not None:
            # Half are the kind that will reach it, half show what pets in general look like.
            half, order = _MOST_READ_ON_CPU[name] // 2, np.argsort(-doubt)
            rest = np.random.default_rng(options.seed).permutation(order[half:])
            photos = train.take(np.concatenate([order[:half], rest[:half]]))
        runner = make_runner(spec, {}, options.device)
        seen = photos.outputs(runner, spec.size, f"Reading photos with {name}", run)
        held_out = validation.outputs(runner, spec.size, f"Validating {name}", run)
        examples = (seen, photos.labels)
        if name in SCREENS and len(seen) < _AUGMENTED_COPIES_BELOW:
            draw = photos.batches(spec.size, len(seen), augment.pet_views(spec.size), run)
            views, labels = draw(0, np.random.default_rng(options.seed))
            copies = [runner(views[start : start + 32]) for start in range(0, len(views), 32)]
            examples = (np.vstack([seen, *copies]), np.concatenate([photos.labels, labels]))
        head: dict[str, NDArray] = {}
        if name != "judge" or "chosen" not in networks:
            head, rows = fit_head(name, examples, (held_out, validation.labels), run)
            stages.history += rows
            running = blend(running, head_logits(held_out, head))
            factor = calibration(running, validation.labels)
        if name == "judge":
            bundled = open_model("catdog", "bundled")
            head["prototypes"], limit = fit_neither(seen, held_out, bundled, options.seed)
            stages.thresholds |= stored_thresholds(limit)
            stages.add(name, spec, head, StageThresholds(factor))
        else:
            limits = (_SURE[name], LEAST_PET) if name in SCREENS else (0, NEVER)
            stages.add(name, spec, head, ScreenThresholds(factor, *limits))
            if photos is train:
                doubt = -np.abs(head_logits(seen, head)) * seen[:, -1]
    return stages
