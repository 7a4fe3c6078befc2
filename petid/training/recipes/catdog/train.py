"""`train catdog`: split, learn by one of the recipes, and measure on the held-out photos."""

from dataclasses import replace
from pathlib import Path

from petid.errors import InputError
from petid.evaluation.catdog import evaluate_labelled
from petid.evaluation.result import rounded, shares
from petid.models.folder import Model
from petid.species.cascade import score
from petid.training.contest import Contest, Measures
from petid.training.recipes.catdog.distil import distil
from petid.training.recipes.catdog.end_to_end import finetune, tiny_cnn
from petid.training.recipes.catdog.frozen import frozen_cascade
from petid.training.recipes.catdog.neither import pet_free_pictures
from petid.training.recipes.catdog.photos import split
from petid.training.run import TrainOptions, training_run

_RECIPES = {"best": frozen_cascade, "finetune": finetune, "tiny-cnn": tiny_cnn, "distil": distil}


def train_catdog(data: Path, options: TrainOptions | None = None) -> Model:
    options = options or TrainOptions()
    if options.from_scratch and options.recipe == "best":
        raise InputError("`best` keeps its backbones frozen; to start from nothing, use finetune")
    if options.recipe == "distil" and (options.from_scratch or options.backbone):
        raise InputError("`distil` starts from a backbone of its own; for any other, use finetune")
    with training_run("catdog", options, list(_RECIPES)) as run:
        train, validation = split(Path(data), run)
        stages = _RECIPES[options.recipe](train, validation, run)
        model = stages.model(options.recipe, options.device)
        if not run.leads:
            return model

        def measure(candidate: Model) -> Measures:
            labels = validation.labels.tolist()
            pets = evaluate_labelled(validation.paths, labels, candidate, options.progress)
            others = score(pet_free_pictures(), candidate)
            return pets.measures | shares(
                others_called_neither=[each.verdict == "neither" for each in others]
            )

        measures = measure(model)
        card = replace(
            model.card,
            data=f"{len(train.paths)} photos to train, {len(validation.paths)} to validate",
            terms=options.terms,
            figures=rounded(measures),
        )
        contest = Contest(measures, measure, ("verdict_right", "others_called_neither"))
        return run.finish(model.with_card(card), contest, train.examples + validation.examples)
