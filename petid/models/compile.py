"""Turn a network into an ONNX graph, in 8 bits where that is checked to do no harm."""

import logging
import shutil
import tempfile
import threading
import warnings
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from onnxruntime.quantization import quantize_dynamic

from petid.atomic import replacing
from petid.datasets.drawn import draw_nose
from petid.errors import ModelError
from petid.models.card import NetworkSpec
from petid.models.networks import is_transformer, load_network
from petid.models.session import open_session, run_session

_LEAST_COSINE = 0.98  # with torch's output, on every probe
_exporting = threading.Lock()  # the exporter keeps global state


def agrees(graph: Path, probes: NDArray[np.uint8], expected: NDArray[np.float32]) -> bool:
    actual = run_session(open_session(graph, 1), probes).reshape(len(probes), -1)
    wanted = expected.reshape(len(probes), -1)
    lengths = np.linalg.norm(actual, axis=1) * np.linalg.norm(wanted, axis=1)
    return bool(np.all((actual * wanted).sum(1) >= _LEAST_COSINE * lengths))


def compile_network(spec: NetworkSpec, weights: Mapping[str, NDArray], target: Path) -> None:
    probes = np.stack([draw_nose(dog, side=spec.size) for dog in range(3)])
    with _exporting, tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        network = load_network(spec, weights)
        with torch.no_grad():
            expected = network(torch.from_numpy(probes)).numpy()
        exact, reduced = Path(scratch, "exact.onnx"), Path(scratch, "reduced.onnx")
        torch.onnx.export(
            network,
            (torch.from_numpy(probes[:1]),),
            exact,
            input_names=["pixels"],
            dynamic_axes={"pixels": {1: "height", 2: "width"}} if network.any_size else None,
            dynamo=False,
        )
        candidates = [exact]
        # Convolutions drift in 8 bits, and run no faster.
        if network.bears_8_bits and is_transformer(network):
            logging.disable(logging.WARNING)
            # 7-bit weights: a CPU without VNNI overflows on 8-bit products.
            quantize_dynamic(
                exact, reduced, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True
            )
            logging.disable(logging.NOTSET)
            candidates.insert(0, reduced)
        best = next((graph for graph in candidates if agrees(graph, probes, expected)), None)
        if best is None:
            raise ModelError(f"{spec.backbone} compiles wrongly here; set PETID_RUNTIME=torch")
        with replacing(target) as draft:
            shutil.copyfile(best, draft)
