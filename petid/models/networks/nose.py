"""Networks that look at a whole nose: to describe it as one vector, or to tell which way is up."""

from itertools import pairwise

import torch
from timm.models import VisionTransformer
from torch import Tensor, nn
from torch.nn import functional

from petid.models.card import NetworkSpec
from petid.models.networks.base import Network, Scale, create_backbone


class LayerStatistics(Network):
    """A frozen transformer: its class token and its patches' mean and spread, at several depths.

    The spread is what carries the texture. The mean, and a second spread, favour the middle of the
    crop, which depends least on how it was framed.
    """

    weights: Tensor

    def __init__(self, spec: NetworkSpec, pretrained: bool) -> None:
        super().__init__()
        self.backbone = create_backbone(spec, pretrained, num_classes=0)
        self.scale = Scale(self.backbone)
        self.blocks = spec.options["blocks"]
        cells = self.backbone.patch_embed.grid_size[0]
        bell = torch.exp(-2 * ((2 * torch.arange(cells) + 1) / cells - 1) ** 2)
        weights = torch.outer(bell, bell).flatten() / bell.sum() ** 2
        self.register_buffer("weights", weights[:, None], persistent=False)

    def _statistics(self, patches: Tensor, first: Tensor) -> list[Tensor]:
        patches = patches.float()
        middle = (patches * self.weights).sum(1)
        around = ((patches - middle[:, None]) ** 2 * self.weights).sum(1).sqrt()
        return [first[:, 0].float(), middle, patches.std(1), around]

    def forward(self, pixels: Tensor) -> Tensor:
        layers = self.backbone.forward_intermediates(
            self.scale(pixels),
            indices=self.blocks,
            return_prefix_tokens=True,
            norm=True,
            output_fmt="NLC",
            intermediates_only=True,
        )
        return torch.cat([part for layer in layers for part in self._statistics(*layer)], 1)


class Embedder(Network):
    """Any backbone, pooled, under a batch-norm neck; without a `width`, its plain features."""

    def __init__(self, spec: NetworkSpec, pretrained: bool) -> None:
        super().__init__()
        self.backbone = create_backbone(
            spec, pretrained, num_classes=0, **spec.options.get("timm", {})
        )
        self.scale = Scale(self.backbone)
        self.width = spec.options.get("width")
        self.tokens = isinstance(self.backbone, VisionTransformer)
        if self.width:
            pooled = self.backbone.num_features * (3 if self.tokens else 2)
            self.neck = nn.Sequential(
                nn.BatchNorm1d(pooled), nn.Linear(pooled, self.width), nn.BatchNorm1d(self.width)
            )

    def forward(self, pixels: Tensor) -> Tensor:
        if not self.width:
            return self.backbone(self.scale(pixels))
        maps = self.backbone.forward_features(self.scale(pixels)).float()
        if self.tokens:
            first, patches = [maps[:, 0]], maps[:, self.backbone.num_prefix_tokens :]
        elif getattr(self.backbone, "output_fmt", None) == "NHWC":
            first, patches = [], maps.flatten(1, 2)
        else:
            first, patches = [], maps.flatten(2).transpose(1, 2)
        spread = (patches.var(1, unbiased=False) + 1e-4).sqrt()
        return self.neck(torch.cat([*first, patches.mean(1), spread], 1))


class PairsCnn(Network):
    """The published second method: five strided convolutions and 8 numbers."""

    def __init__(self, spec: NetworkSpec, pretrained: bool) -> None:
        super().__init__()
        self.layers = nn.Sequential(Scale())
        for inputs, outputs in pairwise((3, 224, 112, 56, 64, 128)):
            self.layers.extend([nn.Conv2d(inputs, outputs, 3, 2), nn.ReLU()])
        self.layers.extend([nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(128, 8)])

    def forward(self, pixels: Tensor) -> Tensor:
        return functional.normalize(self.layers(pixels).float())


class Upright(Network):
    """Gives the cosine and sine of the angle by which a nose is turned anticlockwise."""

    def __init__(self, spec: NetworkSpec, pretrained: bool) -> None:
        super().__init__()
        self.backbone = create_backbone(spec, pretrained, features_only=True, out_indices=(3,))
        self.scale = Scale(self.backbone)
        channels, cells = self.backbone.feature_info.channels()[0], spec.size // 16
        self.head = nn.Sequential(
            nn.Flatten(), nn.Linear(channels * cells**2, 96), nn.ReLU(), nn.Linear(96, 2)
        )

    def forward(self, pixels: Tensor) -> Tensor:
        return self.head(self.backbone(self.scale(pixels))[0]).float()
