"""`train catdog`: linear heads on a cascade of frozen backbones, or the classic tiny CNN."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import albumentations as A
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize
from torch import nn

from petid.datasets.layouts import read_catdog
from petid.datasets.splits import split_by_group
from petid.errors import InputError
from petid.evaluation.catdog import evaluate_labelled
from petid.media.decode import Pixels, photo_digest
from petid.models.card import Card, NetworkSpec
from petid.models.folder import Model, grouped
from petid.models.head import head_logits
from petid.models.networks import build_network, network_weights
from petid.models.runtime import Runner, make_runner
from petid.parallel import map_chunks, map_each
from petid.species.cascade import SUREST, blend, likeness, stage_input
from petid.training import augment
from petid.training.batches import MakeBatch, Shuffled
from petid.training.intake import listed, readable
from petid.training.loop import History, Stage, fit
from petid.training.photo_batches import Classify, PhotoBatches
from petid.training.recipes.catdog.heads import fit_head, one_logit, validate
from petid.training.run import Run, TrainOptions, training_run

RECIPES = ("best", "tiny-cnn")
_SCREENS = {
    "glance": NetworkSpec("pooled", 128, "mobilenetv3_large_100.ra_in1k"),
    "look": NetworkSpec("pooled", 224, "mobilenetv3_large_100.ra_in1k"),
    "study": NetworkSpec("pooled", 224, "efficientnet_b0.ra_in1k"),
}
_JUDGE = "vit_small_patch14_dinov2.lvd142m"
_TINY = NetworkSpec("tiny-cnn", 208, trained=True)
_SURE = {"glance": 5.5, "look": 5.5, "study": 4.5}  # calibrated logits that settle a photo
# Share of a screen's ImageNet belief; below it, only the judge can tell what it sees.
_LEAST_PET = {"glance": 0.1, "look": 0.1, "study": 0.15}
_NEITHER_QUANTILE = 0.004  # of real pets, which may be called neither
_MOST_HELD_OUT = 1000
_MOST_READ_ON_CPU = {"study": 3000, "judge": 1600}  # photos; slow stages, which need few examples
_AUGMENTED_COPIES_BELOW = 1000  # photos


@dataclass(frozen=True)
class _Photos:
    paths: list[Path]
    labels: NDArray[np.int64]

    def load(self, index: int, size: int) -> Pixels:
        return stage_input(self.paths[index], size)

    def take(self, chosen: Sequence[int] | NDArray) -> _Photos:
        return _Photos([self.paths[index] for index in chosen], self.labels[np.array(chosen)])


def _split(data: Path, run: Run) -> tuple[_Photos, _Photos]:
    found = read_catdog(data)
    if found.unlabelled:
        run.options.notify(
            f"Left out {len(found.unlabelled)} files that are neither cat nor dog by name: "
            + listed(found.unlabelled)
        )
    pairs = readable(list(zip(found.photos, found.labels, strict=True)), lambda pair: pair[0], run)
    photos = _Photos([path for path, _ in pairs], np.array([label for _, label in pairs], np.int64))
    digests = np.array(list(map_each(photo_digest, photos.paths)))  # copies stay on one side
    kept: list[int] = []
    held_out: list[int] = []
    for label, name in enumerate(("cats", "dogs")):
        members = np.flatnonzero(photos.labels == label)
        if (count := len(set(digests[members]))) < 5:
            raise InputError(f"{data} has {count} photos of {name}; training needs 5 of each class")
        share = min(0.2, _MOST_HELD_OUT / len(pairs))
        train, validation = split_by_group(list(digests[members]), share, run.options.seed)
        kept.extend(members[train])
        held_out.extend(members[validation])
    return photos.take(kept), photos.take(held_out)


def _outputs(runner: Runner, size: int, photos: _Photos, task: str, run: Run) -> NDArray:
    def work(paths: Sequence[Path]) -> list[NDArray]:
        return list(runner(np.stack([stage_input(path, size) for path in paths])))

    return np.stack(list(map_chunks(work, photos.paths, task, run.options.progress)))


def _batches(photos: _Photos, size: int, batch_size: int, views: A.Compose, run: Run) -> MakeBatch:
    return PhotoBatches(
        photos.labels,
        Shuffled(len(photos.paths), batch_size, run.options.seed),
        partial(photos.load, size=size),
        views,
    )


def _calibration(logits: NDArray, labels: NDArray) -> float:
    """The factor with the least log loss. Targets are softened as Platt did, so it stays finite."""
    target = (len(labels) + 1) / (len(labels) + 2)
    margins = np.where(labels, logits, -logits)

    def loss(factor: float) -> float:
        served = np.clip(factor * margins, -SUREST, SUREST)
        return float(np.mean(np.logaddexp(0, -served) + (1 - target) * served))

    return round(float(minimize_scalar(loss, bounds=(0.05, 3)).x), 4)


def _prototypes(outputs: NDArray, seed: int) -> NDArray[np.float32]:
    clusters = KMeans(max(2, min(200, len(outputs) // 4)), n_init=1, random_state=seed)
    return normalize(clusters.fit(normalize(outputs[:, :-1])).cluster_centers_).astype(np.float32)


def _cascade(train: _Photos, validation: _Photos, run: Run) -> Model:
    networks = {**_SCREENS, "judge": NetworkSpec("pooled", 224, run.options.backbone or _JUDGE)}
    arrays: dict[str, NDArray] = {}
    thresholds: dict[str, float] = {}
    history: History = []
    running = doubt = None
    for name, spec in networks.items():
        photos = train
        if name in _MOST_READ_ON_CPU and run.device.type == "cpu" and doubt is not None:
            # Half are the kind that will reach it, half show what pets in general look like.
            half, order = _MOST_READ_ON_CPU[name] // 2, np.argsort(-doubt)
            rest = np.random.default_rng(run.options.seed).permutation(order[half:])
            photos = train.take(np.concatenate([order[:half], rest[:half]]))
        runner = make_runner(spec, {}, run.options.device)
        seen = _outputs(runner, spec.size, photos, f"Reading photos with {name}", run)
        held_out = _outputs(runner, spec.size, validation, f"Validating {name}", run)
        examples = (seen, photos.labels)
        if name != "judge" and len(seen) < _AUGMENTED_COPIES_BELOW:
            draw = _batches(photos, spec.size, len(seen), augment.pet_views(spec.size), run)
            views, labels = draw(0, np.random.default_rng(run.options.seed))
            copies = [runner(views[start : start + 32]) for start in range(0, len(views), 32)]
            examples = (np.vstack([seen, *copies]), np.concatenate([photos.labels, labels]))
        head, rows = fit_head(name, examples, (held_out, validation.labels), run)
        running = blend(running, head_logits(held_out, head))
        thresholds[f"{name}.calibration"] = _calibration(running, validation.labels)
        if name == "judge":
            head["prototypes"] = _prototypes(seen, run.options.seed)
            alike = likeness(held_out, head["prototypes"])
            # A few photos understate how unusual a pet can look; the margin shrinks with more.
            limit = np.quantile(alike, _NEITHER_QUANTILE) - alike.std() * min(1, 30 / len(alike))
            thresholds["neither"] = round(float(limit), 4)
        else:
            thresholds[f"{name}.sure"] = _SURE[name]
            thresholds[f"{name}.pet"] = _LEAST_PET[name]
            if photos is train:
                doubt = -np.abs(head_logits(seen, head)) * seen[:, -1]
        arrays |= grouped(f"{name}.head", head)
        history += rows
    return Model(Card("catdog", "best", networks, thresholds=thresholds, history=history), arrays)


def _tiny_cnn(train: _Photos, validation: _Photos, run: Run) -> Model:
    network, layer = build_network(_TINY), nn.Linear(128, 2)
    objective = Classify(network, nn.ConstantPad1d((0, -1), 0), layer)
    held_out = np.stack([stage_input(path, _TINY.size) for path in validation.paths])
    stage = Stage(
        "tiny-cnn",
        objective,
        _batches(train, _TINY.size, 8, augment.unchanged(_TINY.size), run),
        data=f"{len(train.paths)} photos",
        epochs=run.options.epochs or 10,
        batches_per_epoch=min(1000, len(train.paths)),
        learning_rate=1e-4,
        anneal=False,
        validate=partial(validate, objective, held_out, validation.labels, run),
    )
    history = fit(stage, run)
    weights, head = (
        network_weights(network),
        dict(zip(("weight", "bias"), one_logit(layer), strict=True)),
    )
    runner = make_runner(_TINY, weights, run.options.device)
    logits = head_logits(_outputs(runner, _TINY.size, validation, "Calibrating", run), head)
    thresholds = {"tiny.calibration": _calibration(logits, validation.labels)}
    card = Card("catdog", "tiny-cnn", {"tiny": _TINY}, thresholds=thresholds, history=history)
    return Model(card, grouped("tiny", weights) | grouped("tiny.head", head))


def train_catdog(data: Path, options: TrainOptions | None = None) -> Model:
    options = options or TrainOptions()
    if options.from_scratch and options.recipe == "best":
        raise InputError("`best` keeps its backbones frozen; to start from nothing, use tiny-cnn")
    with training_run("catdog", options, RECIPES) as run:
        train, validation = _split(Path(data), run)
        model = (_cascade if options.recipe == "best" else _tiny_cnn)(train, validation, run)
        model.device = options.device

        def figures(candidate: Model) -> dict[str, float]:
            labels = validation.labels.tolist()
            return evaluate_labelled(validation.paths, labels, candidate, options.progress).figures

        card = replace(
            model.card,
            labels=["cat", "dog"],
            data=f"{len(train.paths)} photos to train, {len(validation.paths)} to validate",
            terms=options.terms,
            figures=figures(model),
        )
        return run.finish(
            model.with_card(card), "accuracy", lambda other: figures(other)["accuracy"]
        )
