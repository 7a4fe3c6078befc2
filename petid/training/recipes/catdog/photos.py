"""Labelled cats and dogs, split for training and read as the cascade reads them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import albumentations as A
import numpy as np
from numpy.typing import NDArray

from petid.datasets.layouts import read_catdog
from petid.datasets.splits import split_by_group
from petid.errors import InputError
from petid.media.decode import Pixels, photo_digest
from petid.models.runtime import Runner
from petid.parallel import map_chunks, map_each
from petid.species.cascade import stage_input
from petid.training.batches import MakeBatch, Shuffled
from petid.training.intake import listed, readable
from petid.training.photo_batches import PhotoBatches
from petid.training.run import Run

MOST_HELD_OUT = 1000
_LEAST_OF_A_CLASS = 5


@dataclass(frozen=True)
class Photos:
    paths: list[Path]
    labels: NDArray[np.int64]

    @property
    def examples(self) -> list[tuple[Path, int]]:
        return list(zip(self.paths, self.labels.tolist(), strict=True))

    def load(self, index: int, size: int) -> Pixels:
        return stage_input(self.paths[index], size)

    def take(self, chosen: Sequence[int] | NDArray) -> Photos:
        return Photos(
            [self.paths[index] for index in chosen], self.labels[np.array(chosen, np.intp)]
        )

    def outputs(self, runner: Runner, size: int, task: str, run: Run) -> NDArray:
        def work(paths: Sequence[Path]) -> list[NDArray]:
            return list(runner(np.stack([stage_input(path, size) for path in paths])))

        return np.stack(list(map_chunks(work, self.paths, task, run.options.progress)))

    def batches(self, size: int, batch_size: int, views: A.Compose, run: Run) -> MakeBatch:
        choose = Shuffled(len(self.paths), batch_size, run.options.seed)
        return PhotoBatches(self.labels, choose, partial(self.load, size=size), views)


def _read(data: Path, run: Run) -> tuple[Photos, NDArray[np.str_]]:
    """The usable photos, and their digests."""
    found = read_catdog(data)
    if found.unlabelled:
        run.options.notify(
            f"Left out {len(found.unlabelled)} files that are neither cat nor dog by name: "
            + listed(found.unlabelled)
        )
    pairs = readable(list(zip(found.photos, found.labels, strict=True)), lambda pair: pair[0], run)
    photos = Photos([path for path, _ in pairs], np.array([label for _, label in pairs], np.int64))
    return photos, np.array(list(map_each(photo_digest, photos.paths)), str)


def split(data: Path, run: Run) -> tuple[Photos, Photos]:
    """The photos to train on, and those to validate on. Copies stay on one side."""
    photos, digests = _read(data, run)
    val, validation = run.options.val, None
    if isinstance(val, str | os.PathLike):
        validation, given = _read(Path(val), run)
        if set(validation.labels) != {0, 1}:
            raise InputError(f"{val} must hold both cats and dogs to validate on")
        if (shared := np.isin(digests, given)).any():
            run.options.notify(f"Left out {shared.sum()} photos that are also in {val}.")
            photos, digests = photos.take(np.flatnonzero(~shared)), digests[~shared]
    for label, name in enumerate(("cats", "dogs")):
        if (count := len(set(digests[photos.labels == label]))) < _LEAST_OF_A_CLASS:
            raise InputError(
                f"{data} has {count} photos of {name}; "
                f"training needs {_LEAST_OF_A_CLASS} of each class"
            )
    if validation:
        return photos, validation
    share = val if isinstance(val, int | float) else min(0.2, MOST_HELD_OUT / len(photos.paths))
    kept: list[int] = []
    held_out: list[int] = []
    for label in (0, 1):
        members = np.flatnonzero(photos.labels == label)
        train, rest = split_by_group(list(digests[members]), share, run.options.seed)
        kept.extend(members[train])
        held_out.extend(members[rest])
    return photos.take(kept), photos.take(held_out)
