"""What all networks share: byte input, and timm backbones that download once."""

import logging
from pathlib import Path
from typing import Any

import timm
import torch
from huggingface_hub import try_to_load_from_cache
from torch import Tensor, nn

from petid.errors import ModelError
from petid.models.card import NetworkSpec

logging.getLogger("timm").setLevel(logging.ERROR)  # it remarks on every layer that we drop
logging.getLogger("huggingface_hub").setLevel(logging.ERROR)


class Network(nn.Module):
    """`forward` takes N × H × W × RGB bytes, in training and in serving alike."""

    any_size = False  # whether one compiled graph may take inputs of other sizes
    bears_8_bits = False  # whether the noise of a quantised transformer is harmless to it


class Scale(nn.Module):
    """Bytes to the floats a backbone was trained on. The permutation leaves them channels-last."""

    mean: Tensor
    std: Tensor

    def __init__(self, backbone: Any = None) -> None:
        super().__init__()
        config = backbone.pretrained_cfg if backbone else {"mean": [0] * 3, "std": [1] * 3}
        for name in ("mean", "std"):
            values = 255.0 * torch.tensor(config[name]).view(1, 3, 1, 1)
            self.register_buffer(name, values, persistent=False)

    def forward(self, pixels: Tensor) -> Tensor:
        return (pixels.permute(0, 3, 1, 2).float() - self.mean) / self.std


def create_backbone(spec: NetworkSpec, pretrained: bool, **options: Any) -> Any:
    name = spec.backbone
    if Path(name, "config.json").is_file():
        name = f"local-dir:{name}"
    elif not timm.is_model(name):
        raise ModelError(f"{name!r} is neither a timm model's name nor a folder that holds one")
    try:
        if pretrained and name == spec.backbone:
            # Given the file, timm does not ask the hub whether there is a newer one.
            hub_id = timm.get_pretrained_cfg(name).hf_hub_id  # type: ignore[union-attr]
            cached = hub_id and try_to_load_from_cache(hub_id, "model.safetensors")
            if isinstance(cached, str):
                options["pretrained_cfg_overlay"] = {"file": cached, "custom_load": False}
        try:
            return timm.create_model(name, pretrained=pretrained, img_size=spec.size, **options)
        except TypeError:  # only transformers are built for one input size
            return timm.create_model(name, pretrained=pretrained, **options)
    except Exception as error:  # the hub, its HTTP client and safetensors each have their own
        raise ModelError(
            f"cannot load the backbone {spec.backbone} ({type(error).__name__}); it downloads once "
            "from huggingface.co: check the connection, or delete a damaged copy from the hub cache"
        ) from error
