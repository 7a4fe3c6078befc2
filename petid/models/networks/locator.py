"""A centre-point detector of noses on any timm backbone."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from petid.models.card import NetworkSpec
from petid.models.networks.base import Network, Scale, create_backbone
from petid.models.networks.ridges import convolution

STRIDE = 8
_WIDTH = 48


class Locator(Network):
    """Gives N × H/8 × W/8 × 5: a nose's logit, the offset to its centre, its log width and height.

    Offsets and sizes are in cells, and a cell's own centre is half a cell from its corner.
    """

    any_size = True

    def __init__(self, spec: NetworkSpec, pretrained: bool) -> None:
        super().__init__()
        # A transformer serves as the teacher only; its 14 px patches are made to span 16 px.
        self.teacher = spec.options.get("teacher", False)
        options = {"dynamic_img_size": True} if self.teacher else {"features_only": True}
        self.backbone = create_backbone(spec, pretrained, **options)
        self.scale = Scale(self.backbone)
        self.backbone.eval()
        with torch.no_grad():
            maps = self._maps(torch.zeros(1, 3, 64, 64))
        self.lateral = nn.ModuleList(nn.Conv2d(map_.shape[1], _WIDTH, 1) for map_ in maps)
        self.smooth = nn.ModuleList(convolution(_WIDTH, _WIDTH) for _ in maps[1:])
        self.head = nn.Conv2d(_WIDTH, 5, 3, padding=1)
        with torch.no_grad():
            self.head.weight *= 0.1
            self.head.bias.copy_(torch.tensor([-4.0, 0, 0, 1.5, 1.5]))  # type: ignore[union-attr]

    def _maps(self, images: Tensor) -> list[Tensor]:
        if not self.teacher:
            return self.backbone(images)[-3:]
        images = functional.interpolate(images, scale_factor=14 / 16, mode="bilinear")
        return self.backbone.forward_intermediates(
            images, indices=[5, 8, 11], norm=True, intermediates_only=True
        )

    def forward(self, pixels: Tensor) -> Tensor:
        maps = self._maps(self.scale(pixels))
        merged = self.lateral[-1](maps[-1])
        for level in (1, 0):
            finer = self.lateral[level](maps[level])
            merged = self.smooth[level](
                finer + functional.interpolate(merged, size=finer.shape[2:])
            )
        if self.teacher:
            merged = functional.interpolate(merged, scale_factor=16 / STRIDE, mode="bilinear")
        return self.head(merged).float().permute(0, 2, 3, 1)
