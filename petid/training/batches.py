"""Batches as a pure function of the seed and their number, which makes resuming exact."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
import torch
from loky.backend import get_context
from numpy.typing import NDArray
from torch.utils.data import DataLoader, Dataset

from petid.parallel import cores
from petid.training.row_files import RowFile
from petid.training.run import Run

type MakeBatch = Callable[[int, np.random.Generator], tuple[NDArray, ...]]
"""Given a batch's number and a generator seeded for it alone. Must pickle, to reach workers."""


@lru_cache(maxsize=4)
def _order(count: int, seed: int, epoch: int) -> NDArray[np.intp]:
    return np.random.default_rng([seed, epoch]).permutation(count)


@dataclass(frozen=True)
class Shuffled:
    """Batches from an endless series of shuffles of range(count)."""

    count: int
    batch_size: int
    seed: int

    def __call__(self, number: int, rng: np.random.Generator) -> NDArray[np.intp]:
        first = number * self.batch_size
        places = (divmod(place, self.count) for place in range(first, first + self.batch_size))
        return np.array([_order(self.count, self.seed, epoch)[at] for epoch, at in places])


@dataclass(frozen=True)
class RandomRows:
    """Batches of rows drawn at random, the same ones from each column."""

    columns: list[RowFile]
    batch_size: int

    def __call__(self, number: int, rng: np.random.Generator) -> tuple[NDArray, ...]:
        chosen = rng.integers(len(self.columns[0].rows), size=self.batch_size)
        return tuple(column.rows[chosen] for column in self.columns)


@dataclass(frozen=True)
class RowNumbers:
    """The batches of an objective that keeps its examples on the device."""

    choose: Shuffled

    def __call__(self, number: int, rng: np.random.Generator) -> tuple[NDArray, ...]:
        return (self.choose(number, rng),)


def reseed(augmentation: Any, rng: np.random.Generator) -> None:
    """An albumentations Compose keeps its own generator, which each worker would repeat."""
    augmentation.set_random_seed(int(rng.integers(2**31)))


class _Numbered(Dataset):
    def __init__(self, make: MakeBatch, seed: int) -> None:
        self._make, self._seed = make, seed

    def __getitem__(self, number: int) -> tuple[torch.Tensor, ...]:
        arrays = self._make(number, np.random.default_rng([self._seed, number, 1]))
        return tuple(torch.from_numpy(np.ascontiguousarray(array)) for array in arrays)


def _one_thread(worker: int) -> None:
    cv2.setNumThreads(0)


def worker_count(device: torch.device) -> int:
    """On a CPU the network needs every core; a GPU needs them all to feed it."""
    return 0 if device.type == "cpu" else min(cores() - 1, 24)


def load_batches(make: MakeBatch, run: Run, first_step: int, steps: int) -> DataLoader:
    workers = worker_count(run.device)
    return DataLoader(
        _Numbered(make, run.options.seed),
        sampler=range(first_step * run.world + run.rank, steps * run.world, run.world),
        batch_size=None,
        num_workers=workers,
        # Python's own workers would run a script with no `__main__` guard all over again.
        multiprocessing_context=get_context("loky") if workers else None,
        pin_memory=run.device.type == "cuda",
        worker_init_fn=_one_thread,
    )
