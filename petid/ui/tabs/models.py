"""Models: which are in use and why, and moving the gallery to another nose model."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from petid.errors import InputError, ModelError, PetidError
from petid.models.catalog import TRAINED, open_model
from petid.models.folder import Model
from petid.progress import Progress
from petid.reports.plots import curves_png, training_curves
from petid.reports.words import counted
from petid.ui.replies import Reply, done
from petid.ui.visits import Text, Visit, page
from petid.ui.workspace import Workspace

router = APIRouter(prefix="/models")


@lru_cache(maxsize=4)
def _curves(model: Model) -> bytes | None:
    return curves_png(training_curves(model.card)) if model.card.history else None


def _or_problem[T](load: Callable[[], T]) -> tuple[T | None, PetidError | None]:
    try:
        return load(), None
    except PetidError as error:
        return None, error


def _nose_models(workspace: Workspace) -> dict[str, tuple[str, Model]]:
    """Those that can be chosen, by fingerprint, each with its title. No visitor names a folder."""
    choices = {
        "The model trained here": TRAINED / "nose",
        "The bundled model": "bundled",
        "The model that petid was started with": workspace.model_asked_for,
    }
    found: dict[str, tuple[str, Model]] = {}
    for title, choice in choices.items():
        with suppress(ModelError):  # usually none has been trained
            if choice:
                model = open_model("nose", choice)  # type: ignore[arg-type]
                found.setdefault(model.card.fingerprint, (title, model))
    return found


@router.get("")
def cards(request: Request, workspace: Visit) -> HTMLResponse:
    registry, others = workspace.registry, _nose_models(workspace)
    in_use, _ = _or_problem(registry.model_in_use)
    if in_use:
        others.pop(in_use.model.card.fingerprint, None)
    loaded = {
        "Nose prints": _or_problem(lambda: registry.model),
        "Finding the nose": _or_problem(lambda: registry.locator),
        "Looks": _or_problem(lambda: registry.looks_model),
        "Cat or dog": _or_problem(lambda: workspace.species_model),
    }
    return page(
        request,
        "models",
        in_use=in_use,
        others=list(others.values()),
        photos=workspace.gallery.photo_count(),
        cards=[
            (title, model, model and _curves(model), error)
            for title, (model, error) in loaded.items()
        ],
    )


@router.post("")
def switch(workspace: Visit, fingerprint: Text) -> Reply:
    if not (choice := _nose_models(workspace).get(fingerprint)):
        raise InputError("that model is no longer there; reload the page")
    title, model = choice

    def work(progress: Progress) -> Reply:
        photos = counted(workspace.registry.reindex(model, progress=progress), "photo")
        workspace.findings = None
        return done("models", f"{title} is now in use, and has described {photos}.")

    return workspace.jobs.start(work)
