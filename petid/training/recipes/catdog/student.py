"""Tune a small ImageNet network on cats and dogs, while its old self keeps it from forgetting.

On the labels alone it would soon call a fox, or a sofa, a pet.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from petid.models.card import NetworkSpec
from petid.models.networks import network_weights
from petid.models.networks.species import CATS, DOGS, Pooled
from petid.parallel import map_each
from petid.species.cascade import stage_input
from petid.training.batches import RowNumbers, Shuffled
from petid.training.loop import History, Stage, fit
from petid.training.provenance import data_digest
from petid.training.recipes.catdog.photos import Photos
from petid.training.recipes.catdog.views import varied
from petid.training.run import Run

STUDENT = NetworkSpec("pooled", 160, "mobilenetv4_conv_small.e2400_r224_in1k")
_SHARED_BLOCKS = 2  # these, the stem and the classifier stay as they were, and are not stored
_TAUGHT = tuple(f"backbone.blocks.{block}." for block in range(_SHARED_BLOCKS, 5))
_KEPT_SIDE, _VIEW_SIDE = (
    192,
    144,
)  # px; a view is a crop, so it shows a pet as large as serving does
_BATCH, _EPOCHS, _RATE = 32, 5, 2e-4
_HEAD_RATE = 5  # times the backbone's
_TEMPERATURE, _IMAGENET_WEIGHT = 2.0, 0.7
_WRONG_LABELS = 0.001
_VIEWS_FOR_NORMS = 192


@torch.no_grad()
def recentre_norms(network: nn.Module, run_it: Callable[[], object]) -> None:
    """Give the batch norms that will learn one batch's statistics, and change no output.

    Training then starts from the network as it was. With its norms frozen instead, it falls apart
    at any useful learning rate.
    """

    def recentre(norm: nn.BatchNorm2d, inputs: tuple[Tensor]) -> None:
        assert norm.running_mean is not None and norm.running_var is not None
        variance, mean = torch.var_mean(inputs[0], (0, 2, 3))
        gain = norm.weight / (norm.running_var + norm.eps).sqrt()
        norm.bias.add_(gain * (mean - norm.running_mean))
        norm.weight.copy_(gain * (variance + norm.eps).sqrt())
        norm.running_mean.copy_(mean)
        norm.running_var.copy_(variance)

    norms = [each for each in network.eval().modules() if isinstance(each, nn.BatchNorm2d)]
    hooks = [
        each.register_forward_pre_hook(recentre) for each in norms if each.weight.requires_grad
    ]
    run_it()
    for hook in hooks:
        hook.remove()


class _Distillation(nn.Module):
    def __init__(self, photos: Tensor, labels: Tensor) -> None:
        super().__init__()
        self.examples = photos, labels  # no buffers, which every checkpoint would hold
        self.student = Pooled(STUDENT, pretrained=True)
        self.teacher = Pooled(STUDENT, pretrained=True).backbone.requires_grad_(False)
        for name, parameter in self.student.named_parameters():
            parameter.requires_grad_(name.startswith(_TAUGHT))
        classes = self.teacher.classifier.weight
        self.weight = nn.Parameter(classes[DOGS].mean(0) - classes[CATS].mean(0))
        self.bias = nn.Parameter(torch.zeros(1))

    def forward(self, chosen: Tensor) -> tuple[Tensor, Tensor]:
        photos, labels = (part[chosen].float() for part in self.examples)
        student, teacher = self.student.backbone, self.teacher.eval()
        student.norm_head.eval()
        with torch.autocast(chosen.device.type, enabled=False):  # a grid needs every digit
            views = varied(photos, _VIEW_SIDE).permute(0, 2, 3, 1).contiguous()
        stem = teacher.bn1(teacher.conv_stem(self.student.scale(views)))
        maps = teacher.blocks[:_SHARED_BLOCKS](stem)
        remembered = teacher.forward_head(teacher.blocks[_SHARED_BLOCKS:](maps)).float()
        features = student.forward_head(student.blocks[_SHARED_BLOCKS:](maps), pre_logits=True)
        forgetting = functional.kl_div(
            (student.classifier(features).float() / _TEMPERATURE).log_softmax(1),
            (remembered / _TEMPERATURE).softmax(1),
            reduction="batchmean",
        )
        logits = (features * self.weight).sum(1) + self.bias
        targets = labels.clamp(_WRONG_LABELS, 1 - _WRONG_LABELS)
        loss = functional.binary_cross_entropy_with_logits(logits, targets)
        return loss + _IMAGENET_WEIGHT * forgetting, ((logits > 0) == labels).float().mean()


def teach_student(
    train: Photos, run: Run
) -> tuple[dict[str, NDArray], dict[str, NDArray], History]:
    """Gives the weights that were taught, the head, and the history."""
    read = partial(stage_input, size=_KEPT_SIDE)
    pixels = np.stack(list(map_each(read, train.paths, "Reading photos", run.options.progress)))
    photos = torch.from_numpy(pixels).permute(0, 3, 1, 2).to(run.device)
    objective = _Distillation(photos, torch.tensor(train.labels, device=run.device)).to(run.device)
    sample = torch.randperm(len(photos), device=run.device)[:_VIEWS_FOR_NORMS]
    recentre_norms(objective, partial(objective, sample))
    batch_size = min(_BATCH, len(photos))
    stage = Stage(
        "glance",
        objective,
        RowNumbers(Shuffled(len(photos), batch_size, run.options.seed)),
        data=data_digest(train.examples),
        epochs=run.options.epochs or _EPOCHS,
        batches_per_epoch=-(-len(photos) // batch_size),
        learning_rate=_RATE,
        rate_factor=lambda name: 1 if name.startswith("student.") else _HEAD_RATE,
    )
    history = fit(stage, run)
    weights = network_weights(objective.student)
    head = {
        name: part.detach().cpu().numpy() for name, part in objective.named_parameters("", False)
    }
    return {name: part for name, part in weights.items() if name.startswith(_TAUGHT)}, head, history
