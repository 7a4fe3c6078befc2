"""Choose a torch device, and do without a GPU that cannot compute."""

import logging
import os
import warnings
from functools import cache

import torch
from torch.nn import functional

from petid.errors import InputError


def is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, torch.OutOfMemoryError | MemoryError):
        return True
    return isinstance(error, RuntimeError) and "out of memory" in str(error)  # as MPS says it


def _present() -> dict[str, int]:
    """The GPUs of each kind, the preferred first. Torch counts those with too old a driver too."""
    with warnings.catch_warnings(action="ignore"):
        return {"cuda": torch.cuda.device_count(), "mps": int(torch.mps.is_available())}


def _try_out(device: torch.device) -> None:
    """Memory alone proves little: a GPU that torch has no kernels for fails at its first sum."""
    with warnings.catch_warnings(action="ignore"):
        ones = torch.ones(1, 1, 3, 3, device=device)
        (functional.conv2d(ones, ones) @ ones[..., :1, :]).cpu()


@cache
def _usable(device: torch.device) -> bool:
    try:
        _try_out(device)
    except (RuntimeError, AssertionError, OSError) as error:
        cause = str(error).strip().partition("\n")[0]
        logging.getLogger("petid").warning("Using the CPU: %s cannot be used (%s).", device, cause)
        return False
    return True


def choose_device(name: str = "auto") -> torch.device:
    if name == "cpu":
        return torch.device("cpu")
    present = _present()
    if name == "auto":
        name = next((kind for kind, count in present.items() if count), "cpu")
    absent = InputError(f"this machine has no device {name!r}; try cpu, cuda or mps")
    try:
        device = torch.device(name)
    except RuntimeError as error:
        raise absent from error
    if device.type == "cpu":
        return device
    if device.type == "cuda" and device.index is None:
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", "0")))
    if (device.index or 0) >= present.get(device.type, 0):
        raise absent
    return device if _usable(device) else torch.device("cpu")
