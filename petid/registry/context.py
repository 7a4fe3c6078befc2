"""A gallery together with the model that describes its photos."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from petid.errors import GalleryError, ModelError
from petid.matching.index import EmbeddingSpace
from petid.models.catalog import BUNDLED, ModelChoice, find_model, keep, kept_copy, open_model
from petid.models.folder import CARD, Model
from petid.reasons import Reason
from petid.registry.capture import FeatureExtractor
from petid.registry.gallery_index import GalleryIndex, IndexCache
from petid.registry.outcomes import ModelInUse
from petid.store.gallery import Gallery
from petid.store.records import BoundModel


class ModelMovedError(GalleryError):
    """The gallery was reindexed under a piece of work, which must start again."""

    def __init__(self) -> None:
        sentence = "the gallery has just moved to another model; try again"
        super().__init__(Reason("model_moved", sentence))


def bound_model(gallery: Gallery) -> BoundModel | None:
    """A gallery with no photos is bound to no model."""
    with gallery.snapshot():
        return gallery.derived.model() if gallery.derived.newest_photo_id() else None


def is_bundled(model: Model) -> bool:
    return model.folder is not None and model.folder.resolve() == (BUNDLED / "nose").resolve()


@dataclass(frozen=True)
class GalleryContext:
    gallery: Gallery
    model: Model
    extractor: FeatureExtractor
    index_cache: IndexCache
    space: EmbeddingSpace

    @classmethod
    def of(cls, gallery: Gallery, model: Model, locator: ModelChoice) -> GalleryContext:
        extractor, space = FeatureExtractor(model, locator), EmbeddingSpace(model)
        return cls(gallery, model, extractor, IndexCache(gallery, space), space)

    def is_outdated(self) -> bool:
        """Whether the stored features were made otherwise than this extractor makes them."""
        bound = bound_model(self.gallery)
        return bound is not None and bound.fingerprint != self.extractor.fingerprint

    @contextmanager
    def reading(self) -> Iterator[GalleryIndex | None]:
        with self.gallery.snapshot():
            if self.is_outdated():
                raise ModelMovedError
            yield self.index_cache.current()

    def bind(self) -> None:
        """Make this the gallery's model, inside a transaction."""
        derived, model, bundled = self.gallery.derived, self.model, is_bundled(self.model)
        earlier, fingerprint = derived.model(), self.extractor.fingerprint
        folder = BUNDLED / "nose" if bundled else keep(model)
        identity = model.feature_fingerprint, str(folder), bundled, model.threshold_fingerprint
        derived.set_model(BoundModel(fingerprint, *identity))
        if self.gallery.database.is_remote:
            derived.set_model_files(model.feature_fingerprint, {} if bundled else model.files())
        if not earlier or earlier.fingerprint != fingerprint:
            derived.set_adaptation(None)

    @contextmanager
    def adding(self, refit: bool | None = None) -> Iterator[None]:
        """One transaction in which photos may be added; they can be searched when it ends."""
        with self.gallery.transaction():
            derived, bound = self.gallery.derived, bound_model(self.gallery)
            if not bound:
                self.bind()
            elif bound.fingerprint != self.extractor.fingerprint:
                raise ModelMovedError
            elif bound.thresholds != self.model.threshold_fingerprint:
                self.bind()
            newest = derived.newest_photo_id()
            yield
            self.index_cache.settle(newest, refit)


class ContextLoader:
    """Loads the model on first use, and again if its card or the gallery's model changes."""

    def __init__(self, gallery: Gallery, model: ModelChoice, locator: ModelChoice) -> None:
        self._gallery, self._choice, self.locator = gallery, model, locator
        self._context: GalleryContext | None = None
        self._card_time = 0
        self._lock = threading.Lock()

    def adopt(self, context: GalleryContext) -> None:
        with self._lock:
            self._context, self._card_time = context, _card_time(context.model)

    def __call__(self) -> GalleryContext:
        with self._lock:
            bound, context = bound_model(self._gallery), self._context
            if context is None:
                model = self._open(bound)
            elif not _suits(context.model, bound) or self._lags(context.model, bound):
                self._choice = None
                model = self._open(bound)
            elif _card_time(context.model) != self._card_time:
                self._card_time = _card_time(context.model)
                model = _reread(context.model)
            else:
                return context
            if context is None or model is not context.model:
                context = self._context = GalleryContext.of(self._gallery, model, self.locator)
                self._card_time = _card_time(model)
            return context

    def in_use(self) -> ModelInUse:
        context, bound = self(), bound_model(self._gallery)
        model, notices = context.model, []
        if self._choice is not None:
            why = Reason("chosen", "it was asked for")
        elif is_bundled(model):
            why = Reason("bundled", "it comes with petid")
        elif bound:
            why = Reason("gallery_own", "the gallery was built with it")
        else:
            why = Reason("trained_here", "it was trained in the working folder")
        if outdated := self._gallery.photo_count() if context.is_outdated() else 0:
            sentence = (
                "this petid describes noses otherwise, so the photos are described anew, once"
            )
            notices.append(Reason("features_outdated", sentence, photos=outdated))
        elif bound and bound.thresholds not in ("", model.threshold_fingerprint):
            sentence = "the model's thresholds have changed since the last enrolment, and apply now"
            notices.append(Reason("thresholds_changed", sentence))
        return ModelInUse(model, why, tuple(notices), outdated)

    def _is_held(self, bound: BoundModel) -> bool:
        """Whether the model is to come from the database, so that all servers use the same."""
        return self._gallery.database.is_remote and self._choice is None and not bound.bundled

    def _lags(self, model: Model, bound: BoundModel | None) -> bool:
        """Whether another server has stored new thresholds."""
        return bool(
            bound and self._is_held(bound) and bound.thresholds != model.threshold_fingerprint
        )

    def _open(self, bound: BoundModel | None) -> Model:
        choice = self._choice
        if bound and self._is_held(bound):
            files = partial(self._gallery.derived.model_files, bound.model)
            choice = kept_copy(f"{bound.model}-{bound.thresholds}", files)
        elif bound and choice is None:
            choice = (
                "bundled" if bound.bundled else find_model("nose", bound.model, Path(bound.folder))
            )
        model = open_model("nose", choice)
        if bound and not _suits(model, bound):
            sentence = "the gallery was built with model {built_with}, not the {model}"
            raise ModelError(
                Reason("other_model", sentence, built_with=bound.model[:8], model=str(model))
            )
        return model


def _suits(model: Model, bound: BoundModel | None) -> bool:
    """Whether it is the gallery's model, or the bundled one that has taken over from it."""
    if bound is None or model.feature_fingerprint == bound.model:
        return True
    return bound.bundled and is_bundled(model)


def _card_time(model: Model) -> int:
    with suppress(OSError):
        return (model.folder / CARD).stat().st_mtime_ns if model.folder else 0
    return 0


def _reread(model: Model) -> Model:
    """With the thresholds that its card has now, unless another model has taken the folder."""
    with suppress(ModelError):
        fresh = open_model("nose", model.folder, model.device)
        if fresh.feature_fingerprint == model.feature_fingerprint:
            return fresh
    return model
