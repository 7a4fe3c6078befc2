"""Cat or dog by a cascade: each stage passes the photos it is unsure of to a larger one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from petid.errors import PhotoError
from petid.media.decode import PhotoSource, Pixels, photo_name, read_photo, resize, shrink
from petid.media.find import gather
from petid.models.catalog import ModelChoice, open_model
from petid.models.folder import Model
from petid.models.head import head_logits
from petid.parallel import map_chunks
from petid.progress import Progress, silent
from petid.species.thresholds import NeitherThresholds, ScreenThresholds, StageThresholds
from petid.species.upright import quarter_turns
from petid.species.videos import with_videos

JUDGE_SIZE = 224  # px
SUREST = 7.6  # logit of 0.9995: about one public label in 2,000 is itself wrong
_SEEN_A_PET = 0.5  # a rare breed is unlike the prototypes, but ImageNet knows it
_NEW_STAGE_SHARE = 0.7  # of the running logit


@dataclass(frozen=True)
class Score:
    photo: str
    verdict: Literal["cat", "dog", "neither", "error"]
    dog_probability: float | None  # given that it is one of the two
    reason: str = ""


def _decoded(source: PhotoSource, size: int) -> Pixels:
    """Reduced, but enough for inputs of this size and for the judge's: one decoding serves all."""
    size = max(size, JUDGE_SIZE)
    return shrink(read_photo(source, at_least=size * 2 // 3), 3 * size)


def stage_input(source: PhotoSource, size: int) -> Pixels:
    """The whole photo, squashed: a centre crop would cut off pets at the edge."""
    return resize(_decoded(source, size), size, size)


def blend(so_far: NDArray | None, logits: NDArray) -> NDArray:
    return logits if so_far is None else so_far + _NEW_STAGE_SHARE * (logits - so_far)


def likeness(outputs: NDArray, prototypes: NDArray) -> NDArray:
    """The cosine with the nearest of the typical training photos."""
    features = outputs[:, :-1].astype(np.float64)
    return (features @ prototypes.T).max(1) / np.linalg.norm(features, axis=1)


@dataclass(frozen=True)
class _Stage:
    name: str
    size: int
    head: dict[str, NDArray]  # without a "weight", the stage only looks for a pet
    thresholds: StageThresholds

    @property
    def knows_pets(self) -> bool:
        return isinstance(self.thresholds, ScreenThresholds) and self.thresholds.pet <= 1


class Cascade:
    def __init__(self, model: Model) -> None:
        self._model = model
        *screens, _ = model.card.networks
        self._stages = [
            _Stage(
                name,
                spec.size,
                model.weights(f"{name}.head"),
                model.thresholds(ScreenThresholds if name in screens else StageThresholds, name),
            )
            for name, spec in model.card.networks.items()
        ]
        self._largest = max(stage.size for stage in self._stages)
        self._believers = sum(stage.knows_pets for stage in self._stages)
        self._prototypes = self._stages[-1].head.get("prototypes")
        if self._prototypes is not None:
            self._least_likeness = model.thresholds(NeitherThresholds).neither

    def score(self, photos: Sequence[tuple[str, PhotoSource]]) -> list[Score]:
        results: dict[int, Score] = {}
        decoded: dict[int, Pixels] = {}
        for index, (photo, source) in enumerate(photos):
            try:
                decoded[index] = _decoded(source, self._largest)
            except PhotoError as error:
                results[index] = Score(photo, "error", None, str(error))
        running = np.zeros(len(photos))
        belief = np.zeros(len(photos))  # in a pet: the mean of the screens that know ImageNet
        for depth, stage in enumerate(self._stages):
            if not (open_ := [index for index in decoded if index not in results]):
                break
            run = self._model.runner(stage.name)
            views = np.stack([resize(decoded[index], stage.size, stage.size) for index in open_])
            outputs = run(views)
            if "weight" in stage.head:
                own = head_logits(outputs, stage.head)
                running[open_] = blend(running[open_] if depth else None, own)
            limits = stage.thresholds
            logits = running[open_] * limits.calibration
            settled, foreign = np.ones(len(open_), bool), np.zeros(len(open_), bool)
            if isinstance(limits, ScreenThresholds):
                settled = (np.abs(logits) >= limits.sure) & (outputs[:, -1] >= limits.pet)
                if stage.knows_pets:
                    belief[open_] += outputs[:, -1] / self._believers
            elif self._prototypes is not None:
                foreign = likeness(outputs, self._prototypes) < self._least_likeness
                foreign &= belief[open_] < _SEEN_A_PET
            for place in np.flatnonzero(settled):
                index = open_[place]
                results[index] = _verdict(photos[index][0], logits[place], bool(foreign[place]))
            for place in np.flatnonzero(~settled) if "turns" in stage.head else ():
                turns = quarter_turns(views[place], outputs[place], run, stage.head["turns"])
                decoded[open_[place]] = np.rot90(decoded[open_[place]], -turns)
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
    work = partial(with_videos, Cascade(open_model("catdog", model)).score)
    return map_chunks(work, named, "Scoring", progress)
