"""A gallery together with the model that it was built with."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from petid.errors import GalleryError, ModelError
from petid.models.catalog import ModelChoice, find_model, keep, open_model
from petid.models.folder import Model
from petid.registry.capture import FeatureExtractor
from petid.registry.gallery_index import GalleryIndex, IndexCache
from petid.store.gallery import Gallery


@dataclass(frozen=True)
class GalleryContext:
    gallery: Gallery
    model: Model
    extractor: FeatureExtractor
    index_cache: IndexCache

    @classmethod
    def of(cls, gallery: Gallery, model: Model, locator: ModelChoice) -> GalleryContext:
        return cls(gallery, model, FeatureExtractor(model, locator), IndexCache(gallery, model))

    def _check_model(self) -> None:
        if (bound := _bound_model(self.gallery)) and bound[0] != self.model.card.fingerprint:
            raise GalleryError("the gallery has just moved to another model; try again")

    @contextmanager
    def reading(self) -> Iterator[GalleryIndex | None]:
        with self.gallery.snapshot():
            self._check_model()
            yield self.index_cache.current()

    def bind(self) -> None:
        """Make this the gallery's model, inside a transaction."""
        bound = self.gallery.derived.model()
        if not bound or bound[0] != self.model.card.fingerprint:
            self.gallery.derived.set_model(self.model.card.fingerprint, keep(self.model))
            self.gallery.derived.set_adaptation(None)

    @contextmanager
    def adding(self, refit: bool | None = None) -> Iterator[None]:
        """One transaction in which photos may be added; they can be searched when it ends."""
        with self.gallery.transaction():
            self._check_model()
            self.bind()
            newest = self.gallery.derived.newest_photo_id()
            yield
            self.index_cache.settle(newest, refit)


def _bound_model(gallery: Gallery) -> tuple[str, str] | None:
    """A gallery with no photos is bound to no model."""
    return gallery.derived.model() if gallery.derived.newest_photo_id() else None


class ContextLoader:
    """Loads the model on first use, and again if another process reindexes the gallery."""

    def __init__(self, gallery: Gallery, model: ModelChoice, locator: ModelChoice) -> None:
        self._gallery, self._choice, self.locator = gallery, model, locator
        self._context: GalleryContext | None = None
        self._lock = threading.Lock()

    def adopt(self, context: GalleryContext) -> None:
        self._context, self._choice = context, context.model

    def __call__(self) -> GalleryContext:
        with self._lock:
            bound = _bound_model(self._gallery)
            if not self._context or (bound and bound[0] != self._context.model.card.fingerprint):
                choice = None if self._context else self._choice
                if bound and choice is None:
                    choice = find_model("nose", bound[0], Path(bound[1]))
                model = open_model("nose", choice)
                if bound and bound[0] != model.card.fingerprint:
                    raise ModelError(
                        f"the gallery was built with model {bound[0][:8]}, not the {model}; leave "
                        "out --model, or move it over with `petid gallery reindex --model`"
                    )
                self._context = GalleryContext.of(self._gallery, model, self.locator)
            return self._context
