"""What all visitors share: the registry, the models and the drawn sample dogs."""

import threading
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from petid.datasets.drawn import draw_nose
from petid.errors import PetidError
from petid.models.catalog import open_model
from petid.models.folder import Model
from petid.progress import Progress
from petid.registry.registry import Registry
from petid.registry.samples import NAMES, enroll_samples
from petid.ui.scratch import Scratch


class Workspace:
    def __init__(self, gallery: Path | None, scratch: Scratch) -> None:
        self.registry = Registry(gallery)
        self.gallery = self.registry.gallery
        self.scratch = scratch
        self._samples: Registry | None = None
        self._samples_lock = threading.Lock()

    def close(self) -> None:
        self.registry.close()
        if self._samples:
            self._samples.close()

    @cached_property
    def species_model(self) -> Model:
        return open_model("catdog")

    def samples(self, progress: Progress) -> Registry:
        """The drawn dogs, in a gallery of their own that ends with the app."""
        with self._samples_lock:
            if not self._samples:
                path = self.scratch.private / "samples.db"
                self._samples = Registry(path, model=self.registry.model)
            if self._samples.gallery.count() < len(NAMES):
                enroll_samples(self._samples, progress=progress)
            return self._samples

    def warm_up(self) -> None:
        """Load what the first photo would wait for. A failure is reported when it matters."""
        with suppress(PetidError):
            list(self.registry.match(draw_nose(0), cropped=True))
            self.registry.capture(draw_nose(0))
        with suppress(PetidError):
            for network in self.species_model.card.networks:
                self.species_model.runner(network)
