"""A network that marks a pet's parts in a photo."""

from torch import Tensor, nn

from petid.models.card import NetworkSpec
from petid.models.networks.base import Network
from petid.models.networks.locator import Patches

PARTS = ("background", "body", "head", "muzzle")


class PartsNet(Network):
    """For each cell, the probability of each of PARTS."""

    any_size = True
    bears = "8 bits"

    def __init__(self, spec: NetworkSpec, pretrained: bool) -> None:
        super().__init__()
        self.patches = Patches(spec, pretrained)
        self.head = nn.Linear(self.patches.width, len(PARTS))

    def forward(self, pixels: Tensor) -> Tensor:
        return self.head(self.patches(pixels)).float().softmax(3)
