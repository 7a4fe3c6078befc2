"""What all visitors share. Nothing here belongs to one visitor: that stays in the browser."""

import threading
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from petid.datasets.drawn import draw_nose
from petid.errors import ModelError, PetidError
from petid.models.catalog import ModelChoice, open_model
from petid.models.folder import Model
from petid.progress import Progress
from petid.registry.registry import Registry
from petid.registry.results import Finding
from petid.registry.samples import NAMES, enroll_samples
from petid.species.cascade import Score
from petid.store.gallery import Place
from petid.ui.downloads import Downloads
from petid.ui.jobs import Jobs
from petid.ui.recent import Recent
from petid.ui.scratch import Scratch
from petid.ui.uploads import Uploads

_SCORES_KEPT = 5000


class Workspace:
    def __init__(self, gallery: Place, scratch: Scratch, model: ModelChoice = None) -> None:
        self.registry = Registry(gallery, model=model)
        self.gallery = self.registry.gallery
        self.scratch = scratch
        self.uploads, self.downloads = Uploads(scratch.shared), Downloads(scratch.shared)
        self.jobs, self.scores = Jobs(), Recent[Path, Score](_SCORES_KEPT)
        self.model_asked_for = model
        self.findings: list[Finding] | None = None  # of the latest audit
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

    def prepare(self, progress: Progress) -> None:
        """Describe photos anew if the model has changed. Records need no model, so one that is
        missing stops the app only if it was asked for.
        """
        try:
            if self.model_asked_for:
                self.registry.model_in_use()
            self.registry.prepare(progress)
        except ModelError:
            if self.model_asked_for:
                raise

    def warm_up(self) -> None:
        """Load what the first photo would wait for. A failure is reported when it matters."""
        with suppress(PetidError):
            list(self.registry.match(draw_nose(0)))
        with suppress(PetidError):
            for model in (self.species_model, self.registry.looks_model):
                for network in model.card.networks:
                    model.runner(network)
