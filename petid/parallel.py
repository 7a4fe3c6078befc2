"""Spread work over the cores in order and in bounded memory."""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from itertools import product
from pathlib import Path

from threadpoolctl import threadpool_limits

from petid.progress import Progress, silent

_LARGEST_CHUNK = 32
_QUOTA_FILES = (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"])  # cgroups 2 and 1
_thread = threading.local()


@cache
def _quota(groups: Path = Path("/sys/fs/cgroup"), own: Path = Path("/proc/self/cgroup")) -> float:
    """The cores' worth of time that a container or service may use; it sees all the host's."""
    folders = [groups, groups / "cpu"]
    with suppress(OSError):
        for line in own.read_text().splitlines():
            if line.startswith("0::"):  # version 2, in which a limit may lie on any group above
                group = Path(line.removeprefix("0::").lstrip("/"))
                folders += [groups / above for above in (group, *group.parents)]
    quotas = [math.inf]
    for folder, files in product(folders, _QUOTA_FILES):
        with suppress(OSError, ValueError):  # no limit is "max", or -1
            time, period = map(int, " ".join((folder / name).read_text() for name in files).split())
            if time > 0:
                quotas.append(time / period)
    return min(quotas)


def cores() -> int:
    """This process's share of the cores; torchrun starts several processes on a machine."""
    usable = math.ceil(min(os.process_cpu_count() or 1, _quota()))
    return max(1, usable // int(os.environ.get("LOCAL_WORLD_SIZE", "1")))


def in_worker() -> bool:
    """Whether the other cores are already busy, so that the caller should keep to one."""
    return getattr(_thread, "is_worker", False)


def _become_worker() -> None:
    _thread.is_worker = True


def map_chunks[Item, Result](
    work: Callable[[Sequence[Item]], Sequence[Result]],
    items: Sequence[Item],
    task: str = "",
    progress: Progress = silent,
) -> Iterator[Result]:
    """Yield one result per item, in order. `work` gets short runs of items, as a GPU wants them.

    Threads suffice because decoding, OpenCV, NumPy and the runtimes all release the GIL.
    """
    if len(items) <= 1 or in_worker():
        yield from work(items) if len(items) else ()
        return
    workers = cores()
    size = max(1, min(_LARGEST_CHUNK, len(items) // (4 * workers)))
    starts = iter(range(0, len(items), size))
    pending: deque[Future[Sequence[Result]]] = deque()
    pool = ThreadPoolExecutor(workers, initializer=_become_worker)
    done = 0
    try:
        with threadpool_limits(1, user_api="blas"):
            while done < len(items):
                while len(pending) < 3 * workers and (start := next(starts, None)) is not None:
                    pending.append(pool.submit(work, items[start : start + size]))
                results = pending.popleft().result()
                done = min(done + size, len(items))
                progress(task, done, len(items))
                yield from results
    finally:
        pool.shutdown(cancel_futures=True)


def map_each[Item, Result](
    work: Callable[[Item], Result],
    items: Sequence[Item],
    task: str = "",
    progress: Progress = silent,
) -> Iterator[Result]:
    """`map_chunks` for work that gains nothing from batches."""
    return map_chunks(lambda chunk: [work(item) for item in chunk], items, task, progress)
