"""A linear head that tells by how many quarter turns a pet lies turned."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from petid.models.runtime import Runner
from petid.parallel import map_chunks
from petid.species.cascade import stage_input
from petid.training.recipes.catdog.photos import Photos
from petid.training.run import Run

_MOST_PHOTOS = 3000
_PENALTY = 100  # on the weights, for features of unit spread


def fit_turns(train: Photos, runner: Runner, size: int, run: Run) -> NDArray[np.float32]:
    """A row of weights for each number of turns anticlockwise; its last column is the bias."""

    def work(paths: Sequence[Path]) -> list[NDArray]:
        upright = [stage_input(path, size) for path in paths]
        views = np.stack([np.rot90(view, turns) for view in upright for turns in range(4)])
        return list(runner(views)[:, :-1].reshape(len(paths), 4, -1))

    paths = train.paths[:: -(-len(train.paths) // _MOST_PHOTOS)]
    rows = np.vstack(list(map_chunks(work, paths, "Turning photos", run.options.progress)))
    spread = rows.std()
    fitted = LogisticRegression(alpha=_PENALTY, max_iter=500)
    fitted.fit(rows / spread, np.arange(len(rows)) % 4)
    return np.column_stack([fitted.coef_ / spread, fitted.intercept_]).astype(np.float32)
