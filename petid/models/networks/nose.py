"""Networks that describe a whole nose as one vector."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from petid.models.card import NetworkSpec
from petid.models.networks.base import Network, Scale, create_backbone


class LayerStatistics(Network):
    def __init__(self, spec: NetworkSpec, pretrained: bool) -> None:
        super().__init__()


class Embedder(LayerStatistics):
    pass


class PairsCnn(LayerStatistics):
    pass
