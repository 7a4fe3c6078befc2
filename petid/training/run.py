"""The options of one training run, and its place among the processes that torchrun started."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

import torch
from torch import distributed

from petid import shards
from petid.atomic import replacing
from petid.errors import InputError, ModelError, TrainingError
from petid.models.catalog import TRAINED, check_destination, open_model, publish
from petid.models.folder import Model
from petid.models.torch_runtime import choose_device
from petid.progress import Progress, silent
from petid.reasons import Reason
from petid.training.contest import Contest, judge


def _unheard(message: str) -> None:
    pass


@dataclass(frozen=True)
class TrainOptions:
    """None leaves a choice to the recipe."""

    recipe: str = "best"
    out: Path | None = None
    backbone: str | None = None
    epochs: int | None = None
    seed: int = 0
    device: str = "auto"
    resume: bool = False
    from_scratch: bool = False  # start from random weights instead of the backbone's own
    terms: str = ""  # the data's terms, for the card
    progress: Progress = silent
    notify: Callable[[str], None] = _unheard  # findings that the user should read

    def __post_init__(self) -> None:
        if self.epochs is not None and self.epochs < 1:
            raise InputError(f"epochs must be at least 1, not {self.epochs}")
        if self.seed < 0:
            raise InputError(f"the seed must not be negative, as {self.seed} is")


@dataclass(frozen=True)
class Run:
    options: TrainOptions
    folder: Path  # where the model goes
    device: torch.device
    rank: int = 0
    world: int = 1

    @property
    def leads(self) -> bool:
        """Only the first process reports, writes checkpoints and publishes."""
        return self.rank == 0

    @property
    def checkpoints(self) -> Path:
        final = self.folder.resolve()
        return final.with_name(f"{final.name}.training")

    def finish(self, model: Model, contest: Contest | None = None) -> Model:
        """Publish the model. One that loses its contest goes beside a better one, not over it."""
        if not self.leads:
            return model
        folder, task = self.folder, model.card.task
        if contest:
            in_use = self._in_use(task)
            outcome = judge(contest, in_use)
            for comparison in outcome.comparisons:
                self.options.notify(comparison)
            model = model.with_card(replace(model.card, outdone=outcome.shortfall))
            if outcome.shortfall and in_use.folder and in_use.folder.resolve() == folder.resolve():
                folder = folder.with_name(f"{folder.name}-outdone")
            self.options.notify(_standing(outcome.shortfall, folder, task))
        published = publish(model, folder)
        shutil.rmtree(self.checkpoints, ignore_errors=True)
        return published

    def _in_use(self, task: str) -> Model:
        try:
            return open_model(task, device=self.options.device)
        except ModelError:  # training again is the remedy for a damaged model
            return open_model(task, "bundled", self.options.device)


def _standing(shortfall: str, folder: Path, task: str) -> Reason:
    if shortfall:
        sentence = "It {shortfall}, so it is not the default, and is used only when named."
        return Reason("model_outdone", sentence, shortfall=shortfall, folder=folder)
    if folder.resolve() == (TRAINED / task).resolve():
        return Reason("model_adopted", "It beat the model in use, and is now the default.")
    sentence = "It beat the model in use. Outside {default}, it is used only when named."
    return Reason("model_elsewhere", sentence, default=TRAINED / task, folder=folder)


@contextmanager
def training_run(
    task: str, options: TrainOptions, recipes: Sequence[str] = ("best",)
) -> Iterator[Run]:
    if options.recipe not in recipes:
        raise InputError(f"{task} has no recipe {options.recipe!r}; choose {' or '.join(recipes)}")
    name = task if options.recipe == "best" else f"{task}-{options.recipe}"
    folder = Path(options.out or TRAINED / name)
    check_destination(folder)
    rank, world = shards.rank(), shards.world()
    if rank:
        options = replace(options, progress=silent, notify=_unheard)
    run = Run(options, folder, choose_device(options.device), rank, world)
    with replacing(run.checkpoints / "README") as note:  # an unwritable --out fails here, at once
        note.write_text("Checkpoints of an unfinished run. Continue it with --resume.\n")
    if run.device.type == "cuda":
        torch.cuda.set_device(run.device)
    if world > 1:
        backend = "nccl" if run.device.type == "cuda" else "gloo"
        distributed.init_process_group(backend, timeout=timedelta(hours=2))
    torch.manual_seed(options.seed)
    try:
        yield run
    except (torch.OutOfMemoryError, MemoryError) as error:
        raise TrainingError(
            f"{run.device} ran out of memory; free some or choose a smaller --backbone"
        ) from error
    finally:
        if world > 1:
            distributed.destroy_process_group()
        if run.leads and not any(run.checkpoints.glob("*.pt")):
            shutil.rmtree(run.checkpoints, ignore_errors=True)
