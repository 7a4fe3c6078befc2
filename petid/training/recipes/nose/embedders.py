"""The three ways to learn a nose embedding: `best` and the two published baselines."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from petid.matching.adaptation import Adaptation, WithinClassWhitening
from petid.media.decode import Pixels, read_photo, resize
from petid.models.card import NetworkSpec
from petid.models.folder import Model, grouped
from petid.models.networks import build_network, is_transformer, network_weights
from petid.models.networks.base import Network
from petid.parallel import map_chunks
from petid.training import augment
from petid.training.batches import Shuffled
from petid.training.loop import History, Stage, fit
from petid.training.metric import MetricLearning, PairMatrix, PKSampler
from petid.training.photo_batches import Classify, PhotoBatches
from petid.training.row_files import RowFile
from petid.training.run import Run
from petid.traits.nose.describe import Describer

_WIDTH = 512
_ON_GPU = NetworkSpec("embedder", 224, "vit_small_patch14_dinov2.lvd142m", True, {"width": _WIDTH})
_ON_CPU = NetworkSpec("embedder", 128, "mobilenetv3_large_100.ra_in1k", True, {"width": _WIDTH})
_SHARE_ON_GPU, _SHARE_ON_CPU = 0.5, 0.2  # of a cosine; the frozen features have the rest
_MOST_ADAPTED = 16_000  # photos


@dataclass(frozen=True)
class Noses:
    paths: list[Path]
    dogs: NDArray[np.int64]  # numbered from 0
    names: list[str]

    @property
    def photos_of(self) -> list[list[int]]:
        order = np.argsort(self.dogs, kind="stable")
        return [part.tolist() for part in np.split(order, np.cumsum(np.bincount(self.dogs))[:-1])]


@dataclass(frozen=True)
class Learnt:
    networks: dict[str, NetworkSpec]
    arrays: dict[str, NDArray]
    history: History
    thresholds: dict[str, float] = field(default_factory=dict)
    labels: list[str] = field(default_factory=list)


def _views(
    noses: Noses, sizes: Sequence[int], prepare: Callable[[list[Pixels]], list[Pixels]], run: Run
) -> list[RowFile]:
    """Photos as the networks are to see them, decoded once; a file for each size."""

    def work(paths: Sequence[Path]) -> list[tuple[Pixels, ...]]:
        views = prepare([read_photo(path) for path in paths])
        return [tuple(resize(view, size, size) for size in sizes) for view in views]

    views = map_chunks(work, noses.paths, "Preparing", run.options.progress)
    return RowFile.fill((run.options.recipe, noses.paths, sizes), len(noses.paths), views, run)


def _stage(
    noses: Noses, objective: nn.Module, batches: PhotoBatches, epochs: int, count: int, run: Run
) -> Stage:
    """As the published baselines train: plain Adam at 1e-4."""
    data = f"{len(noses.paths)} photos of {len(noses.names)} dogs"
    return Stage(
        "embedder",
        objective,
        batches,
        data,
        run.options.epochs or epochs,
        count,
        1e-4,
        anneal=False,
    )


def _learnt(spec: NetworkSpec, network: Network, history: History) -> Learnt:
    return Learnt({"embedder": spec}, grouped("embedder", network_weights(network)), history)


def softmax(noses: Noses, default: Model, run: Run) -> Learnt:
    spec = NetworkSpec("embedder", 224, run.options.backbone or "resnet50.a1_in1k", trained=True)
    network = build_network(spec, pretrained=not run.options.from_scratch)
    blank = torch.zeros(1, spec.size, spec.size, 3)
    classes = nn.Linear(network.eval()(blank).shape[1], len(noses.names))
    count, size = len(noses.paths), min(128, len(noses.paths))
    batches = PhotoBatches(
        noses.dogs,
        Shuffled(count, size, run.options.seed),
        _views(noses, [spec.size], list, run)[0],
        augment.published_nose_views(spec.size),
    )
    history = fit(_stage(noses, Classify(network, classes), batches, 25, count // size, run), run)
    learnt = _learnt(spec, network, history)
    learnt.arrays.update(grouped("classes", network_weights(classes)))
    return replace(learnt, labels=noses.names)


def pairs(noses: Noses, default: Model, run: Run) -> Learnt:
    spec = NetworkSpec("pairs", 224, trained=True)
    network = build_network(spec)
    batches = PhotoBatches(
        noses.dogs,
        PKSampler([own for own in noses.photos_of if len(own) > 1] or noses.photos_of, 40, 2),
        _views(noses, [spec.size], list, run)[0],
        augment.unchanged(spec.size),
    )
    count = min(100, -(-len(noses.paths) // 20))
    return _learnt(
        spec, network, fit(_stage(noses, PairMatrix(network), batches, 20, count, run), run)
    )


def _transformer_rate(parameter: str) -> float:
    """Early blocks hold the general texture filters, and move least."""
    if ".backbone." not in parameter:
        return 1.0
    if block := re.search(r"blocks\.(\d+)", parameter):
        return 0.06 * 0.88 ** max(0, 11 - int(block[1]))
    return 0.06 if ".norm." in parameter else 0.06 * 0.88**12


def _adapted_layers(noses: Noses, views: RowFile, default: Model, run: Run) -> dict[str, NDArray]:
    """The default matcher's frozen features, adapted once to all the training dogs."""
    describer, rows = Describer(default), np.argsort(noses.dogs, kind="stable")[:_MOST_ADAPTED]
    read = map_chunks(
        lambda some: [(each,) for each in describer.features([views(row) for row in some])],
        rows.tolist(),
        "Reading noses",
        run.options.progress,
    )
    (features,) = RowFile.fill((describer.fingerprint, noses.paths), len(rows), read, run)
    return vars(Adaptation.fit(features.rows, noses.dogs[rows]))


