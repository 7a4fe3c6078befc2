"""The training pets, cut out of their photos once."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from petid.errors import InputError
from petid.media.decode import read_photo
from petid.models.card import NetworkSpec
from petid.models.folder import Model
from petid.models.runtime import make_runner
from petid.parallel import map_chunks, map_each
from petid.training.row_files import RowFile
from petid.training.run import Run
from petid.traits.looks.describe import cutouts, on_blank
from petid.traits.looks.find import PetFinder


@dataclass(frozen=True)
class Pets:
    cutouts: RowFile  # for each photo, as `cutouts` gives them
    photos_of: list[list[int]]  # only those that show one pet

    def features(self, spec: NetworkSpec, weights: dict[str, NDArray], run: Run) -> NDArray:
        """Photos × views × features."""
        runner = make_runner(spec, weights, run.options.device)

        def work(rows: Sequence[int]) -> list[NDArray]:
            views = on_blank(self.cutouts.rows[list(rows)])
            return list(runner(np.concatenate(views)).reshape(*views.shape[:2], -1))

        rows = range(len(self.cutouts.rows))
        return np.stack(list(map_chunks(work, rows, "Reading looks", run.options.progress)))


def cut_out(pets: Sequence[Sequence[Path]], model: Model, size: int, run: Run) -> Pets:
    finder, paths = PetFinder(model), [path for photos in pets for path in photos]

    def read(path: Path) -> tuple[NDArray]:
        found = finder.outlines(pixels := read_photo(path, at_least=4 * size))
        blank = np.zeros((2, size, size, 4), np.uint8)
        return (cutouts(pixels, found[0], size) if len(found) == 1 else blank,)

    rows = map_each(read, paths, "Cutting pets out", run.options.progress)
    [views] = RowFile.fill(("looks", paths, size), len(paths), rows, run)
    ends = np.cumsum([len(photos) for photos in pets])
    shown = [
        [row for row in range(end - len(photos), end) if views.rows[row].any()]
        for photos, end in zip(pets, ends.tolist(), strict=True)
    ]
    if sum(len(rows) > 1 for rows in shown) < 2:
        raise InputError("fewer than 2 pets to train on show alone in 2 photos; add photos")
    return Pets(views, [rows for rows in shown if rows])
