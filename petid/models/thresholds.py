"""A card's thresholds as typed values. The code that uses them declares them, as a dataclass."""

from collections.abc import Mapping
from dataclasses import MISSING, asdict, fields
from typing import Any


def read_thresholds[Kind](kind: type[Kind], stored: Mapping[str, float], network: str = "") -> Kind:
    """One network's thresholds, stored as `network.name`; without a network, the model's own."""
    prefix = f"{network}." if network else ""
    given = {
        key.removeprefix(prefix): value
        for key, value in stored.items()
        if key.rpartition(".")[0] == network
    }
    required = {each.name: each.default is MISSING for each in fields(kind)}  # type: ignore[arg-type]
    faults = [f"has the unknown threshold {prefix}{name}" for name in given if name not in required]
    faults += [
        f"lacks the threshold {prefix}{name}"
        for name in required
        if required[name] and name not in given
    ]
    if faults:
        raise ValueError(f"its card {' and '.join(faults)}")
    return kind(**given)


def stored_thresholds(thresholds: Any, network: str = "") -> dict[str, float]:
    """The other way: a dataclass as a card holds it. A field that is None is left out."""
    prefix = f"{network}." if network else ""
    return {prefix + name: value for name, value in asdict(thresholds).items() if value is not None}
