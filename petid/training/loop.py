"""The one training loop."""

import math
import pickle
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from petid.atomic import replacing
from petid.errors import TrainingError
from petid.models.devices import is_out_of_memory
from petid.training.batches import MakeBatch, load_batches
from petid.training.run import Run

type History = list[dict[str, Any]]
_CHECKPOINT_SECONDS = 60  # also after every epoch
_LEAST_PIECE = 4  # rows; batch norms and losses over pairs need a few
_CHECK_STEPS = 20  # reading the loss makes the CPU wait for the GPU, so it is read seldom


@dataclass(frozen=True)
class Stage:
    """One stretch of gradient descent. A recipe runs one or several."""

    name: str
    objective: nn.Module  # takes a batch's tensors; gives the loss and the share it got right
    make_batch: MakeBatch
    data: str  # names the training data, so that a checkpoint of other data is refused
    epochs: int
    batches_per_epoch: int  # shared among the processes
    learning_rate: float
    weight_decay: float = 0.0
    anneal: bool = True  # warm up, follow a cosine down and clip gradients; else plain Adam
    rate_factor: Callable[[str], float] | None = None  # by parameter name
    validate: Callable[[], dict[str, float]] | None = None  # figures named val_…, for the history


def _optimiser(stage: Stage) -> torch.optim.Optimizer:
    groups: dict[tuple[float, float], list[Tensor]] = {}
    for name, parameter in stage.objective.named_parameters():
        if parameter.requires_grad:
            peak = stage.learning_rate * (stage.rate_factor(name) if stage.rate_factor else 1)
            decay = stage.weight_decay if parameter.ndim > 1 else 0.0
            groups.setdefault((peak, decay), []).append(parameter)
    return torch.optim.AdamW(
        [
            {"params": parameters, "peak": peak, "weight_decay": decay}
            for (peak, decay), parameters in groups.items()
        ],
        fused=True,
    )


def _annealed(step: int, steps: int) -> float:
    return min(1, (step + 1) / (0.05 * steps)) * (1 + math.cos(math.pi * step / steps)) / 2


