"""`train nose`: split by dog, learn, then set thresholds and measure on the held-out dogs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from petid.datasets.layouts import read_noses
from petid.datasets.splits import Survey, split_by_dog
from petid.datasets.splits import survey as take_survey
from petid.evaluation.nose import check_measurable, photo_keys, search_tracks, summarise
from petid.evaluation.tracks import describe_members, originals_by_dog
from petid.models.card import Card
from petid.models.catalog import open_model
from petid.models.folder import Model, grouped
from petid.training.contest import Contest, Measures
from petid.training.recipes.nose import embedders
from petid.training.recipes.nose.default import build_default
from petid.training.recipes.nose.embedders import Learnt, Noses
from petid.training.recipes.nose.limits import calibrate
from petid.training.run import Run, TrainOptions, training_run
from petid.traits.nose.describe import HELPERS

_RECIPES = {"best": embedders.best, "softmax": embedders.softmax, "pairs": embedders.pairs}
_MOST_HELD_OUT = 400  # dogs
_DECIDING = ("rank1", "hard_rank1", "found_at_1pct", "hard_found_at_1pct")


def _training_noses(survey: Survey, members: Sequence[int]) -> Noses:
    dogs = originals_by_dog(survey, members)
    paths = [survey.photos[photo].path for photos in dogs.values() for photo in photos]
    numbers = np.repeat(np.arange(len(dogs)), [len(photos) for photos in dogs.values()])
    return Noses(paths, numbers.astype(np.int64), list(dogs))


def _assemble(learnt: Learnt, default: Model, seen: np.ndarray, run: Run) -> Model:
    """The baselines stay as published: their scores do not count the ridges."""
    ours = run.options.recipe == "best"
    arrays = learnt.arrays | grouped("seen", {"photos": np.unique(seen)})
    for name in HELPERS:
        arrays |= grouped(name, default.weights(name))
    card = Card(
        "nose",
        run.options.recipe,
        learnt.networks | {name: default.card.networks[name] for name in HELPERS},
        learnt.labels,
        default.card.thresholds | learnt.thresholds | ({} if ours else {"ridge_weight": 0}),
        terms=run.options.terms,
        history=learnt.history,
    )
    return Model(card, arrays, device=run.options.device)


def train_nose(data: Path, options: TrainOptions | None = None) -> Model:
    """`data` holds nose crops labelled by dog; for the recipe `default`, any photos of dogs."""
    options = options or TrainOptions()
    progress = options.progress
    with training_run("nose", options, (*_RECIPES, "default")) as run:
        if options.recipe == "default":
            return run.finish(build_default(Path(data), run))
        survey = take_survey(read_noses(Path(data)), progress)
        for finding in survey.findings():
            run.options.notify(finding)
        share = min(0.2, _MOST_HELD_OUT / max(1, len({photo.dog for photo in survey.photos})))
        kept, held_out = split_by_dog(survey, share, options.seed)
        dogs = list(originals_by_dog(survey, held_out).values())
        check_measurable(dogs)
        noses, default = (
            _training_noses(survey, kept),
            open_model("nose", "bundled", options.device),
        )
        learnt = _RECIPES[options.recipe](noses, default, run)
        model = _assemble(learnt, default, photo_keys(survey, kept), run)
        if not run.leads:
            return model

        members = [photo for photos in dogs for photo in photos]
        prints = describe_members(survey, members, model, progress)
        model, tracks = calibrate(model, survey, dogs, prints, progress)
        summary = (
            f"{len(noses.paths)} photos of {len(noses.names)} dogs to train; "
            f"thresholds and figures from {len(dogs)} other dogs"
        )
        ours = summarise(survey, tracks, model)
        model = model.with_card(replace(model.card, data=summary, figures=ours.figures))

        def rival(other: Model) -> Measures:
            theirs = describe_members(survey, members, other, progress)
            found = search_tracks(survey, dogs, theirs, other, progress)
            return summarise(survey, found, other).measures

        examples = [(survey.photos[i].path, survey.photos[i].dog) for i in (*kept, *held_out)]
        return run.finish(model, Contest(ours.measures, rival, _DECIDING), examples)
