"""A small network that describes the skin around every fourth pixel of a nose."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from petid.models.card import NetworkSpec
from petid.models.networks.base import Network

STRIDE = 4


def convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()
    )


def _local_mean(plane: Tensor) -> Tensor:
    """Over about 20 px; worked out at quarter size, where it costs next to nothing."""
    small = functional.avg_pool2d(functional.avg_pool2d(plane, 4), 5, 1, 2, count_include_pad=False)
    return functional.interpolate(small, scale_factor=4.0, mode="bilinear")


def local_contrast(pixels: Tensor) -> Tensor:
    """N × 1 × H × W: detail as strong in the dark as in the light."""
    with torch.autocast(pixels.device.type, enabled=False):  # faint ridges need every bit
        grey = pixels.float().mean(3).unsqueeze(1)
        detail = grey - _local_mean(grey)
        return detail / (_local_mean(detail.abs()) + 0.5)


class RidgeNet(Network):
    """Gives N × H/4 × W/4 unit-length descriptors."""

    def __init__(self, spec: NetworkSpec, pretrained: bool) -> None:
        super().__init__()
        self.fine = nn.Sequential(
            nn.Conv2d(1, 24, 5, 2, 2),
            nn.ReLU(),
            convolution(24, 48, 2),
            convolution(48, 48),
        )
        self.coarse = nn.Sequential(
            convolution(48, 96, 2), convolution(96, 96), nn.Conv2d(96, 48, 1)
        )
        self.head = nn.Sequential(convolution(48, 64), nn.Conv2d(64, spec.options["width"], 1))

    def forward(self, pixels: Tensor) -> Tensor:
        fine = self.fine(local_contrast(pixels))
        context = functional.interpolate(self.coarse(fine), scale_factor=2.0, mode="bilinear")
        return functional.normalize(self.head(fine + context).float()).permute(0, 2, 3, 1)
