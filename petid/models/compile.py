"""Turn a network into an ONNX graph, in 8 bits where that is checked to do no harm."""

import logging
import re
import shutil
import tempfile
import threading
import warnings
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn

from petid.atomic import replacing
from petid.datasets.drawn import draw_nose
from petid.errors import ModelError
from petid.models.card import NetworkSpec
from petid.models.networks import is_transformer, load_network
from petid.models.networks.base import Network
from petid.models.session import open_session, run_session

_LEAST_COSINE = 0.98  # with torch's output, on every probe
_SPARED = 3  # layers
_exporting = threading.Lock()  # the exporter keeps global state


def agrees(graph: Path, probes: NDArray[np.uint8], expected: NDArray[np.float32]) -> bool:
    actual = run_session(open_session(graph, 1), probes).reshape(len(probes), -1)
    wanted = expected.reshape(len(probes), -1)
    lengths = np.linalg.norm(actual, axis=1) * np.linalg.norm(wanted, axis=1)
    return bool(np.all((actual * wanted).sum(1) >= _LEAST_COSINE * lengths))


def _spikiest_nodes(graph: Path, network: Network, probes: NDArray[np.uint8]) -> list[str]:
    """One huge input, as DINOv2-B has, rounds all the others to zero."""
    peaks: dict[str, float] = {}

    def note(name: str, _: nn.Module, inputs: tuple[Tensor]) -> None:
        peaks[name] = float(inputs[0].abs().max() / inputs[0].abs().mean())

    for name, layer in network.named_modules():
        if isinstance(layer, nn.Linear):
            layer.register_forward_pre_hook(partial(note, name))
    with torch.no_grad():
        network(torch.from_numpy(probes))
    worst = sorted(peaks, key=lambda name: -peaks[name])[:_SPARED]
    # backbone.blocks.8.mlp.fc2 is exported as …/blocks.8/mlp/fc2/MatMul
    ends = tuple(re.sub(r"\.(?!\d)", "/", n).removeprefix("backbone") + "/MatMul" for n in worst)
    return [node.name for node in onnx.load(graph).graph.node if node.name.endswith(ends)]


def _in_8_bits(
    exact: Path, reduced: Path, network: Network, probes: NDArray[np.uint8]
) -> Iterator[Path]:
    """First with every dense layer reduced, then with the spikiest spared."""
    for spare in (False, True):
        logging.disable(logging.WARNING)
        quantize_dynamic(
            exact,
            reduced,
            op_types_to_quantize=["MatMul"],
            per_channel=True,
            reduce_range=True,  # 7-bit weights: a CPU without VNNI overflows on 8-bit products
            nodes_to_exclude=_spikiest_nodes(exact, network, probes) if spare else [],
        )
        logging.disable(logging.NOTSET)
        yield reduced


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
        candidates: Iterable[Path] = [exact]
        # Convolutions drift in 8 bits, and run no faster.
        if network.bears_8_bits and is_transformer(network):
            candidates = chain(_in_8_bits(exact, reduced, network, probes), candidates)
        best = next((graph for graph in candidates if agrees(graph, probes, expected)), None)
        if best is None:
            raise ModelError(f"{spec.backbone} compiles wrongly here; set PETID_RUNTIME=torch")
        with replacing(target) as draft:
            shutil.copyfile(best, draft)
