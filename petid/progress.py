"""How the core reports long work without printing."""

from collections.abc import Callable

type Progress = Callable[[str, int, int], None]
"""Called with what is being done, the units finished and the units in all."""


def silent(task: str, done: int, total: int) -> None:
    """Report nothing."""
