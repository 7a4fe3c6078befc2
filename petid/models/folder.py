"""A model in memory and as a folder: card.json beside model.safetensors."""

import hashlib
import json
import threading
from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from petid.atomic import replacing
from petid.errors import ModelError
from petid.models.backbones import PINS, find_backbone, unpinned_digest
from petid.models.card import Card
from petid.models.runtime import Runner, is_compiled, make_runner
from petid.models.thresholds import read_thresholds
from petid.progress import Progress, silent

CARD, WEIGHTS = "card.json", "model.safetensors"


def grouped(group: str, arrays: Mapping[str, NDArray]) -> dict[str, NDArray]:
    """Name arrays as `Model.weights(group)` finds them. A network's group is its name."""
    return {f"{group}/{name}": array for name, array in arrays.items()}


def write_model(folder: Path, files: Mapping[str, bytes]) -> None:
    for name in (WEIGHTS, CARD):  # a folder counts as a model once it has a card
        with replacing(folder / name) as draft:
            draft.write_bytes(files[name])


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _unusable(folder: Path | None, cause: Exception) -> ModelError:
    where = f" in {folder}" if folder else ""
    return ModelError(f"cannot use the model{where} ({cause}); restore it or train it again")


class Model:
    """A card with its weights. `device` is "auto" or a torch device's name."""

    def __init__(
        self,
        card: Card,
        arrays: Mapping[str, NDArray],
        folder: Path | None = None,
        device: str = "auto",
    ) -> None:
        self._arrays = {name: np.require(array, requirements="C") for name, array in arrays.items()}
        digest = hashlib.sha256(safetensors.numpy.save(self._arrays))
        networks = {name: asdict(spec) for name, spec in card.networks.items()}
        digest.update(json.dumps([networks, card.labels], sort_keys=True).encode())
        self.card = replace(card, fingerprint=digest.hexdigest()[:16])
        self.folder = folder
        self.device = device
        self._runners: dict[str, Runner] = {}
        self._lock = threading.Lock()

    @classmethod
    def load(cls, folder: Path, device: str = "auto") -> Model:
        if not (folder / CARD).is_file():
            raise ModelError(f"{folder} is not a model folder: it has no {CARD}")
        try:
            card = Card.from_json((folder / CARD).read_text(encoding="utf-8-sig"))
            model = cls(card, safetensors.numpy.load_file(folder / WEIGHTS), folder, device)
            if model.card.fingerprint != card.fingerprint:
                raise ValueError("its weights are not the ones on its card")
        except (
            OSError,
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
            safetensors.SafetensorError,
        ) as error:
            raise _unusable(folder, error) from error
        return model

    @cached_property
    def feature_fingerprint(self) -> str:
        """Of all that makes its outputs. With pinned backbones alone, it is the card's own."""
        digests = "".join(map(unpinned_digest, self._frozen_backbones))
        return _short_hash(self.card.fingerprint + digests) if digests else self.card.fingerprint

    @property
    def threshold_fingerprint(self) -> str:
        thresholds = sorted((name, float(value)) for name, value in self.card.thresholds.items())
        return _short_hash(json.dumps(thresholds))

    @property
    def _frozen_backbones(self) -> list[str]:
        return sorted({spec.frozen_backbone for spec in self.card.networks.values()} - {""})

    def thresholds[Kind](self, kind: type[Kind], network: str = "") -> Kind:
        """The model's own thresholds, or one network's, as the dataclass `kind`."""
        try:
            return read_thresholds(kind, self.card.thresholds, network)
        except ValueError as error:
            raise _unusable(self.folder, error) from error

    def fetch(self) -> None:
        """Download now what any of its networks could need later, perhaps with no connection."""
        for name, spec in self.card.networks.items():
            if spec.frozen_backbone and not is_compiled(spec, self.weights(name)):
                find_backbone(spec.frozen_backbone)

    def files(self) -> dict[str, bytes]:
        return {WEIGHTS: safetensors.numpy.save(self._arrays), CARD: self.card.to_json().encode()}

    def save(self, folder: Path) -> None:
        write_model(folder, self.files())

    def with_card(self, card: Card) -> Model:
        """The same weights under new thresholds or figures."""
        return Model(card, self._arrays, self.folder, self.device)

    def weights(self, group: str) -> dict[str, NDArray]:
        prefix = f"{group}/"
        return {
            name.removeprefix(prefix): array
            for name, array in self._arrays.items()
            if name.startswith(prefix)
        }

    def runner(self, name: str) -> Runner:
        """The named network, ready to run; made on first use."""
        with self._lock:
            if not self._runners:
                self.fetch()
            if name not in self._runners:
                spec = self.card.networks[name]
                self._runners[name] = make_runner(spec, self.weights(name), self.device)
            return self._runners[name]

    def prepare(self, progress: Progress = silent) -> None:
        """Fetch every backbone, as training needs even a compiled one, and compile the networks."""
        for done, (name, spec) in enumerate(self.card.networks.items()):
            progress(f"Preparing the {self.card.task} model", done, len(self.card.networks))
            if spec.frozen_backbone or spec.backbone in PINS:
                find_backbone(spec.backbone)
            self.runner(name)(np.zeros((1, spec.size, spec.size, 3), np.uint8))

    def __str__(self) -> str:
        return f"{self.card.task} model {self.card.fingerprint[:8]} ({self.folder or 'unsaved'})"
