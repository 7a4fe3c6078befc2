"""A gallery together with the models that describe its photos."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from petid.errors import GalleryError
from petid.matching.index import EmbeddingSpace
from petid.matching.looks import LooksThresholds
from petid.models.catalog import ModelChoice
from petid.models.folder import Model
from petid.reasons import Reason
from petid.registry.binding import ModelFollower, bind, bound_model, is_bundled
from petid.registry.extracting import FeatureExtractor
from petid.registry.gallery_index import GalleryIndex, IndexCache
from petid.registry.looks_index import LooksCache
from petid.registry.outcomes import ModelInUse
from petid.store.gallery import Gallery


class ModelMovedError(GalleryError):
    """The gallery was reindexed under a piece of work, which must start again."""

    def __init__(self) -> None:
        sentence = "the gallery has just moved to another model; try again"
        super().__init__(Reason("model_moved", sentence))


@dataclass(frozen=True)
class GalleryContext:
    gallery: Gallery
    model: Model  # for noses
    extractor: FeatureExtractor
    index_cache: IndexCache
    space: EmbeddingSpace
    looks_cache: LooksCache

    @classmethod
    def of(
        cls, gallery: Gallery, model: Model, locator: ModelChoice, looks: ModelChoice = None
    ) -> GalleryContext:
        extractor, space = FeatureExtractor(model, locator, looks), EmbeddingSpace(model)
        index_cache = IndexCache(gallery, space)
        return cls(gallery, model, extractor, index_cache, space, LooksCache(gallery))

    @property
    def looks_thresholds(self) -> LooksThresholds:
        return self.extractor.looks_model.thresholds(LooksThresholds)

    def stored_fingerprints(self) -> tuple[str, str] | None:
        """Of what made the stored noses and looks; None if there is no photo."""
        with self.gallery.snapshot():
            nose, looks = bound_model(self.gallery), self.gallery.looks.model()
        return (nose.fingerprint, looks.fingerprint if looks else "") if nose else None

    def noses_outdated(self) -> bool:
        stored = self.stored_fingerprints()
        return stored is not None and stored[0] != self.extractor.fingerprint

    def looks_outdated(self) -> bool:
        stored = self.stored_fingerprints()
        return stored is not None and stored[1] != self.extractor.looks_fingerprint

    def is_outdated(self) -> bool:
        """Whether the stored features were made otherwise than this extractor makes them."""
        own = self.extractor.fingerprint, self.extractor.looks_fingerprint
        return self.stored_fingerprints() not in (None, own)

    @contextmanager
    def reading(self) -> Iterator[GalleryIndex | None]:
        with self.gallery.snapshot():
            if self.is_outdated():
                raise ModelMovedError
            yield self.index_cache.current()

    def bind(self) -> None:
        """Make these the gallery's models, inside a transaction."""
        bind(self.gallery, self.model, self.extractor.fingerprint)
        bind(self.gallery, self.extractor.looks_model, self.extractor.looks_fingerprint)

    @contextmanager
    def adding(self, refit: bool | None = None) -> Iterator[None]:
        """One transaction in which photos may be added; they can be searched when it ends."""
        with self.gallery.transaction():
            if self.is_outdated():
                raise ModelMovedError
            for model in (self.model, self.extractor.looks_model):
                bound = bound_model(self.gallery, model.card.task)
                if not bound or bound.thresholds != model.threshold_fingerprint:
                    self.bind()
            newest = self.gallery.derived.newest_photo_id()
            yield
            self.index_cache.settle(newest, refit)


class ContextLoader:
    """Gives the context of the gallery's present models."""

    def __init__(
        self, gallery: Gallery, model: ModelChoice, locator: ModelChoice, looks: ModelChoice
    ) -> None:
        self._gallery, self.locator = gallery, locator
        self._nose = ModelFollower(gallery, "nose", model)
        self._looks = ModelFollower(gallery, "looks", looks)
        self._context: GalleryContext | None = None
        self._lock = threading.Lock()

    @property
    def looks_asked_for(self) -> ModelChoice:
        return self._looks.choice

    def adopt(self, context: GalleryContext) -> None:
        with self._lock:
            self._context = context
            self._nose.adopt(context.model)
            self._looks.adopt(context.extractor.looks_model)

    def __call__(self) -> GalleryContext:
        with self._lock:
            model, looks, context = self._nose(), self._looks(), self._context
            if not (context and context.model is model and context.extractor.looks_model is looks):
                context = GalleryContext.of(self._gallery, model, self.locator, looks)
            self._context = context
            return context

    def in_use(self) -> ModelInUse:
        context, bound = self(), bound_model(self._gallery)
        model, notices, outdated = context.model, [], 0
        if self._nose.choice is not None:
            why = Reason("chosen", "it was asked for")
        elif is_bundled(model):
            why = Reason("bundled", "it comes with petid")
        elif bound:
            why = Reason("gallery_own", "the gallery was built with it")
        else:
            why = Reason("trained_here", "it was trained in the working folder")
        if context.noses_outdated():
            outdated = self._gallery.photo_count()
            sentence = (
                "this petid describes noses otherwise, so the photos are described anew, once"
            )
            notices.append(Reason("features_outdated", sentence, photos=outdated))
        elif context.looks_outdated() and (outdated := len(self._gallery.looks.whole_photo_ids())):
            sentence = "the looks of the whole photos are described, once"
            notices.append(Reason("features_outdated", sentence, photos=outdated))
        elif bound and bound.thresholds not in ("", model.threshold_fingerprint):
            sentence = "the model's thresholds have changed since the last enrolment, and apply now"
            notices.append(Reason("thresholds_changed", sentence))
        return ModelInUse(model, why, tuple(notices), outdated)
