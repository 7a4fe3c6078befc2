"""Turn a network into an ONNX graph, in 8 bits where that is checked to do no harm."""

import logging
import re
import shutil
import tempfile
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn

from petid.atomic import replacing
from petid.datasets.drawn import draw_nose
from petid.errors import ModelError
from petid.models.card import NetworkSpec
from petid.models.evening import evened_out, watch_dense_layers
from petid.models.networks import is_transformer, load_network
from petid.models.networks.base import Network
from petid.models.session import open_session, run_session, signed_products_overflow

_LEAST_COSINE, _LEAST_EVENED_COSINE = 0.98, 0.999  # with torch's output, on every probe
_PROBES, _EVENING_PROBES = 3, 12
_SPARED = 3  # layers
_SMALL = 160  # px up to which a convolutional network gains from batches
_exporting = threading.Lock()  # the exporter keeps global state


def agrees(
    graph: Path,
    probes: NDArray[np.uint8],
    expected: NDArray[np.float32],
    least: float = _LEAST_COSINE,
) -> bool:
    actual = run_session(open_session(graph, 1), probes).reshape(len(probes), -1)
    wanted = expected.reshape(len(probes), -1)
    lengths = np.linalg.norm(actual, axis=1) * np.linalg.norm(wanted, axis=1)
    return bool(np.all((actual * wanted).sum(1) >= least * lengths))


def _spikiest_nodes(graph: Path, network: Network, probes: NDArray[np.uint8]) -> list[str]:
    """One huge input, as DINOv2-B has, rounds all the others to zero."""
    peaks: dict[str, float] = {}

    def note(name: str, _: nn.Module, inputs: tuple[Tensor]) -> None:
        peaks[name] = float(inputs[0].abs().max() / inputs[0].abs().mean())

    watch_dense_layers(network, torch.from_numpy(probes), note)
    worst = sorted(peaks, key=lambda name: -peaks[name])[:_SPARED]
    # backbone.blocks.8.mlp.fc2 is exported as …/blocks.8/mlp/fc2/MatMul
    ends = tuple(re.sub(r"\.(?!\d)", "/", n).removeprefix("backbone") + "/MatMul" for n in worst)
    return [node.name for node in onnx.load(graph).graph.node if node.name.endswith(ends)]


def _drawn(dogs: range, size: int) -> NDArray[np.uint8]:
    return np.stack([draw_nose(dog, side=size) for dog in dogs])


def _export(network: Network, size: int, graph: Path) -> Path:
    free = {1: "height", 2: "width"} if network.any_size else {}
    if size <= _SMALL and not network.any_size and not is_transformer(network):
        free = {0: "photos"}
    torch.onnx.export(
        network,
        (torch.zeros(1, size, size, 3, dtype=torch.uint8),),
        graph,
        input_names=["pixels"],
        dynamic_axes={"pixels": free},
        dynamo=False,
    )
    return graph


def _in_8_bits(graph: Path, seven_bit_weights: bool, spared: Sequence[str] = ()) -> Path:
    """Without VNNI, full bytes must be unsigned, which is slower; seven bits cannot overflow."""
    unsigned = not seven_bit_weights and signed_products_overflow()
    model, reduced = onnx.load(graph), graph.with_stem("reduced")
    logging.disable(logging.WARNING)
    quantize_dynamic(
        model,
        reduced,
        op_types_to_quantize=["MatMul"],
        per_channel=True,
        reduce_range=seven_bit_weights,
        weight_type=QuantType.QUInt8 if unsigned else QuantType.QInt8,
        extra_options={"WeightSymmetric": True},
        nodes_to_exclude=[*spared, *(n.name for n in model.graph.node if "/mixer/" in n.name)],
    )
    logging.disable(logging.NOTSET)
    return reduced


def _candidates(
    network: Network, probes: NDArray[np.uint8], scratch: Path
) -> Iterator[tuple[Path, float]]:
    """Graphs, the quickest first, and how closely each must agree with torch."""
    graph, size = scratch / "exact.onnx", probes.shape[1]
    # Convolutions drift in 8 bits, and run no faster.
    if is_transformer(network) and network.bears != "32 bits":
        if network.bears == "8 bits":
            yield _in_8_bits(_export(network, size, graph), True), _LEAST_COSINE
            yield _in_8_bits(graph, True, _spikiest_nodes(graph, network, probes)), _LEAST_COSINE
        others = _drawn(range(_PROBES, _PROBES + _EVENING_PROBES), size)
        evened = _export(evened_out(network, torch.from_numpy(others)), size, graph)
        yield _in_8_bits(evened, False), _LEAST_EVENED_COSINE
    yield _export(network, size, graph), _LEAST_COSINE


def compile_network(spec: NetworkSpec, weights: Mapping[str, NDArray], target: Path) -> None:
    probes = _drawn(range(_PROBES), spec.size)
    with _exporting, tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        network = load_network(spec, weights)
        with torch.no_grad():
            expected = network(torch.from_numpy(probes)).numpy()
        for graph, least in _candidates(network, probes, Path(scratch)):
            if agrees(graph, probes, expected, least):
                with replacing(target) as draft:
                    shutil.copyfile(graph, draft)
                return
    raise ModelError(f"{spec.backbone} compiles wrongly here; set PETID_RUNTIME=torch")