class _Descent:
    """A stage under way: all that a checkpoint holds."""

    def __init__(self, stage: Stage, run: Run) -> None:
        self.stage, self.run = stage, run
        self.steps_per_epoch = math.ceil(stage.batches_per_epoch / run.world)
        self.steps = stage.epochs * self.steps_per_epoch
        self.step = 0
        self.pieces = 1  # into which a batch is cut to fit the memory
        self.history: History = []
        self.totals = torch.zeros(2, device=run.device)  # this epoch's loss and share right
        stage.objective.to(run.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.optimiser = _optimiser(stage)
        self.cuda = run.device.type == "cuda"
        bfloat = not self.cuda or torch.cuda.is_bf16_supported(including_emulation=False)
        self.half = torch.bfloat16 if bfloat else torch.float16
        self.scaler = torch.amp.GradScaler(enabled=not bfloat)
        self.file = run.checkpoints / f"{stage.name}.pt"
        shapes = [list(parameter.shape) for parameter in stage.objective.parameters()]
        self.settings = repr([stage.data, self.steps, run.options.seed, run.world, shapes])
        self.saved_at = time.monotonic()

    def _parts(self) -> dict[str, Any]:
        return {"weights": self.stage.objective, "optimiser": self.optimiser, "scaler": self.scaler}

    def save(self) -> None:
        self.saved_at = time.monotonic()
        if self.run.leads:
            state = {name: part.state_dict() for name, part in self._parts().items()}
            state["place"] = (self.settings, self.step, self.history, self.totals)
            with replacing(self.file) as draft:
                torch.save(state, draft)

    def restore(self) -> None:
        try:
            state = torch.load(self.file, self.run.device, weights_only=True)
        except (RuntimeError, OSError, EOFError, pickle.UnpicklingError) as error:
            raise TrainingError(f"{self.file} is damaged; train again without --resume") from error
        settings, self.step, self.history, self.totals = state["place"]
        if settings != self.settings:
            raise TrainingError(
                f"{self.file} is from a run with other data or options; "
                "repeat those, or start afresh without --resume"
            )
        for name, part in self._parts().items():
            part.load_state_dict(state[name])

    def _gradients(self, objective: nn.Module, batch: tuple[Tensor, ...]) -> Tensor | None:
        """Sum them over the pieces. Gives the loss and share right, or None if out of memory."""
        rows = len(batch[0])
        # At even rows, since photos of one dog lie side by side in pairs.
        cuts = [rows * piece // self.pieces // 2 * 2 for piece in range(1, self.pieces)]
        figures = torch.zeros_like(self.totals)
        self.optimiser.zero_grad()
        try:
            for piece in zip(*(part.tensor_split(cuts) for part in batch), strict=True):
                # Only CUDA's batches are pinned; MPS could read an unpinned one after it is freed.
                parts = [part.to(self.run.device, non_blocking=self.cuda) for part in piece]
                with torch.autocast("cuda", self.half, enabled=self.cuda):
                    loss, right = objective(*parts)
                share = len(piece[0]) / rows
                self.scaler.scale(loss * share).backward()
                figures += share * torch.stack([loss.detach().float(), right.float()])
        except RuntimeError as error:
            # Several processes must take the same steps, so one cannot go back on its own.
            can_cut = self.run.world == 1 and rows // (2 * self.pieces) >= _LEAST_PIECE
            if is_out_of_memory(error) and can_cut:
                return None
            raise
        return figures

    def advance(self, objective: nn.Module, batch: tuple[Tensor, ...]) -> None:
        torch.manual_seed(
            hash((self.run.options.seed, self.step, self.run.rank)) % 2**63
        )  # dropout
        for group in self.optimiser.param_groups:
            group["lr"] = group["peak"] * (
                _annealed(self.step, self.steps) if self.stage.anneal else 1
            )
        while (figures := self._gradients(objective, batch)) is None:
            self.pieces *= 2
            self.run.options.notify(
                f"{self.run.device} ran out of memory; going on with each batch "
                f"in {self.pieces} pieces."
            )
        if self.stage.anneal:
            self.scaler.unscale_(self.optimiser)
            nn.utils.clip_grad_norm_(objective.parameters(), 5.0)
        self.scaler.step(self.optimiser)
        self.scaler.update()
        self.totals += figures
        self.step += 1

    def check(self) -> None:
        if not torch.isfinite(self.totals[0]):
            raise TrainingError(
                f"the {self.stage.name} loss became NaN by step {self.step}, so nothing was "
                "published; try another seed or backbone, or a lower learning rate"
            )

    def close_epoch(self, seconds: float) -> None:
        loss, right = (self.totals / self.steps_per_epoch).tolist()
        self.totals.zero_()
        row = {"loss": loss, "accuracy": right, "seconds": seconds}
        if self.stage.validate and self.run.leads:
            self.stage.objective.eval()
            with torch.no_grad(), torch.autocast("cuda", self.half, enabled=self.cuda):
                row |= self.stage.validate()
            self.stage.objective.train()
        figures = {name: round(float(value), 4) for name, value in row.items()}
        self.history.append({"stage": self.stage.name, "epoch": len(self.history) + 1, **figures})


def fit(stage: Stage, run: Run) -> History:
    """Train `stage.objective` in place, and leave it in evaluation mode on the run's device."""
    descent = _Descent(stage, run)
    if run.options.resume and descent.file.exists():
        descent.restore()
        run.options.notify(f"Resuming {stage.name} at step {descent.step} of {descent.steps}.")
    objective = stage.objective.train()
    if run.world > 1:
        objective = DistributedDataParallel(objective, find_unused_parameters=True)
    began = time.monotonic()
    with torch.backends.cudnn.flags(enabled=True, benchmark=True):
        for batch in load_batches(stage.make_batch, run, descent.step, descent.steps):
            descent.advance(objective, batch)
            epoch_over = descent.step % descent.steps_per_epoch == 0
            due = time.monotonic() - descent.saved_at > _CHECKPOINT_SECONDS
            if epoch_over or due or descent.step % _CHECK_STEPS == 0:
                descent.check()
            if epoch_over:
                descent.close_epoch(time.monotonic() - began)
            if epoch_over or due:
                descent.save()
            if epoch_over:
                began = time.monotonic()
            run.options.progress(f"Training {stage.name}", descent.step, descent.steps)
    stage.objective.eval()
    return descent.history
