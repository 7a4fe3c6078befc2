"""Show the core's progress on standard error: a bar on a terminal, else a line now and then."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

from petid import shards
from petid.cli.messages import say
from petid.progress import Progress, silent

if TYPE_CHECKING:
    import rich.progress

_SECONDS_A_LINE = 10.0


class _Lines:
    def __init__(self) -> None:
        self._task = ""
        self._first = 0  # a resumed task does not start from nothing
        self._began = self._said = 0.0

    def __call__(self, task: str, done: int, total: int) -> None:
        now = time.monotonic()
        if task != self._task or done <= self._first:
            self._task, self._first, self._began, self._said = task, done, now, now
        elif done < total and now - self._said >= _SECONDS_A_LINE:
            left = (now - self._began) * (total - done) / (done - self._first)
            say(f"{task}: {done} of {total}, {timedelta(seconds=round(left))} left")
            self._said = now
        if done >= total:
            self.close()

    def close(self) -> None:
        self._task = ""


class _Bar:
    """Goes when its task is done, so that it is never in the way of a table or a question."""

    def __init__(self) -> None:
        self._task = ""
        self._bar: rich.progress.Progress | None = None

    def __call__(self, task: str, done: int, total: int) -> None:
        if task != self._task or done >= total:
            self.close()
        if done < total:
            self._task, self._bar = task, self._bar or self._start(task, done, total)
            self._bar.update(self._bar.task_ids[0], completed=done, total=total)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar = None

    @staticmethod
    def _start(task: str, done: int, total: int) -> rich.progress.Progress:
        from rich import progress
        from rich.console import Console

        bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(),
            progress.TextColumn("left"),
            console=Console(stderr=True),
            refresh_per_second=4,
            transient=True,
            redirect_stdout=False,  # results may be streaming there
        )
        bar.add_task(task, total=total, completed=done)
        bar.start()
        return bar


@contextmanager
def meter() -> Iterator[Progress]:
    shown = _Bar() if sys.stderr.isatty() else _Lines()
    try:
        yield shown if shards.leads() else silent
    finally:
        shown.close()
