"""Run a network with torch: half precision on CUDA, full precision elsewhere."""

import threading
from collections.abc import Mapping

import numpy as np
import torch
from numpy.typing import NDArray

from petid.errors import ModelError
from petid.models.card import NetworkSpec
from petid.models.devices import is_out_of_memory
from petid.models.networks import load_network
from petid.parallel import cores

_GPU_BATCH = 16


class TorchRunner:
    """Kernels, and so last digits, follow a batch's shape; every batch is given the same one."""

    def __init__(
        self, spec: NetworkSpec, weights: Mapping[str, NDArray], device: torch.device
    ) -> None:
        torch.set_num_threads(min(torch.get_num_threads(), cores()))
        self._network = load_network(spec, weights)
        self._device = device
        # The locator's views differ in shape and come singly, so padding would be all waste.
        self.batch_size = 1 if device.type == "cpu" or self._network.any_size else _GPU_BATCH
        self._lock = threading.Lock()  # torch spreads one call over the whole device itself
        self._placed = False

    def __call__(self, batch: NDArray[np.uint8]) -> NDArray[np.float32]:
        with self._lock:
            while True:
                try:
                    starts = range(0, len(batch), self.batch_size)
                    return np.concatenate([self._run(batch[at:]) for at in starts])
                except RuntimeError as error:
                    if not is_out_of_memory(error):
                        raise
                    if self.batch_size == 1:
                        raise ModelError(
                            f"{self._device} is out of memory; free some, or use the CPU"
                        ) from error
                    self.batch_size //= 2

    def _run(self, photos: NDArray[np.uint8]) -> NDArray[np.float32]:
        """The first `batch_size` of them, repeated if there are fewer."""
        if not self._placed:  # the weights themselves may not fit
            self._network.to(self._device)
            self._placed = True
        full = np.resize(photos[: self.batch_size], (self.batch_size, *photos.shape[1:]))
        half = torch.autocast("cuda", torch.float16, enabled=self._device.type == "cuda")
        with torch.inference_mode(), half:
            outputs = self._network(torch.tensor(full, device=self._device))
            return outputs[: len(photos)].float().cpu().numpy()
