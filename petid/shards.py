"""Share a list among the processes that torchrun started, and gather the results in order."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from itertools import islice, zip_longest
from typing import Any

from petid.errors import InputError, PetidError

_ROUND = 256  # results that each process sends at a time
_NOTHING = object()


def rank() -> int:
    return int(os.environ.get("RANK", "0")) if world() > 1 else 0


def world() -> int:
    return int(os.environ.get("WORLD_SIZE", "1")) if "RANK" in os.environ else 1


def leads() -> bool:
    """Only the first process reports and writes."""
    return rank() == 0


def map_shards[Item, Result](
    work: Callable[[Sequence[Item]], Iterable[Result]], items: Sequence[Item], setting: str = ""
) -> Iterator[Result]:
    """Yield what `work(items)` would, one result an item; other processes than the first get none.

    Every process must run this to its end, with the same items and the same `setting`.
    """
    if world() == 1:
        yield from work(items)
        return
    from torch import distributed

    with _in_touch():
        distributed.init_process_group("gloo", timeout=timedelta(hours=2))
    try:
        plans = [""] * world()
        plan = hashlib.sha256(ascii([setting, *items]).encode()).hexdigest()
        with _in_touch():
            distributed.all_gather_object(plans, plan)
        if len(set(plans)) > 1:
            raise InputError(
                "the processes see different photos or models; give every machine the same"
            )
        own = iter(work(items[rank() :: world()]))
        for _ in range(0, len(items), _ROUND * world()):
            share = list(islice(own, _ROUND))
            shares: list[Any] = [[]] * world()
            with _in_touch():
                distributed.gather_object(share, shares if leads() else None)
            for turn in zip_longest(*shares, fillvalue=_NOTHING):
                yield from (result for result in turn if result is not _NOTHING)
    finally:
        distributed.destroy_process_group()


@contextmanager
def _in_touch() -> Iterator[None]:
    try:
        yield
    except (RuntimeError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise PetidError(
            f"cannot reach the other processes ({cause}); see what they said, or unset WORLD_SIZE"
        ) from error
