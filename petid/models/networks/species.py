"""Networks for cat or dog. Each gives features, then a last column: how pet-like the photo is."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from petid.models.card import NetworkSpec
from petid.models.networks.base import Network, Scale, create_backbone

_IMAGENET_CLASSES = 1000
DOGS, CATS = slice(151, 269), slice(281, 286)


class Pooled(Network):
    """A backbone's features, and the share of its ImageNet belief that is on dogs and cats."""

    bears = "8 bits"

    def __init__(self, spec: NetworkSpec, pretrained: bool) -> None:
        super().__init__()
        self.backbone = create_backbone(spec, pretrained, **spec.options.get("timm", {}))
        self.scale = Scale(self.backbone)

    def forward(self, pixels: Tensor) -> Tensor:
        maps = self.backbone.forward_features(self.scale(pixels))
        features = self.backbone.forward_head(maps, pre_logits=True).float()
        pet = features[:, :1] * 0
        if self.backbone.num_classes == _IMAGENET_CLASSES:
            belief = self.backbone.get_classifier()(features).float().softmax(1)
            pet = belief[:, DOGS].sum(1, keepdim=True) + belief[:, CATS].sum(1, keepdim=True)
        return torch.cat([features, pet], 1)


class _ResponseNorm(nn.Module):
    """Local response normalisation over 9 channels, as a 1×1 convolution: many times quicker."""

    neighbours: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        near = (torch.arange(channels)[:, None] - torch.arange(channels)).abs() <= 4
        self.register_buffer("neighbours", near.float()[..., None, None], persistent=False)

    def forward(self, maps: Tensor) -> Tensor:
        return maps * (1 + 0.001 / 9 * functional.conv2d(maps * maps, self.neighbours)) ** -0.75


class TinyCnn(Network):
    """The classic baseline, up to its last dense layer of 128. It knows nothing of other things."""

    def __init__(self, spec: NetworkSpec, pretrained: bool) -> None:
        super().__init__()
        self.scale = Scale()
        self.layers = nn.Sequential()
        for inputs in (3, 16):
            self.layers.extend([nn.Conv2d(inputs, 16, 3, padding=1), nn.ReLU()])
            self.layers.extend([nn.MaxPool2d(3, 2, 1), _ResponseNorm(16)])
        self.layers.extend([nn.Flatten(), nn.Linear(16 * (spec.size // 4) ** 2, 128), nn.ReLU()])
        self.layers.extend([nn.Linear(128, 128), nn.ReLU()])

    def forward(self, pixels: Tensor) -> Tensor:
        return functional.pad(self.layers(self.scale(pixels)), (0, 1))
