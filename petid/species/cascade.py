"""Cat or dog by a cascade: each stage passes the photos it is unsure of to a larger one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from petid.errors import PhotoError
from petid.media.decode import PhotoSource, Pixels, photo_name, read_photo, resize
from petid.media.find import gather
from petid.models.catalog import ModelChoice, open_model
from petid.models.folder import Model
from petid.models.head import head_logits
from petid.parallel import map_chunks
from petid.progress import Progress, silent

SUREST = 7.6  # logit of 0.9995: about one public label in 2,000 is itself wrong
_NEW_STAGE_SHARE = 0.7  # of the running logit


@dataclass(frozen=True)
class Score:
    photo: str
    verdict: Literal["cat", "dog", "neither", "error"]
    dog_probability: float | None  # given that it is one of the two
    reason: str = ""


def stage_input(source: PhotoSource, size: int) -> Pixels:
    """The whole photo, squashed: a centre crop would cut off pets at the edge."""
    return resize(read_photo(source, at_least=size * 2 // 3), size, size)


def blend(so_far: NDArray | None, logits: NDArray) -> NDArray:
    return logits if so_far is None else so_far + _NEW_STAGE_SHARE * (logits - so_far)


def likeness(outputs: NDArray, prototypes: NDArray) -> NDArray:
    """The cosine with the nearest of the typical training photos."""
    features = outputs[:, :-1]
    return (features @ prototypes.T).max(1) / np.linalg.norm(features, axis=1)


class Cascade:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._heads = {name: model.weights(f"{name}.head") for name in model.card.networks}

    def score(self, photos: Sequence[tuple[str, PhotoSource]]) -> list[Score]:
        card = self._model.card
        results: dict[int, Score] = {}
        running = np.zeros(len(photos))
        for depth, (name, spec) in enumerate(card.networks.items()):
            inputs = {}
            for index, (photo, source) in enumerate(photos):
                try:
                    if index not in results:
                        inputs[index] = stage_input(source, spec.size)
                except PhotoError as error:
                    results[index] = Score(photo, "error", None, str(error))
            if not inputs:
                break
            open_, head = list(inputs), self._heads[name]
            outputs = self._model.runner(name)(np.stack(list(inputs.values())))
            running[open_] = blend(running[open_] if depth else None, head_logits(outputs, head))
            logits = running[open_] * card.thresholds[f"{name}.calibration"]
            settled, foreign = np.ones(len(open_), bool), np.zeros(len(open_), bool)
            if depth < len(card.networks) - 1:
                settled = np.abs(logits) >= card.thresholds[f"{name}.sure"]
                settled &= outputs[:, -1] >= card.thresholds[f"{name}.pet"]
            elif "prototypes" in head:
                foreign = likeness(outputs, head["prototypes"]) < card.thresholds["neither"]
            for place in np.flatnonzero(settled):
                index = open_[place]
                results[index] = _verdict(photos[index][0], logits[place], bool(foreign[place]))
        return [results[index] for index in range(len(photos))]


def _verdict(photo: str, logit: float, foreign: bool) -> Score:
    probability = float(1 / (1 + np.exp(-np.clip(logit, -SUREST, SUREST))))
    if foreign:  # the head never saw such a photo, so most of its confidence is unearned
        return Score(photo, "neither", 0.5 + (probability - 0.5) / 2, "looks like no cat or dog")
    return Score(photo, "dog" if probability >= 0.5 else "cat", probability)


def score(
    photos: PhotoSource | Iterable[PhotoSource],
    model: ModelChoice = None,
    progress: Progress = silent,
) -> Iterator[Score]:
    """Score photos or folders; one result a photo, in order, as they are ready."""
    named = [(photo_name(source, index), source) for index, source in enumerate(gather(photos))]
    return map_chunks(Cascade(open_model("catdog", model)).score, named, "Scoring", progress)
