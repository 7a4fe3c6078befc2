"""Run a network: compiled by ONNX Runtime on a CPU, by torch on anything else.

A warm CPU run never imports torch, which would take longer than all the rest.
"""

import hashlib
import json
import os
import platform
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np
import onnxruntime
from filelock import FileLock
from numpy.typing import NDArray

from petid.models.backbones import unpinned_digest
from petid.models.cache import cached, writable
from petid.models.card import NetworkSpec
from petid.models.session import open_session, run_session, signed_products_overflow
from petid.parallel import cores, in_worker

type Runner = Callable[[NDArray[np.uint8]], NDArray[np.float32]]
"""Takes N × size × size × RGB bytes; gives N rows."""

_GRAPH_VERSION = 4  # raise it when a network's code changes what it computes


def _may_have_gpu() -> bool:
    if sys.platform == "win32":
        return Path(os.environ.get("SYSTEMROOT", ""), "System32", "nvcuda.dll").exists()
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") == ""
    return not hidden and any(Path(node).exists() for node in ("/dev/nvidiactl", "/dev/dxg"))


def wanted_device(name: str) -> str:
    """PETID_DEVICE stands in for "auto"."""
    return (os.environ.get("PETID_DEVICE") or name) if name == "auto" else name


def make_runner(spec: NetworkSpec, weights: Mapping[str, NDArray], device: str) -> Runner:
    """PETID_RUNTIME=torch turns compilation off, which is how the two are compared."""
    device = wanted_device(device)
    forced = os.environ.get("PETID_RUNTIME") == "torch"
    if forced or (device != "cpu" and (device != "auto" or _may_have_gpu())):
        from petid.models.devices import choose_device
        from petid.models.torch_runtime import TorchRunner

        chosen = choose_device(device)
        if forced or chosen.type != "cpu":
            return TorchRunner(spec, weights, chosen)
    return CompiledRunner(spec, weights)


def _graph(spec: NetworkSpec, weights: Mapping[str, NDArray]) -> Path:
    # The machine is in the key because the check of reduced precision holds only where it ran.
    machine = [platform.machine(), signed_products_overflow()]
    identity = [_GRAPH_VERSION, onnxruntime.__version__, machine, asdict(spec)]
    digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode())
    digest.update(unpinned_digest(spec.frozen_backbone).encode())
    for name in sorted(weights):
        digest.update(weights[name].tobytes())
    return cached(f"{spec.kind}-{digest.hexdigest()[:20]}.onnx")


def is_compiled(spec: NetworkSpec, weights: Mapping[str, NDArray]) -> bool:
    return _graph(spec, weights).exists()


class CompiledRunner:
    def __init__(self, spec: NetworkSpec, weights: Mapping[str, NDArray]) -> None:
        self._spec, self._weights = spec, weights
        self._graph = _graph(spec, weights)
        self._sessions: dict[int, onnxruntime.InferenceSession] = {}
        self._lock = threading.Lock()

    def __call__(self, batch: NDArray[np.uint8]) -> NDArray[np.float32]:
        threads = 1 if in_worker() else cores()
        with self._lock:
            if threads not in self._sessions:
                self._sessions[threads] = self._open(threads)
        return run_session(self._sessions[threads], batch)

    def _open(self, threads: int) -> onnxruntime.InferenceSession:
        with suppress(Exception):  # absent or damaged; ONNX Runtime's errors share no other base
            return open_session(self._graph, threads)
        self._graph = writable(self._graph.parent) / self._graph.name
        with FileLock(self._graph.with_suffix(".lock")):
            with suppress(Exception):  # another process may have compiled it meanwhile
                return open_session(self._graph, threads)
            from petid.models.compile import compile_network

            compile_network(self._spec, self._weights, self._graph)
            return open_session(self._graph, threads)
