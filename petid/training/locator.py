"""`train locator`: YOLO boxes in; a teacher can label more photos for the small network."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from petid.errors import InputError
from petid.evaluation.locator import evaluate_boxes
from petid.models.card import Card, NetworkSpec
from petid.models.folder import Model, grouped
from petid.models.networks import build_network, is_transformer, network_weights
from petid.models.networks.base import Network
from petid.models.runtime import Runner, make_runner
from petid.nose.locate import SEARCHED_SIDE, NoseLocator
from petid.nose.windows import Sighting
from petid.parallel import map_chunks
from petid.photos.decode import Pixels, read_photo, shrink
from petid.photos.find import find_photos
from petid.photos.layouts import BoxedPhoto, read_boxes
from petid.photos.splits import split_by_group
from petid.training.intake import readable
from petid.training.locator_checker import CHECKER, CONTEXT, fit_checker
from petid.training.locator_views import SIDE, LocatorViews
from petid.training.loop import History, Stage, fit
from petid.training.run import Run, TrainOptions, training_run

_BACKBONE = "mobilenetv3_large_100.ra_in1k"
_TEACHER = NetworkSpec("locator", SIDE, "vit_small_patch14_dinov2.lvd142m", True, {"teacher": True})
THRESHOLDS = {
    "nose": 0.3,  # least confidence
    "close_up_odds": 4.0,  # makes up for a checker that has seen no real close-up
    "crop_odds": 40.0,  # the same for a square photo: crops are square, and few photos are
    "fills": 0.55,  # share of the photo's longer side from which a nose fills the frame
    "framing": 0.92,  # side of the crop over the mean side of the box
}
_SURE, _NOTHING = 0.35, 0.2  # the teacher's labels count only outside this range


class _CentreLoss(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, views: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        cells = self.network(views)
        logit, heat = cells[..., 0], targets[..., 0]
        centre, belief = (heat == 1).float(), logit.sigmoid()
        noses = centre.sum().clamp(min=1)
        missed = -functional.logsigmoid(logit) * (1 - belief) ** 2 * centre
        imagined = -functional.logsigmoid(-logit) * belief**2 * (1 - heat) ** 4
        error = (cells[..., 1:] - targets[..., 1:]).abs()
        off_centre = (error[..., :2] / targets[..., 3:].exp()).sum(3)  # in nose widths
        near = heat * (heat > 0.3)
        box = ((2 * off_centre + error[..., 2:].sum(3)) * near).sum() / near.sum().clamp(min=1)
        return (missed + imagined).sum() / noses + 2 * box, ((belief > 0.3) * centre).sum() / noses


def _start(spec: NetworkSpec, run: Run) -> Network:
    network = build_network(spec, pretrained=not run.options.from_scratch)
    if run.device.type == "cpu" and not run.options.from_scratch:
        # The first layers work on the largest maps and have the least to learn.
        parameters = list(network.get_submodule("backbone").parameters())
        for parameter in parameters[: len(parameters) // 4]:
            parameter.requires_grad_(False)
    return network


def _fit(
    name: str, network: Network, photos: Sequence[BoxedPhoto], epochs: int, run: Run
) -> History:
    batch_size = 64 if run.device.type == "cuda" else 16
    backbone_rate = 0.02 if is_transformer(network) else 0.5
    stage = Stage(
        name,
        _CentreLoss(network),
        LocatorViews(photos, batch_size),
        data=f"{len(photos)} photos",
        epochs=epochs,
        batches_per_epoch=-(-len(photos) // batch_size),
        learning_rate=2e-3,
        weight_decay=0.03,
        rate_factor=lambda parameter: backbone_rate if ".backbone." in parameter else 1,
    )
    return fit(stage, run)


def _model_labelled(runner: Runner, photos: Sequence[Path], run: Run) -> list[BoxedPhoto]:
    locator = NoseLocator(runner, {**THRESHOLDS, "fills": np.inf})

    def boxed(path: Path, pixels: Pixels, sightings: list[Sighting]) -> BoxedPhoto | None:
        height, width = pixels.shape[:2]
        noses = [seen for seen in sightings if seen.confidence > _NOTHING]
        if not noses or any(seen.confidence < _SURE for seen in noses):
            return None
        boxes = tuple(
            (
                (seen.x - seen.width / 2) / width,
                (seen.y - seen.height / 2) / height,
                (seen.x + seen.width / 2) / width,
                (seen.y + seen.height / 2) / height,
            )
            for seen in noses
        )
        return BoxedPhoto(path, boxes, path.name)

    def label(paths: Sequence[Path]) -> list[BoxedPhoto | None]:
        pictures = [shrink(read_photo(path, at_least=SIDE), SEARCHED_SIDE) for path in paths]
        return list(map(boxed, paths, pictures, locator.sight(pictures)))

    photos = readable(photos, Path, run)
    labelled = map_chunks(label, photos, "Labelling with the teacher", run.options.progress)
    return [photo for photo in labelled if photo]


def train_locator(
    data: Path,
    options: TrainOptions | None = None,
    unlabelled: Sequence[Path] = (),
    no_nose: Sequence[Path] = (),
) -> Model:
    """`unlabelled` photos show dogs, for the teacher to box; `no_nose` photos show none."""
    options = options or TrainOptions()
    boxed = read_boxes(data)
    empty = [BoxedPhoto(path, (), path.name) for path in find_photos(no_nose)] if no_nose else []
    extra = find_photos(unlabelled) if unlabelled else []
    spec = NetworkSpec("locator", SIDE, options.backbone or _BACKBONE, trained=True)
    with training_run("locator", options) as run:
        boxed, empty = (readable(photos, lambda p: p.path, run) for photos in (boxed, empty))
        kept, held_out = split_by_group([photo.group for photo in boxed], 0.08, options.seed)
        photos, validation = [boxed[i] for i in kept] + empty, [boxed[i] for i in held_out]
        if not any(photo.boxes for photo in photos) or not any(p.boxes for p in validation):
            raise InputError(f"{data} has too few nose boxes to train and validate on")
        epochs = options.epochs or (30 if run.device.type == "cuda" else 10)
        summary = f"{len(kept)} photos with nose boxes, {len(empty)} with no dog's nose"
        history: History = []
        network = _start(spec, run)
        if extra:
            # A CPU cannot fine-tune the transformer, so there the small network teaches itself.
            gpu = run.device.type == "cuda"
            teacher_spec, teacher = (_TEACHER, _start(_TEACHER, run)) if gpu else (spec, network)
            history = _fit("teacher", teacher, photos, -(-epochs // 2), run)
            runner = make_runner(teacher_spec, network_weights(teacher), options.device)
            labelled = _model_labelled(runner, extra, run)
            photos += labelled
            summary += f", {len(labelled)} model-labelled by a fine-tuned {teacher_spec.backbone}"
        rows = _fit("locator", network, photos, epochs, run)
        weights = network_weights(network)
        proposer = NoseLocator(make_runner(spec, weights, options.device), THRESHOLDS)
        head, checking = fit_checker(proposer, photos, run)
        card = Card(
            "locator",
            options.recipe,
            {"locator": spec, "checker": CHECKER, "context": CONTEXT},
            labels=["nose"],
            thresholds=THRESHOLDS,
            data=summary,
            terms=options.terms,
            history=history + rows + checking,
        )
        model = Model(
            card, grouped("locator", weights) | grouped("checker.head", head), device=options.device
        )
        figures = evaluate_boxes(validation, model, options.progress).figures
        model = model.with_card(replace(card, figures=figures))
        return run.finish(
            model,
            "found",
            lambda in_use: evaluate_boxes(validation, in_use, options.progress).figures["found"],
        )
