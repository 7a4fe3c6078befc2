"""What a card records so that a run can be repeated."""

import hashlib
import platform
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

from petid import __version__
from petid.media.decode import photo_digest
from petid.models.backbones import find_backbone
from petid.models.card import Card, Provenance
from petid.parallel import map_each

type Examples = Iterable[tuple[Path, object]]
"""Photos with their labels."""

_LIBRARIES = ("torch", "timm", "albumentations", "numpy", "onnxruntime", "pillow")


def data_digest(examples: Examples) -> str:
    """Of the photos' bytes and their labels, whatever their names and order."""
    lines = map_each(lambda pair: f"{photo_digest(pair[0])} {pair[1]}\n", list(examples))
    text = "".join(sorted(lines)).encode(errors="surrogatepass")
    return hashlib.sha256(text).hexdigest() if text else ""


def provenance(card: Card, command: str, examples: Examples) -> Provenance:
    versions = {"petid": __version__, "python": platform.python_version()}
    versions |= {library: version(library) for library in _LIBRARIES}
    frozen = {spec.frozen_backbone for spec in card.networks.values()} - {""}
    backbones = {name: find_backbone(name).sha256 for name in sorted(frozen)}
    return Provenance(command, data_digest(examples), versions, backbones)
