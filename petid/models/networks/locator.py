"""A detector of noses: a small head on the patches of a frozen backbone."""

import torch
from timm.models import VisionTransformer
from torch import Tensor, nn
from torch.nn import functional

from petid.errors import ModelError
from petid.models.card import CELL, NetworkSpec
from petid.models.networks.base import Network, Scale, create_backbone

PROTOTYPES = 32
_WIDTH = 96
_UNLIKE_COST = 35  # logits for each unit of cosine


class Patches(Network):
    """Gives N × H/CELL × W/CELL × features, from three depths of the backbone."""

    any_size = True
    bears = "8 bits"

    def __init__(self, spec: NetworkSpec, pretrained: bool) -> None:
        super().__init__()
        self.backbone = create_backbone(spec, pretrained, num_classes=0).eval()
        self.scale = Scale(self.backbone)
        try:
            with torch.no_grad():
                self.width = self(torch.zeros(1, 4 * CELL, 4 * CELL, 3)).shape[3]
        except (AttributeError, AssertionError, RuntimeError, TypeError) as error:
            raise ModelError(
                f"{spec.backbone} cannot serve as a locator's backbone; "
                "choose a convolutional network, or a plain vision transformer"
            ) from error

    def _transformed(self, images: Tensor) -> list[Tensor]:
        """timm's own way to take any size resamples with a filter that ONNX does not have."""
        vit = self.backbone
        if (patch := vit.patch_embed.patch_size[0]) != CELL:
            size = [side // CELL * patch for side in images.shape[2:]]
            images = functional.interpolate(images, size, mode="bilinear")
        grid = vit.patch_embed.proj(images)
        places = vit.pos_embed[:, 1:].transpose(1, 2).unflatten(2, vit.patch_embed.grid_size)
        grid = grid + functional.interpolate(places, grid.shape[2:], mode="bilinear")
        first = (vit.cls_token + vit.pos_embed[:, :1]).expand(grid.shape[0], -1, -1)
        tokens = vit.norm_pre(torch.cat([first, grid.flatten(2).transpose(1, 2)], 1))
        depth, maps = len(vit.blocks), []
        for number, block in enumerate(vit.blocks, 1):
            tokens = block(tokens)
            if number in (depth * 5 // 12, depth * 3 // 4, depth):
                maps.append(vit.norm(tokens[:, 1:]).transpose(1, 2).reshape(grid.shape))
        return maps

    def _convolved(self, images: Tensor) -> list[Tensor]:
        cells = [side // CELL for side in images.shape[2:]]
        maps = self.backbone.forward_intermediates(images, indices=3, intermediates_only=True)
        return [functional.interpolate(map_, cells, mode="bilinear") for map_ in maps]

    def forward(self, pixels: Tensor) -> Tensor:
        see = self._transformed if isinstance(self.backbone, VisionTransformer) else self._convolved
        return torch.cat(see(self.scale(pixels)), 1).float().permute(0, 2, 3, 1)


class NoseHead(nn.Module):
    """For each cell: the logit of lying on a nose, the way to its centre, and its log side.

    Lengths are in cells, and a cell's own centre is half a cell from its corner.
    """

    prototypes: Tensor  # typical patches at the centres of noses
    least_likeness: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        self.register_buffer("prototypes", torch.zeros(PROTOTYPES, features // 3))
        self.register_buffer("least_likeness", torch.zeros(1))
        self.narrow = nn.Sequential(nn.Conv2d(features, _WIDTH, 1), nn.BatchNorm2d(_WIDTH))
        self.spread = nn.ModuleList(
            nn.Sequential(nn.ReLU(), nn.Conv2d(_WIDTH, _WIDTH, 3, 1, 1), nn.BatchNorm2d(_WIDTH))
            for _ in range(3)
        )
        self.out = nn.Conv2d(_WIDTH, 4, 1)
        self.out.weight.data *= 0.1
        self.out.bias = nn.Parameter(torch.tensor([-3.0, 0, 0, 1]))

    def deepest(self, patches: Tensor) -> Tensor:
        """The features that tell what a thing is, at unit length."""
        return functional.normalize(patches[..., -self.prototypes.shape[1] :].float(), dim=-1)

    def likeness(self, patches: Tensor) -> Tensor:
        deepest = self.deepest(patches).permute(0, 3, 1, 2)
        return functional.conv2d(deepest, self.prototypes[..., None, None]).amax(1)

    def doubt(self, patches: Tensor) -> Tensor:
        """Logits to take off. The head has seen only pets, so a wheel hub could pass for a nose."""
        return _UNLIKE_COST * (self.least_likeness - self.likeness(patches)).relu()

    def forward(self, patches: Tensor) -> Tensor:
        maps = self.narrow(patches.permute(0, 3, 1, 2))
        for layer in self.spread:
            maps = maps + layer(maps)
        return self.out(maps.relu()).float().permute(0, 2, 3, 1)


class Locator(Network):
    any_size = True
    bears = "32 bits"  # in 8, whether and where a faint nose is found depends on the CPU

    def __init__(self, spec: NetworkSpec, pretrained: bool) -> None:
        super().__init__()
        self.patches = Patches(spec, pretrained)
        self.head = NoseHead(self.patches.width)

    def forward(self, pixels: Tensor) -> Tensor:
        patches = self.patches(pixels)
        cells = self.head(patches)
        return torch.cat([cells[..., :1] - self.head.doubt(patches)[..., None], cells[..., 1:]], 3)