def best(noses: Noses, default: Model, run: Run) -> Learnt:
    """The frozen features, beside a fine-tuned transformer; on a CPU, beside a small CNN."""
    gpu = run.device.type == "cuda"
    spec = _ON_GPU if gpu else _ON_CPU
    spec = replace(spec, backbone=run.options.backbone or spec.backbone)
    transformer = is_transformer(build_network(spec, pretrained=False))
    if transformer:
        spec = replace(spec, size=224, options={**spec.options, "timm": {"drop_path_rate": 0.1}})
    network = build_network(spec, pretrained=not run.options.from_scratch)
    if not gpu and not run.options.from_scratch:
        # The first layers work on the largest maps and have the least to learn.
        parameters = list(network.get_submodule("backbone").parameters())
        for parameter in parameters[: len(parameters) // 4]:
            parameter.requires_grad_(False)
    dogs, each = (64, 3) if gpu else (32, 2)
    frozen = default.card.networks["layers"]
    views, frozen_views = _views(noses, [spec.size, frozen.size], Describer(default).stand_up, run)
    batches = PhotoBatches(
        noses.dogs, PKSampler(noses.photos_of, dogs, each), views, augment.nose_views(spec.size)
    )
    objective = MetricLearning(network, len(noses.names), _WIDTH)
    count = -(-len(noses.paths) // (dogs * each))
    stage = replace(
        _stage(noses, objective, batches, 36 if gpu else 8, count, run),
        learning_rate=1.5e-3,
        weight_decay=0.05,
        anneal=True,
        rate_factor=_transformer_rate if transformer else None,
    )
    learnt = _learnt(spec, network, fit(stage, run))
    learnt.networks["layers"] = frozen
    layers = _adapted_layers(noses, frozen_views, default, run)
    learnt.arrays.update(grouped("layers.adaptation", layers))
    # A model with a prior adapts to each gallery too, without which strangers score too high.
    prior = WithinClassWhitening.neutral(_WIDTH + layers["matrix"].shape[1])
    learnt.arrays.update(grouped("prior", vars(prior)))
    share = _SHARE_ON_GPU if gpu else _SHARE_ON_CPU
    learnt.thresholds.update({"layers.share": round(1 - share, 2), "embedder.share": share})
    return learnt
