"""`train looks`: split by pet, learn, then set thresholds and measure on the held-out pets."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from petid.datasets.layouts import read_noses
from petid.datasets.splits import split_by_dog
from petid.datasets.splits import survey as take_survey
from petid.errors import InputError
from petid.evaluation.looks import search_by_looks, summarise
from petid.evaluation.nose import photo_keys
from petid.evaluation.tracks import originals_by_dog
from petid.matching.looks import LooksThresholds
from petid.media.find import find_photos
from petid.models.catalog import open_model
from petid.models.folder import Model, grouped
from petid.models.thresholds import stored_thresholds
from petid.training.contest import Contest, Measures
from petid.training.intake import readable
from petid.training.recipes.looks.describer import Seen, fit_projection
from petid.training.recipes.looks.parts import FINDER, fit_parts_head, read_marked
from petid.training.run import Run, TrainOptions, training_run
from petid.traits.looks.describe import LooksDescriber

_MOST_HELD_OUT = 150  # pets
_STRANGERS_ALIKE, _STRANGERS_POSSIBLE = 0.01, 0.1  # shares of the pairs of two pets
_ENOUGH_PAIRS = 1000  # to see those; with fewer, the bundled model's thresholds stay


def _with_new_finder(data: Path, bundled: Model, run: Run) -> Model:
    if run.options.backbone:
        raise InputError("the recipe parts keeps its backbone")
    marked = read_marked(data, run)
    head, history = fit_parts_head(marked, run)
    card = replace(
        bundled.card,
        recipe="parts",
        networks=bundled.card.networks | {"parts": FINDER},
        data=f"{len(marked)} photos with marked parts; the describer is the bundled one",
        terms=run.options.terms,
        figures={},
        history=history,
    )
    arrays = grouped("parts", head) | grouped("projection", bundled.weights("projection"))
    examples = [(path, "") for each in marked for path in (each.photo, each.parts)]
    return run.finish(Model(card, arrays, device=run.options.device), examples=examples)


def _with_new_describer(data: Path, unlabelled: Sequence[Path], bundled: Model, run: Run) -> Model:
    options, progress = run.options, run.options.progress
    survey = take_survey(read_noses(data), progress)
    share = min(0.2, _MOST_HELD_OUT / max(1, len({photo.dog for photo in survey.photos})))
    kept, held_out = split_by_dog(survey, share, options.seed)
    named = [
        [survey.photos[i].path for i in own] for own in originals_by_dog(survey, kept).values()
    ]
    labelled = {photo.path.resolve() for photo in survey.photos}
    given = find_photos(unlabelled) if unlabelled else []
    more = [path for path in given if path.resolve() not in labelled]
    singles = readable(more, Path, run)

    spec, start = bundled.card.networks["looks"], LooksDescriber(bundled).projection
    if options.from_scratch or options.backbone not in (None, spec.backbone):
        spec, start = replace(spec, backbone=options.backbone or spec.backbone), None
    networks = bundled.card.networks | {"looks": spec}
    card = replace(bundled.card, recipe="best", networks=networks, terms=options.terms)
    arrays = grouped("parts", bundled.weights("parts"))
    pets = named + [[path] for path in singles]
    seen = Seen.of(pets, Model(card, arrays, device=options.device), run)
    projection, history = fit_projection(seen, start, run)
    card = replace(card, history=history)
    arrays |= grouped("projection", {k: v.astype(np.float16) for k, v in vars(projection).items()})
    arrays |= grouped("seen", {"photos": np.unique(photo_keys(survey, kept))})
    model = Model(card, arrays, device=options.device)
    if not run.leads:
        return model

    others = list(originals_by_dog(survey, held_out).values())
    found = search_by_looks(survey, others, model, progress)
    if len(found.strangers) >= _ENOUGH_PAIRS:
        limits = np.quantile(found.strangers, [1 - _STRANGERS_ALIKE, 1 - _STRANGERS_POSSIBLE])
        thresholds = LooksThresholds(*(round(float(limit), 3) for limit in limits))
        model = model.with_card(replace(card, thresholds=stored_thresholds(thresholds)))
    ours = summarise(survey, found, model)
    summary = (
        f"{sum(map(len, named))} photos of {len(named)} pets, and {len(singles)} unlabelled, "
        f"to train; figures from {len(others)} other pets"
    )
    model = model.with_card(replace(model.card, data=summary, figures=ours.figures))

    def rival(other: Model) -> Measures:
        return summarise(survey, search_by_looks(survey, others, other, progress), other).measures

    examples = [(photo.path, photo.dog) for photo in survey.photos] + [(p, "") for p in singles]
    return run.finish(model, Contest(ours.measures, rival, ("rank1", "rank5")), examples)


def train_looks(
    data: Path, options: TrainOptions | None = None, *, unlabelled: Sequence[Path] = ()
) -> Model:
    """`data` holds a folder of photos for each pet, and each `unlabelled` photo counts as a pet of
    its own. For the recipe `parts`, `data` holds photos with maps of their parts.
    """
    options = options or TrainOptions()
    with training_run("looks", options, ("best", "parts")) as run:
        bundled = open_model("looks", "bundled", options.device)
        if options.recipe == "parts":
            return _with_new_finder(Path(data), bundled, run)
        return _with_new_describer(Path(data), unlabelled, bundled, run)
