"""`train locator`: YOLO boxes in; a teacher can label more photos for the small network."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from petid.errors import InputError, PhotoError
from petid.evaluation.locator import evaluate_boxes
from petid.models.card import Card, NetworkSpec
from petid.models.folder import Model, grouped
from petid.models.networks import build_network, network_weights
from petid.models.networks.base import Network
from petid.models.torch_runtime import TorchRunner
from petid.nose.locate import NoseLocator
from petid.parallel import map_each
from petid.photos.decode import read_photo
from petid.photos.find import find_photos
from petid.photos.layouts import BoxedPhoto, read_boxes
from petid.photos.splits import split_by_group
from petid.training.intake import readable
from petid.training.locator_views import SIDE, LocatorViews
from petid.training.loop import History, Stage, fit
from petid.training.run import Run, TrainOptions, training_run

_BACKBONE = "mobilenetv3_large_100.ra_in1k"
_TEACHER = NetworkSpec("locator", SIDE, "vit_small_patch14_dinov2.lvd142m", True, {"teacher": True})
THRESHOLDS = {
    "nose": 0.4,  # least confidence
    "close_up": 0.2,  # the same for a nose that fills the frame, where there is less to mistake
    "fills": 0.55,  # share of the photo's longer side from which a nose fills the frame
    "framing": 1.0,  # side of the crop over the mean side of the box
}
_SURE, _NOTHING = 0.45, 0.15  # the teacher's labels count only outside this range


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


def _fit(
    name: str, spec: NetworkSpec, photos: Sequence[BoxedPhoto], epochs: int, run: Run
) -> tuple[Network, History]:
    network = build_network(spec, pretrained=not run.options.from_scratch)
    batch_size = 64 if run.device.type == "cuda" else 16
    backbone_rate = 0.02 if spec is _TEACHER else 0.5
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
    return network, fit(stage, run)


def _model_labelled(teacher: Network, photos: Sequence[Path], run: Run) -> list[BoxedPhoto]:
    runner = TorchRunner(_TEACHER, network_weights(teacher), run.device)
    locator = NoseLocator(runner, {**THRESHOLDS, "fills": np.inf})

    def label(path: Path) -> BoxedPhoto | None:
        try:
            pixels = read_photo(path, at_least=SIDE)
        except PhotoError:
            return None
        height, width = pixels.shape[:2]
        noses = [seen for seen in locator.sight(pixels) if seen.confidence > _NOTHING]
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

    labelled = map_each(label, photos, "Labelling with the teacher", run.options.progress)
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
        if extra:
            teacher, history = _fit("teacher", _TEACHER, photos, -(-epochs // 2), run)
            labelled = _model_labelled(teacher, extra, run)
            photos += labelled
            summary += f", {len(labelled)} model-labelled by a fine-tuned DINOv2"
        network, rows = _fit("locator", spec, photos, epochs, run)
        card = Card(
            "locator",
            options.recipe,
            {"locator": spec},
            labels=["nose"],
            thresholds=THRESHOLDS,
            data=summary,
            terms=options.terms,
            history=history + rows,
        )
        model = Model(card, grouped("locator", network_weights(network)), device=options.device)
        figures = evaluate_boxes(validation, model, options.progress).figures
        model = model.with_card(replace(card, figures=figures))
        return run.finish(
            model,
            "found",
            lambda in_use: evaluate_boxes(validation, in_use, options.progress).figures["found"],
        )
