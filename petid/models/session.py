"""Open and run a compiled graph."""

from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

_SMALL_BATCH = 8

# g(uint8[4,4] a, int8[4,4] b) => (int32[4,4] c) { c = MatMulInteger(a, b) }, ready made because
# importing onnx takes 0.2 s.
_PRODUCT = bytes.fromhex(
    "08073a5e0a1a0a01610a0162120163220d4d61744d756c496e74656765723a001201675a130a0161120e0a0c0802"
    "12080a0208040a0208045a130a0162120e0a0c080312080a0208040a02080462130a0163120e0a0c080612080a02"
    "08040a02080442040a00100d"
)


def open_session(graph: Path | bytes, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # Idle threads that spin would take the cores from the next stage of the pipeline.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def run_session(
    session: onnxruntime.InferenceSession, batch: NDArray[np.uint8]
) -> NDArray[np.float32]:
    """One photo at a time, but for small networks, whose time goes on reading their weights."""
    if isinstance(session.get_inputs()[0].shape[0], int):
        return np.concatenate([session.run(None, {"pixels": photo[None]})[0] for photo in batch])
    # A lone row is multiplied by another routine, which would change its last digits.
    rows = batch if len(batch) > 1 else batch.repeat(2, 0)
    parts = np.array_split(rows, -(-len(rows) // _SMALL_BATCH))
    return np.concatenate([session.run(None, {"pixels": part})[0] for part in parts])[: len(batch)]


@cache
def signed_products_overflow() -> bool:
    """Whether sums of byte products are cut off at 16 bits, as on x86 without VNNI."""
    factors = {"a": np.full((4, 4), 255, np.uint8), "b": np.full((4, 4), 127, np.int8)}
    return bool(np.any(open_session(_PRODUCT, 1).run(None, factors)[0] != 4 * 255 * 127))
