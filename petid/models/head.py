"""A linear head on the outputs of a "pooled" network, whose last column is no feature."""

import numpy as np
from numpy.typing import NDArray


def head_logits(outputs: NDArray, head: dict[str, NDArray]) -> NDArray:
    # A matrix product's last digit would depend on how many photos share its batch.
    return (outputs[:, :-1].astype(np.float64) * head["weight"]).sum(1) + head["bias"]
