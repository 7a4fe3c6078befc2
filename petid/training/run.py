"""The options of one training run, and its place among the processes that torchrun started."""

import math
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from datetime import timedelta
from pathlib import Path

import torch
from threadpoolctl import threadpool_limits
from torch import distributed

from petid import shards
from petid.atomic import replacing
from petid.errors import InputError, ModelError, TrainingError
from petid.models.catalog import TRAINED, check_destination, open_model, publish
from petid.models.devices import choose_device, is_out_of_memory
from petid.models.folder import Model
from petid.models.runtime import wanted_device
from petid.parallel import cores
from petid.progress import Progress, silent
from petid.reasons import Reason
from petid.training.contest import Contest, Outcome, judge
from petid.training.provenance import Examples, provenance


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
    size: int | None = None  # px of the network's input; this and the next two are for `finetune`
    batch_size: int | None = None
    learning_rate: float | None = None
    val: Path | float | None = None  # labelled cats and dogs to validate on, or a share to hold out
    command: str = field(default="", compare=False)  # for the card; without it, these options

    def __post_init__(self) -> None:
        if self.epochs is not None and self.epochs < 1:
            raise InputError(f"epochs must be at least 1, not {self.epochs}")
        if self.seed < 0:
            raise InputError(f"the seed must not be negative, as {self.seed} is")
        if self.size is not None and not 32 <= self.size <= 1024:
            raise InputError(f"the size must be from 32 to 1024 px, not {self.size}")
        if self.batch_size is not None and self.batch_size < 2:
            raise InputError(f"a batch must hold at least 2 photos, not {self.batch_size}")
        if self.learning_rate is not None and not 0 < self.learning_rate < math.inf:
            raise InputError(f"the learning rate must be above 0, not {self.learning_rate}")

    def __str__(self) -> str:
        """As Python would make them, less the defaults and the callbacks."""
        values = ((each.name, getattr(self, each.name), each.default) for each in fields(self))
        given = [f"{k}={v!r}" for k, v, default in values if v != default and not callable(v)]
        return f"TrainOptions({', '.join(given)})"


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

    def finish(
        self, model: Model, contest: Contest | None = None, examples: Examples = ()
    ) -> Model:
        """Publish the model. One that loses its contest goes beside a better one, not over it."""
        if not self.leads:
            return model
        folder, task = self.folder, model.card.task
        command = self.options.command or f"petid.train_{task}(..., {self.options})"
        made = provenance(model.card, command, examples)
        model = model.with_card(replace(model.card, provenance=made))
        if contest:
            in_use, outcome = self._against_model_in_use(task, contest)
            for comparison in outcome.comparisons:
                self.options.notify(comparison)
            model = model.with_card(replace(model.card, outdone=outcome.shortfall))
            if outcome.shortfall and in_use.folder and in_use.folder.resolve() == folder.resolve():
                folder = folder.with_name(f"{folder.name}-outdone")
            self.options.notify(_standing(outcome.shortfall, folder, task))
        published = publish(model, folder)
        shutil.rmtree(self.checkpoints, ignore_errors=True)
        return published

    def _against_model_in_use(self, task: str, contest: Contest) -> tuple[Model, Outcome]:
        try:
            in_use = open_model(task, device=self.options.device)
            return in_use, judge(contest, in_use)
        except ModelError:  # training again is the remedy for a damaged model or card
            bundled = open_model(task, "bundled", self.options.device)
            return bundled, judge(contest, bundled)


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
    if options.recipe != "finetune" and (
        options.size or options.batch_size or options.learning_rate
    ):
        raise InputError("only the recipe finetune takes a size, a batch size or a learning rate")
    if task != "catdog" and options.val is not None:
        raise InputError(f"{task} chooses its own photos to validate on")
    name = task if options.recipe == "best" else f"{task}-{options.recipe}"
    folder = Path(options.out or TRAINED / name)
    check_destination(folder)
    rank, world = shards.rank(), shards.world()
    if rank:
        options = replace(options, progress=silent, notify=_unheard)
    run = Run(options, folder, choose_device(wanted_device(options.device)), rank, world)
    with replacing(run.checkpoints / "README") as note:  # an unwritable --out fails here, at once
        note.write_text("Checkpoints of an unfinished run. Continue it with --resume.\n")
    if run.device.type == "cuda":
        torch.cuda.set_device(run.device)
    if world > 1:
        backend = "nccl" if run.device.type == "cuda" else "gloo"
        distributed.init_process_group(backend, timeout=timedelta(hours=2))
    torch.manual_seed(options.seed)
    threads = min(torch.get_num_threads(), cores())  # torch counts the host's cores
    torch.set_num_threads(threads)
    try:
        with threadpool_limits(threads):
            yield run
    except (RuntimeError, MemoryError) as error:
        if not is_out_of_memory(error):
            raise
        raise TrainingError(
            f"{run.device} ran out of memory; free some or choose a smaller --backbone"
        ) from error
    finally:
        if world > 1:
            distributed.destroy_process_group()
        if run.leads and not any(run.checkpoints.glob("*.pt")):
            shutil.rmtree(run.checkpoints, ignore_errors=True)
