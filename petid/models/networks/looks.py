"""Networks that find a pet's parts in a photo, and describe its looks."""

import torch
from timm.models import VisionTransformer
from torch import Tensor, nn
from torch.nn.utils import parametrize

from petid.errors import ModelError
from petid.models.card import NetworkSpec
from petid.models.networks.base import Network, Scale, create_backbone
from petid.models.networks.locator import Patches

PARTS = ("background", "body", "head", "muzzle")


class PartsNet(Network):
    """For each cell, the probability of each of PARTS."""

    any_size = bears_8_bits = True

    def __init__(self, spec: NetworkSpec, pretrained: bool) -> None:
        super().__init__()
        self.patches = Patches(spec, pretrained)
        self.head = nn.Linear(self.patches.width, len(PARTS))

    def forward(self, pixels: Tensor) -> Tensor:
        return self.head(self.patches(pixels)).float().softmax(3)


class _LowRank(nn.Module):
    """LoRA: a frozen matrix plus the product of two thin ones, which are small enough to ship."""

    def __init__(self, layer: nn.Linear, rank: int) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.randn(rank, layer.in_features) / layer.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(layer.out_features, rank))

    def forward(self, weight: Tensor) -> Tensor:
        return weight + self.up @ self.down


class LooksNet(Network):
    """A frozen transformer with adapters of a `rank`: its class token and its patches' mean at
    three depths, under a neck of a `width`. Without either, that part is left out.
    """

    bears_8_bits = True

    def __init__(self, spec: NetworkSpec, pretrained: bool) -> None:
        super().__init__()
        self.backbone = create_backbone(spec, pretrained, num_classes=0).requires_grad_(False)
        if not isinstance(self.backbone, VisionTransformer):
            raise ModelError(f"{spec.backbone} cannot describe looks; choose a vision transformer")
        self.scale = Scale(self.backbone)
        depth = len(self.backbone.blocks)
        self.blocks = sorted({max(0, depth * quarters // 4 - 1) for quarters in (2, 3, 4)})
        self.pooled = 2 * len(self.blocks) * self.backbone.num_features
        if rank := spec.options.get("rank"):
            for layer in self._dense_layers():
                parametrize.register_parametrization(layer, "weight", _LowRank(layer, rank))
        width = spec.options.get("width")
        self.neck = neck(self.pooled, width) if width else nn.Identity()

    def _dense_layers(self) -> list[nn.Linear]:
        return [each for each in self.backbone.blocks.modules() if isinstance(each, nn.Linear)]

    def fold(self) -> None:
        for layer in filter(parametrize.is_parametrized, self._dense_layers()):
            parametrize.remove_parametrizations(layer, "weight")

    def forward(self, pixels: Tensor) -> Tensor:
        layers = self.backbone.forward_intermediates(
            self.scale(pixels),
            indices=self.blocks,
            return_prefix_tokens=True,
            norm=True,
            output_fmt="NLC",
            intermediates_only=True,
        )
        parts = [part for patches, first in layers for part in (first[:, 0], patches.mean(1))]
        return self.neck(torch.cat(parts, 1).float()).float()


def neck(features: int, width: int) -> nn.Module:
    return nn.Sequential(
        nn.BatchNorm1d(features), nn.Dropout(0.2), nn.Linear(features, width, bias=False)
    )
