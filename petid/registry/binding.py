"""Bind a gallery to the model of one trait, and follow that as it changes."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from petid.errors import ModelError
from petid.models.catalog import BUNDLED, ModelChoice, find_model, keep, kept_copy, open_model
from petid.models.folder import CARD, Model
from petid.reasons import Reason
from petid.store.derived import DerivedStore
from petid.store.gallery import Gallery
from petid.store.records import BoundModel


def _store(gallery: Gallery, trait: str) -> DerivedStore:
    return gallery.looks if trait == "looks" else gallery.derived


def bound_model(gallery: Gallery, trait: str = "nose") -> BoundModel | None:
    """A gallery with no photos is bound to no model."""
    with gallery.snapshot():
        return _store(gallery, trait).model() if gallery.derived.newest_photo_id() else None


def is_bundled(model: Model) -> bool:
    folder = BUNDLED / model.card.task
    return model.folder is not None and model.folder.resolve() == folder.resolve()


def bind(gallery: Gallery, model: Model, fingerprint: str) -> None:
    """Make this the gallery's model for its trait, inside a transaction."""
    store, bundled = _store(gallery, model.card.task), is_bundled(model)
    earlier, folder = store.model(), BUNDLED / model.card.task if bundled else keep(model)
    identity = model.feature_fingerprint, str(folder), bundled, model.threshold_fingerprint
    store.set_model(BoundModel(fingerprint, *identity))
    if gallery.database.is_remote:
        store.set_model_files(model.feature_fingerprint, {} if bundled else model.files())
    if not earlier or earlier.fingerprint != fingerprint:
        store.set_adaptation(None)


class ModelFollower:
    """Loads the model on first use, and again if its card or the gallery's model changes."""

    def __init__(self, gallery: Gallery, trait: str, choice: ModelChoice) -> None:
        self._gallery, self._trait, self.choice = gallery, trait, choice
        self._model: Model | None = None
        self._card_time = 0

    def adopt(self, model: Model) -> Model:
        self._model, self._card_time = model, _card_time(model)
        return model

    def __call__(self) -> Model:
        bound, model = bound_model(self._gallery, self._trait), self._model
        if model is None:
            return self.adopt(self._open(bound))
        if not _suits(model, bound) or self._lags(model, bound):
            self.choice = None
            return self.adopt(self._open(bound))
        return model if _card_time(model) == self._card_time else self.adopt(_reread(model))

    def _is_held(self, bound: BoundModel) -> bool:
        """Whether the model is to come from the database, so that all servers use the same."""
        return self._gallery.database.is_remote and self.choice is None and not bound.bundled

    def _lags(self, model: Model, bound: BoundModel | None) -> bool:
        """Whether another server has stored new thresholds."""
        return bool(
            bound and self._is_held(bound) and bound.thresholds != model.threshold_fingerprint
        )

    def _open(self, bound: BoundModel | None) -> Model:
        choice, trait = self.choice, self._trait
        if bound and self._is_held(bound):
            files = partial(self._gallery.derived.model_files, bound.model)
            choice = kept_copy(f"{bound.model}-{bound.thresholds}", files)
        elif bound and choice is None:
            choice = (
                "bundled" if bound.bundled else find_model(trait, bound.model, Path(bound.folder))
            )
        model = open_model(trait, choice)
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
        fresh = open_model(model.card.task, model.folder, model.device)
        if fresh.feature_fingerprint == model.feature_fingerprint:
            return fresh
    return model
