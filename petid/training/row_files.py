"""Arrays too large for memory, worked out once and kept beside a run's checkpoints."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from petid.training.run import Run


@dataclass
class RowFile:
    """Each of the loader's workers maps the file for itself."""

    file: Path

    @classmethod
    def fill(
        cls, identity: object, count: int, rows: Iterator[tuple[NDArray, ...]], run: Run
    ) -> list[RowFile]:
        """A file for each column of `rows`. A resumed run reuses those of the same `identity`."""
        key = repr([identity, count, run.options.seed, run.options.backbone, run.rank])
        folder = run.checkpoints / f"rows-{hashlib.sha256(key.encode()).hexdigest()[:12]}"
        done = folder / "done"
        if not (run.options.resume and done.exists()):
            folder.mkdir(exist_ok=True)
            done.unlink(missing_ok=True)
            columns: list[np.memmap] = []
            for number, row in enumerate(rows):
                columns = columns or [
                    np.lib.format.open_memmap(
                        folder / f"{place}.npy", "w+", part.dtype, (count, *part.shape)
                    )
                    for place, part in enumerate(row)
                ]
                for column, part in zip(columns, row, strict=True):
                    column[number] = part
            for column in columns:
                column.flush()
            done.touch()
        return [cls(file) for file in sorted(folder.glob("*.npy"))]

    @cached_property
    def rows(self) -> NDArray:
        return np.load(self.file, mmap_mode="r")

    def __call__(self, row: int) -> NDArray:
        return np.array(self.rows[row])

    def __getstate__(self) -> dict[str, Any]:
        return {"file": self.file}  # pickling the map would copy all of it
