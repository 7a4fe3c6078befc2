"""Stand a pet up that lies sideways or upside down: the frozen stages know upright ones best."""

import numpy as np
from numpy.typing import NDArray

from petid.media.decode import Pixels
from petid.models.runtime import Runner

_CLEAR = 9.0  # logit above that of upright, over four looks; 0.6% of upright pets reach it


def quarter_turns(view: Pixels, outputs: NDArray, run: Runner, head: NDArray) -> int:
    """Anticlockwise. `outputs` are the view's; a suspect is looked at each other way up too."""

    def logits(row: NDArray) -> NDArray:
        return head[:, :-1] @ row[:-1] + head[:, -1]

    votes = logits(outputs)
    if not votes.argmax():
        return 0
    others = run(np.stack([np.rot90(view, turns) for turns in (1, 2, 3)]))
    for turns, row in enumerate(others, start=1):
        votes += np.roll(logits(row), -turns)
    return int(votes.argmax()) if votes.max() - votes[0] > _CLEAR else 0
