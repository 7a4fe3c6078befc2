"""Rewrite a transformer's dense layers so that they compute the same, and bear 8 bits far better.

Rounding is as coarse as the largest input is large, and a few channels and tokens dwarf the rest.
So the channels are centred and scaled (SmoothQuant), mixed by a Hadamard matrix (QuaRot), and each
token is scaled to one peak. The weights undo the first two steps, and a product the third.
"""

from collections.abc import Callable
from contextlib import ExitStack
from copy import deepcopy
from functools import partial

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn

_MIXED = 32  # channels at a time; more gains nothing, and this product runs in 32 bits


class EvenLinear(nn.Module):
    def __init__(self, layer: nn.Linear, inputs: Tensor) -> None:
        """`inputs` are rows of the kind that the layer gets."""
        super().__init__()
        spread = inputs.std(0)
        gain = ((layer.weight.norm(dim=0) + 1e-6) / (spread + 0.1 * spread.median() + 1e-6)).sqrt()
        self.mean, self.gain = nn.Buffer(inputs.mean(0)), nn.Buffer(gain)
        self.mixer = nn.Linear(_MIXED, _MIXED, bias=False)
        self.mixer.weight.copy_(torch.tensor(hadamard(_MIXED) / _MIXED**0.5))
        self.weight = nn.Buffer(self._mixed(layer.weight / gain).T.contiguous())
        self.bias = nn.Buffer(layer.forward(self.mean))

    def _mixed(self, rows: Tensor) -> Tensor:
        return self.mixer(rows.reshape(-1, _MIXED)).view_as(rows)

    def forward(self, tokens: Tensor) -> Tensor:
        mixed = self._mixed((tokens - self.mean) * self.gain)
        peaks = mixed.abs().amax(-1, keepdim=True) + 1e-6
        return (mixed / peaks) @ self.weight * peaks + self.bias


@torch.no_grad()
def watch_dense_layers(
    network: nn.Module, probes: Tensor, note: Callable[[str, nn.Linear, tuple[Tensor]], None]
) -> None:
    """Run the probes, and show `note` each dense layer with its name and its inputs."""
    with ExitStack() as hooks:
        for name, layer in network.named_modules():
            if isinstance(layer, nn.Linear):
                hooks.enter_context(layer.register_forward_pre_hook(partial(note, name)))
        network(probes)


def evened_out[Net: nn.Module](network: Net, probes: Tensor) -> Net:
    """A copy, in which the dense layers that work on tokens are evened for inputs like these."""
    evened: dict[int, nn.Module] = {}

    def note(_: str, layer: nn.Linear, inputs: tuple[Tensor]) -> None:
        if inputs[0].ndim > 2 and layer.in_features % _MIXED == 0:
            evened[id(layer)] = EvenLinear(layer, inputs[0].flatten(0, -2))

    watch_dense_layers(network, probes, note)
    return deepcopy(network, evened)  # as its memo, which puts each in its layer's place
