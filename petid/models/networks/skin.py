"""Networks that tell which pixels of a nose photo may count as evidence."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from petid.models.card import NetworkSpec
from petid.models.networks.base import Network
from petid.models.networks.locator import Patches
from petid.models.networks.ridges import convolution, local_contrast

_WIDTHS = (16, 32, 48, 64)  # at a half, a quarter, an eighth and a sixteenth of the size


class OcclusionNet(Network):
    """A U-Net. Gives two logits a pixel: that wire or lettering covers it, and that its fine
    detail is the subject's own and not blur, grain or blocks. Sides are multiples of 16.
    """

    any_size = True

    def __init__(self, spec: NetworkSpec, pretrained: bool) -> None:
        super().__init__()
        first, last = _WIDTHS[0], _WIDTHS[-1]
        self.stem = nn.Sequential(
            nn.Conv2d(4, first, 4, 2, 1, bias=False), nn.BatchNorm2d(first), nn.ReLU()
        )
        self.down = nn.ModuleList(
            nn.Sequential(convolution(narrow, wide, 2), convolution(wide, wide))
            for narrow, wide in pairwise(_WIDTHS)
        )
        self.context = convolution(last, last)
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in pairwise(_WIDTHS))
        self.up = nn.ModuleList(convolution(width, width) for width in _WIDTHS[:-1])
        self.covered = nn.Sequential(nn.Conv2d(first, 4, 1), nn.PixelShuffle(2))
        self.clear = nn.Sequential(convolution(last, 32), nn.Conv2d(32, 1, 1))

    def forward(self, pixels: Tensor) -> Tensor:
        colour = pixels.permute(0, 3, 1, 2).float() / 64 - 1.5
        planes = torch.cat([colour, local_contrast(pixels)], 1)
        levels = [self.stem(planes.contiguous(memory_format=torch.channels_last))]
        for layer in self.down:
            levels.append(layer(levels[-1]))
        maps = levels[-1] + self.context(levels[-1])
        clear = functional.interpolate(self.clear(maps), scale_factor=16.0, mode="bilinear")
        for level in reversed(range(len(self.up))):
            coarse = functional.interpolate(self.narrow[level](maps), scale_factor=2.0)
            maps = self.up[level](levels[level] + coarse)
        return torch.cat([self.covered(maps), clear], 1).float().permute(0, 2, 3, 1)


class SkinHead(nn.Module):
    """For each cell: the logit of being nose skin, then its vote for the cosine and the sine of
    the angle by which the nose is turned anticlockwise.
    """

    def __init__(self, features: int) -> None:
        super().__init__()
        # Linear, so that it judges what a cell shows and cannot learn the labels' ellipse.
        self.skin = nn.Linear(features, 1)
        self.narrow = nn.Sequential(nn.Dropout(0.1), nn.Linear(features, 48))
        self.direction = nn.Sequential(
            nn.BatchNorm2d(48), convolution(48, 48), convolution(48, 48), nn.Conv2d(48, 2, 1)
        )

    def forward(self, patches: Tensor) -> Tensor:
        votes = self.direction(self.narrow(patches).permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        return torch.cat([self.skin(patches), votes], 3).float()


class SkinNet(Network):
    bears = "32 bits"  # a slightly other outline lays the ridges otherwise, and moves verdicts

    def __init__(self, spec: NetworkSpec, pretrained: bool) -> None:
        super().__init__()
        self.patches = Patches(spec, pretrained)
        self.head = SkinHead(self.patches.width)

    def forward(self, pixels: Tensor) -> Tensor:
        return self.head(self.patches(pixels))
