"""Build the torch network that a card describes."""

from collections.abc import Callable, Mapping

import torch
from numpy.typing import NDArray
from timm.models import VisionTransformer

from petid.models.card import NetworkSpec
from petid.models.networks import locator, looks, nose, ridges, skin, species
from petid.models.networks.base import Network

KINDS: dict[str, Callable[[NetworkSpec, bool], Network]] = {
    "pooled": species.Pooled,
    "tiny-cnn": species.TinyCnn,
    "layers": nose.LayerStatistics,
    "embedder": nose.Embedder,
    "pairs": nose.PairsCnn,
    "upright": nose.Upright,
    "ridges": ridges.RidgeNet,
    "occlusion": skin.OcclusionNet,
    "skin": skin.SkinNet,
    "patches": locator.Patches,
    "locator": locator.Locator,
    "parts": looks.PartsNet,
}


def build_network(spec: NetworkSpec, pretrained: bool = True) -> Network:
    """A network to train: the backbone's own weights, and random ones around it."""
    return KINDS[spec.kind](spec, pretrained)


def load_network(spec: NetworkSpec, weights: Mapping[str, NDArray]) -> Network:
    network = build_network(spec, pretrained=not spec.trained)
    state = {name: torch.tensor(array) for name, array in weights.items()}
    network.load_state_dict(state, strict=spec.trained)
    return network.eval()


def network_weights(network: torch.nn.Module) -> dict[str, NDArray]:
    """Weights to store: matrices in half precision; norms' statistics, which overflow it, whole."""
    return {
        name: (tensor.half() if tensor.ndim > 1 else tensor).cpu().contiguous().numpy()
        for name, tensor in network.state_dict().items()
    }


def is_transformer(network: Network) -> bool:
    return any(isinstance(module, VisionTransformer) for module in network.modules())
