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
# GNOME writes a SOCKS proxy's address in a way that HTTPX refuses, which would stop the app.
for _name in ("ALL_PROXY", "all_proxy"):
    if os.environ.get(_name, "").startswith("socks://"):
        os.environ[_name] = os.environ[_name].replace("socks", "socks5", 1)

__version__ = "0.2.0"

# Imported on first use, so that `petid --help` does not wait for NumPy.
_HOMES = {
    "Claim": "registry.claim_results",
    "Record": "store.records",
    "Registry": "registry.registry",
    "TrainOptions": "training.run",
    "draw_evidence": "reports.evidence",
    "draw_nose": "datasets.drawn",
    "embed": "registry.embedding",
    "evaluate_catdog": "evaluation.catdog",
    "evaluate_gallery": "evaluation.own_gallery",
    "evaluate_locator": "evaluation.locator",
    "evaluate_looks": "evaluation.looks",
    "evaluate_nose": "evaluation.nose",
    "locate": "traits.nose.locate",
    "open_model": "models.catalog",
    "score": "species.cascade",
    "train_catdog": "training.recipes.catdog.train",
    "train_locator": "training.recipes.locator.train",
    "train_looks": "training.recipes.looks.train",
    "train_nose": "training.recipes.nose.train",
    "verify": "registry.comparing",
    "verify_pairs": "registry.comparing",
}
__all__ = ["PetidError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"petid has no {name!r}")
    return getattr(import_module(f"petid.{_HOMES[name]}"), name)
