"""Clocks and a memory gauge."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable

import psutil


def report(case: str, result: str) -> None:
    print(f"{case:<62}{result}", flush=True)


def once(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def typical(work: Callable[[], object], repeats: int = 5) -> float:
    """The median in seconds, after one run to warm up."""
    work()
    return statistics.median(once(work) for _ in range(repeats))


def python(*arguments: object) -> tuple[float, float]:
    """Seconds and peak MB of a whole Python process."""
    began, peak = time.perf_counter(), 0
    command = [sys.executable, *map(str, arguments)]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    if process.returncode not in (0, 1):
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - began, peak / 1e6


def report_process(case: str, *arguments: object, repeats: int = 3) -> None:
    runs = sorted(python(*arguments) for _ in range(repeats))
    seconds, peak = runs[len(runs) // 2]
    report(case, f"{seconds:.2f} s, {peak:.0f} MB")
