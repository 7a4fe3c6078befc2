"""card.json: what a model is, where it came from and how well it did."""

import json
import math
from dataclasses import asdict, dataclass, field
from typing import Any

import msgspec

FORMAT_VERSION = 3
_OLDEST_FORMAT = 2  # format 3 only adds to it
CELL = 14  # px of a locator's input for each cell of its output


@dataclass(frozen=True)
class NetworkSpec:
    """One network of a model. Each takes RGB bytes and scales them itself."""

    kind: str  # a key of petid.models.networks.KINDS
    size: int  # px of the square input
    backbone: str = ""  # a timm name, or a folder that timm can load
    trained: bool = False  # whether the backbone's weights are in the model folder, or its own
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def frozen_backbone(self) -> str:
        """The backbone whose own weights it needs besides the model's, if any."""
        return "" if self.trained else self.backbone


@dataclass(frozen=True)
class Provenance:
    command: str
    data_sha256: str  # of the photos, held-out ones too, with their labels
    versions: dict[str, str]
    backbones: dict[str, str]  # the SHA-256 of each frozen one


@dataclass(frozen=True)
class Card:
    task: str
    recipe: str
    networks: dict[str, NetworkSpec]
    labels: list[str] = field(default_factory=list)
    thresholds: dict[str, float] = field(default_factory=dict)
    data: str = ""
    terms: str = ""
    figures: dict[str, float] = field(default_factory=dict)
    history: list[dict[str, Any]] = field(default_factory=list)  # a row an epoch of each stage
    outdone: str = ""  # why commands pass it over, if it did not beat the model in use
    provenance: Provenance | None = None
    fingerprint: str = ""  # of networks, labels and weights; saving sets it
    format_version: int = FORMAT_VERSION

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=1) + "\n"

    @classmethod
    def from_json(cls, text: str) -> Card:
        fields = json.loads(text)
        if fields["format_version"] > FORMAT_VERSION:
            raise ValueError(f"format {fields['format_version']} needs a newer petid")
        if fields["format_version"] < _OLDEST_FORMAT:
            raise ValueError(f"format {fields['format_version']} describes other networks")
        card = msgspec.convert(fields | {"format_version": FORMAT_VERSION}, cls)
        unknown = set(fields) - set(vars(card))
        for name, spec in card.networks.items():
            unknown |= set(fields["networks"][name]) - set(vars(spec))
        if unknown:
            raise ValueError(f"its card has the unknown field {min(unknown)}")
        for name, value in card.thresholds.items():
            if not math.isfinite(value):
                raise ValueError(f"its threshold {name} is {value}")
            if (network := name.rpartition(".")[0]) and network not in card.networks:
                raise ValueError(f"its threshold {name} belongs to none of its networks")
        return card
