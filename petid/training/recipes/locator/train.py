"""`train locator`: YOLO boxes in; a first head can label more photos for the final one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize
from torch import Tensor, nn
from torch.nn import functional

from petid.datasets.layouts import BoxedPhoto, read_boxes
from petid.datasets.splits import split_by_group
from petid.errors import InputError
from petid.evaluation.locator import evaluate_boxes
from petid.evaluation.result import rounded, shares
from petid.media.decode import read_photo, shrink
from petid.media.find import find_photos
from petid.models.card import Card, NetworkSpec
from petid.models.folder import Model, grouped
from petid.models.networks import network_weights
from petid.models.networks.locator import PROTOTYPES, NoseHead
from petid.models.runtime import Runner, make_runner
from petid.models.thresholds import stored_thresholds
from petid.parallel import map_chunks, map_each
from petid.training.contest import Contest, Measures
from petid.training.intake import readable
from petid.training.loop import History, Stage, fit
from petid.training.recipes.locator.views import KINDS, ViewKind, draw_view, targets
from petid.training.row_files import RowFile
from petid.training.run import Run, TrainOptions, training_run
from petid.traits.nose.locate import SEARCHED_SIDE, LocatorThresholds, NoseLocator

_BACKBONE = "vit_small_patch14_dinov2.lvd142m"
THRESHOLDS = LocatorThresholds(nose=0.5, fills=0.65, framing=0.89, lower=0.03)
_SURE, _NOTHING = 0.8, 0.3  # a model's labels count only outside this range
_MOST_PHOTOS = 4000  # of each kind of label; their views take 2.5 GB of disk
_UNLIKE_SHARE = 0.02  # of true noses, which are doubted for being unlike the rest
_BATCH = 32


class _NoseLoss(nn.Module):
    def __init__(self, head: NoseHead) -> None:
        super().__init__()
        self.head = head

    def forward(self, patches: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
        cells = self.head(patches.float())
        logit, heat = cells[..., 0], wanted[..., 0]
        on = heat > 0.5
        # Each nose counts alike however many cells it covers; its rim counts for little.
        share = on / on.sum((1, 2), keepdim=True).clamp(min=1) ** 0.5
        missed = -functional.logsigmoid(logit) * share
        imagined = -functional.logsigmoid(-logit) * ~on * (1 - heat) ** 8
        error = (cells[..., 1:] - wanted[..., 1:]).abs()
        error = 2 * error[..., :2].sum(3) / wanted[..., 3].exp() + 2 * error[..., 2]
        near = heat * (heat > 0.15)
        near = near / near.sum((1, 2), keepdim=True).clamp(min=1)
        loss = (missed + imagined + 4 * error * near).sum() / len(patches)
        return loss, (share * (logit > 0)).sum() / share.sum().clamp(min=1)


@dataclass(frozen=True)
class _Batches:
    """Views that the frozen backbone has read. A batch is of one set, so of one size."""

    view_sets: list[tuple[RowFile, RowFile]]  # patches and targets

    def __call__(self, number: int, rng: np.random.Generator) -> tuple[NDArray, ...]:
        counts = np.array([len(patches.rows) for patches, _ in self.view_sets])
        view_set = rng.choice(len(counts), p=counts / counts.sum())
        chosen = rng.integers(counts[view_set], size=_BATCH)
        return tuple(file.rows[chosen] for file in self.view_sets[view_set])


def _view_set(
    name: str, photos: Sequence[BoxedPhoto], kind: ViewKind, backbone: Runner, run: Run
) -> tuple[RowFile, RowFile]:
    def read(numbers: Sequence[int]) -> list[tuple[NDArray, NDArray]]:
        seeds = ([run.options.seed, kind.side, len(photos), number] for number in numbers)
        views = [draw_view(photos, kind, np.random.default_rng(seed)) for seed in seeds]
        patches = backbone(np.stack([view for view, _ in views])).astype(np.float16)
        return list(zip(patches, [targets(noses, kind.side) for _, noses in views], strict=True))

    count = max(8, round(kind.each * min(len(photos), _MOST_PHOTOS)))
    rows = map_chunks(read, range(count), f"Reading {name} views", run.options.progress)
    patches, wanted = RowFile.fill((kind, photos), count, rows, run)
    return patches, wanted


def _set_prototypes(head: NoseHead, view_sets: list[tuple[RowFile, RowFile]], seed: int) -> None:
    centres = [patches.rows[wanted.rows[..., 0] == 1] for patches, wanted in view_sets]
    noses = torch.from_numpy(np.vstack(centres))
    clusters = KMeans(min(PROTOTYPES, len(noses)), n_init=1, random_state=seed)
    typical = normalize(clusters.fit(head.deepest(noses)).cluster_centers_)
    head.prototypes[:] = torch.from_numpy(np.resize(typical, head.prototypes.shape))
    head.least_likeness[:] = head.likeness(noses[None, None]).quantile(_UNLIKE_SHARE)


def _fit_head(
    name: str, view_sets: list[tuple[RowFile, RowFile]], run: Run
) -> tuple[dict[str, NDArray], History]:
    head = NoseHead(view_sets[0][0].rows.shape[3])
    views = sum(len(patches.rows) for patches, _ in view_sets)
    stage = Stage(
        name,
        _NoseLoss(head),
        _Batches(view_sets),
        data=f"{views} views",
        epochs=run.options.epochs or 5,
        batches_per_epoch=max(10, views // _BATCH),
        learning_rate=3e-3,
        weight_decay=0.1,
    )
    history = fit(stage, run)
    _set_prototypes(head.cpu(), view_sets, run.options.seed)
    return {f"head.{key}": array for key, array in network_weights(head).items()}, history


def _model_labelled(teacher: NoseLocator, paths: Sequence[Path], run: Run) -> list[BoxedPhoto]:
    def label(path: Path) -> BoxedPhoto | None:
        pixels = shrink(read_photo(path), SEARCHED_SIDE)
        noses = [seen for seen in teacher.detect(pixels) if seen.confidence > _NOTHING]
        if not noses or any(seen.confidence < _SURE for seen in noses):
            return None
        height, width = pixels.shape[:2]
        boxes = tuple(
            (
                (seen.x - seen.side / 2) / width,
                (seen.y - seen.side / 2) / height,
                (seen.x + seen.side / 2) / width,
                (seen.y + seen.side / 2) / height,
            )
            for seen in noses
        )
        return BoxedPhoto(path, boxes, path.name)

    paths = readable(paths[:: -(-len(paths) // _MOST_PHOTOS)], Path, run)
    return list(filter(None, map_each(label, paths, "Labelling", run.options.progress)))


def train_locator(
    data: Path,
    options: TrainOptions | None = None,
    unlabelled: Sequence[Path] = (),
    no_nose: Sequence[Path] = (),
) -> Model:
    """`unlabelled` photos show dogs, for a first head to box; `no_nose` photos show none."""
    options = options or TrainOptions()
    if options.from_scratch:
        raise InputError("the locator keeps its backbone frozen, so it cannot start from nothing")
    boxed = read_boxes(data)
    empty = [BoxedPhoto(path, (), path.name) for path in find_photos(no_nose)] if no_nose else []
    extra = find_photos(unlabelled) if unlabelled else []
    spec = NetworkSpec("locator", 224, options.backbone or _BACKBONE)
    with training_run("locator", options) as run:
        empty = empty[:: max(1, -(-3 * len(empty) // len(boxed)))]  # a third as many, at most
        boxed, empty = (readable(photos, lambda p: p.path, run) for photos in (boxed, empty))
        kept, held_out = split_by_group([photo.group for photo in boxed], 0.08, options.seed)
        bare = empty[9::10]  # held out, to count false noses
        del empty[9::10]
        photos, validation = [boxed[i] for i in kept] + empty, [boxed[i] for i in held_out]
        if not any(photo.boxes for photo in photos) or not any(p.boxes for p in validation):
            raise InputError(f"{data} has too few nose boxes to train and validate on")
        summary = f"{len(kept)} photos with nose boxes, {len(empty)} with no dog's nose"
        backbone = make_runner(replace(spec, kind="patches"), {}, options.device)
        view_sets = [_view_set(name, photos, kind, backbone, run) for name, kind in KINDS.items()]
        weights, history = _fit_head("teacher" if extra else "locator", view_sets, run)
        if extra:
            teacher = NoseLocator(make_runner(spec, weights, options.device), THRESHOLDS)
            if labelled := _model_labelled(teacher, extra, run):
                view_sets += [
                    _view_set(f"model-labelled {name}", labelled, kind, backbone, run)
                    for name, kind in KINDS.items()
                ]
                weights, rows = _fit_head("locator", view_sets, run)
                history += rows
            summary += f", {len(labelled)} model-labelled"
        card = Card(
            "locator",
            options.recipe,
            {"locator": spec},
            labels=["nose"],
            thresholds=stored_thresholds(THRESHOLDS),
            data=summary,
            terms=options.terms,
            history=history,
        )
        model = Model(card, grouped("locator", weights), device=options.device)
        # Altered copies of one photo would count one piece of luck several times.
        distinct = list({photo.group: photo for photo in validation}.values())

        def measure(candidate: Model) -> Measures:
            measures = evaluate_boxes(distinct + bare, candidate, options.progress).measures
            false = measures["false_noses"].hits if "false_noses" in measures else ()
            return measures | shares(no_false_nose=[not hit for hit in false])

        measures = measure(model)
        contest = Contest(measures, measure, ("found", "no_false_nose"))
        examples = [(photo.path, photo.boxes) for photo in photos + validation + bare]
        model = model.with_card(replace(card, figures=rounded(measures)))
        return run.finish(model, contest, examples)
