"""petid: cat or dog, and which dog."""

import os
from importlib import import_module
from typing import Any

from petid.errors import PetidError

# These libraries phone home at import unless told not to.
os.environ.setdefault("NO_ALBUMENTATIONS_UPDATE", "1")
os.environ.setdefault("GRADIO_ANALYTICS_ENABLED", "False")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

__version__ = "0.1.0"

# Imported on first use, so that `petid --help` does not wait for NumPy.
_HOMES = {
    "Record": "gallery.records",
    "Registry": "registry.registry",
    "TrainOptions": "training.run",
    "draw_evidence": "reports.evidence",
    "draw_nose": "photos.drawn",
    "evaluate_catdog": "evaluation.catdog",
    "evaluate_locator": "evaluation.locator",
    "evaluate_nose": "evaluation.nose",
    "locate": "nose.locate",
    "open_model": "models.store",
    "score": "species.cascade",
    "train_catdog": "training.catdog",
    "train_locator": "training.locator",
    "train_nose": "training.nose",
    "verify": "registry.comparing",
    "verify_pairs": "registry.comparing",
}
__all__ = ["PetidError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"petid has no {name!r}")
    return getattr(import_module(f"petid.{_HOMES[name]}"), name)
