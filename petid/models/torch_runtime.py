"""Run a network with torch: half precision on CUDA, full precision elsewhere."""

import os
import threading
from collections.abc import Mapping

import numpy as np
import torch
from numpy.typing import NDArray

from petid.errors import InputError
from petid.models.card import NetworkSpec
from petid.models.networks import load_network


def choose_device(name: str = "auto") -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.mps.is_available() else "cpu"
    try:
        device = torch.device(name)
        if device.type == "cuda" and device.index is None:
            device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", "0")))
        torch.empty(1, device=device)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"this machine has no device {name!r}; try cpu, cuda or mps") from error
    return device


class TorchRunner:
    def __init__(
        self, spec: NetworkSpec, weights: Mapping[str, NDArray], device: torch.device
    ) -> None:
        self._network = load_network(spec, weights).to(device)
        self._device = device
        self._lock = threading.Lock()  # torch spreads one call over the whole device itself

    def __call__(self, batch: NDArray[np.uint8]) -> NDArray[np.float32]:
        half = torch.autocast("cuda", torch.float16, enabled=self._device.type == "cuda")
        with self._lock, torch.inference_mode(), half:
            return self._network(torch.tensor(batch, device=self._device)).float().cpu().numpy()
