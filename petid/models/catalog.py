"""Where models live, and which one a command uses."""

import os
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path

from platformdirs import user_data_path

from petid.errors import ModelError, OutputError
from petid.models.folder import CARD, Model, write_model

type ModelChoice = Model | str | os.PathLike[str] | None
"""A loaded model, a model folder, "bundled", or None for the one in use."""

TRAINED = Path("weights")
_PACKAGE = Path(__file__).resolve().parents[1]
_IN_WHEEL = _PACKAGE / "bundled"
BUNDLED = _IN_WHEEL if _IN_WHEEL.is_dir() else _PACKAGE.parent / "weights" / "bundled"
TASKS = sorted(card.parent.name for card in BUNDLED.glob(f"*/{CARD}"))


def open_model(task: str, choice: ModelChoice = None, device: str = "auto") -> Model:
    """Without a choice: weights/<task> of the working folder unless outdone, else the bundled."""
    if choice is None and (TRAINED / task / CARD).exists():
        trained = open_model(task, TRAINED / task, device)
        if not trained.card.outdone:
            return trained
    if choice is None or choice == "bundled":
        choice = BUNDLED / task
    model = choice if isinstance(choice, Model) else Model.load(Path(choice), device)
    if model.card.task != task:
        raise ModelError(f"{model.folder} holds a {model.card.task} model; this needs a {task} one")
    return model


def every_model() -> list[Model]:
    """The bundled models, and the trained ones that commands use in their place."""
    models = (open_model(task, choice) for task in TASKS for choice in ("bundled", None))
    return list({model.folder: model for model in models}.values())


def check_destination(folder: Path) -> None:
    """Refuse a folder of other things before hours are spent on a model to put there."""
    if folder.is_file() or (
        folder.is_dir() and any(folder.iterdir()) and not (folder / CARD).exists()
    ):
        raise OutputError(f"{folder} holds something other than a model; choose another --out")


def publish(model: Model, folder: Path) -> Model:
    """Save `model` as `folder`. A model that was there moves to <folder>.previous/<n>."""
    check_destination(folder)
    final = folder.resolve()
    draft = final.with_name(f".{final.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    model.save(draft)
    if (final / CARD).exists():
        shelf = final.with_name(f"{final.name}.previous")
        shelf.mkdir(exist_ok=True)
        taken = [int(kept.name) for kept in shelf.iterdir() if kept.name.isdigit()]
        final.rename(shelf / str(max(taken, default=0) + 1))
    elif final.exists():
        final.rmdir()
    draft.rename(final)
    return Model.load(folder, model.device)


def _kept(fingerprint: str) -> Path:
    home = os.environ.get("PETID_HOME")
    return (
        (Path(home) if home else user_data_path("petid", appauthor=False)) / "models" / fingerprint
    )


def keep(model: Model) -> Path:
    """Copy a gallery's model to the user's data folder, out of reach of training and upgrades."""
    copy = _kept(model.feature_fingerprint)
    if not (copy / CARD).exists():
        model.save(copy)
    return (model.folder or copy).resolve()


def kept_copy(name: str, fetch: Callable[[], Mapping[str, bytes]]) -> Path:
    """The folder of a model that is held elsewhere, whose files are fetched once."""
    copy = _kept(name)
    if not (copy / CARD).exists():
        write_model(copy, fetch())
    return copy


def find_model(task: str, fingerprint: str, last_seen: Path, device: str = "auto") -> Model:
    """The very model that a gallery was built with."""
    for folder in (last_seen, BUNDLED / task, _kept(fingerprint), TRAINED / task):
        try:
            model = Model.load(folder, device)
        except ModelError:
            continue
        if model.feature_fingerprint == fingerprint:
            return model
    raise ModelError(
        f"the gallery's model {fingerprint[:8]} is no longer in {last_seen}, or its backbone has "
        "changed; put it back, name it with --model, or run `petid gallery reindex`"
    )
