"""What all networks share: byte input, and timm backbones."""

import logging
from typing import Any, Literal

import timm
import torch
from torch import Tensor, nn

from petid.errors import ModelError
from petid.models.backbones import check_name, find_backbone, is_folder
from petid.models.card import NetworkSpec

logging.getLogger("timm").setLevel(logging.ERROR)  # it remarks on every layer that we drop


class Network(nn.Module):
    """`forward` takes N × H × W × RGB bytes, in training and in serving alike."""

    any_size = False  # whether one compiled graph may take inputs of other sizes
    # The coarsest form in which its transformer, if it has one, may be compiled.
    bears: Literal["8 bits", "evened 8 bits", "32 bits"] = "evened 8 bits"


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
    if is_folder(name):
        name = f"local-dir:{name}"
    else:
        check_name(name)
        if pretrained:  # given the file, timm does not ask the hub whether there is a newer one
            file = find_backbone(name).path
            options["pretrained_cfg_overlay"] = {"file": file, "custom_load": False}
    try:
        try:
            return timm.create_model(name, pretrained=pretrained, img_size=spec.size, **options)
        except TypeError:  # only transformers are built for one input size
            return timm.create_model(name, pretrained=pretrained, **options)
    except Exception as error:  # timm, torch and safetensors each have their own
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise ModelError(
            f"cannot load the backbone {spec.backbone} for {spec.size} px ({cause}); "
            "choose another, or replace a damaged copy"
        ) from error
