"""card.json: what a model is, where it came from and how well it did."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

FORMAT_VERSION = 2
CELL = 14  # px of a locator's input for each cell of its output


@dataclass(frozen=True)
class NetworkSpec:
    """One network of a model. Each takes RGB bytes and scales them itself."""

    kind: str  # a key of petid.models.networks.KINDS
    size: int  # px of the square input
    backbone: str = ""  # a timm name, or a folder that timm can load
    trained: bool = False  # whether the backbone's weights are in the model folder, or its own
    options: dict[str, Any] = field(default_factory=dict)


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
    history: list[dict[str, Any]] = field(
        default_factory=list
    )  # a row for each epoch of each stage
    outdone: str = (
        ""  # why commands pass this model over, if it validated worse than the one in use
    )
    fingerprint: str = ""  # of networks, labels and weights; saving sets it
    format_version: int = FORMAT_VERSION

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=1) + "\n"

    @classmethod
    def from_json(cls, text: str) -> Card:
        fields = json.loads(text)
        if fields["format_version"] > FORMAT_VERSION:
            raise ValueError(f"format {fields['format_version']} needs a newer petid")
        if fields["format_version"] < FORMAT_VERSION:
            raise ValueError(f"format {fields['format_version']} describes other networks")
        networks = {name: NetworkSpec(**spec) for name, spec in fields["networks"].items()}
        return cls(**{**fields, "networks": networks})
