"""Open and run a compiled graph."""

from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray


def open_session(graph: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # Idle threads that spin would take the cores from the next stage of the pipeline.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def run_session(
    session: onnxruntime.InferenceSession, batch: NDArray[np.uint8]
) -> NDArray[np.float32]:
    """One photo at a time: as fast on a CPU, and no result depends on its neighbours."""
    return np.concatenate([session.run(None, {"pixels": photo[None]})[0] for photo in batch])
