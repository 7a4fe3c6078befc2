"""What petid is timed against. Each gives photos a second, start-up excluded."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

import timm
import torch
from PIL import Image

from benchmarks.timing import once
from petid.models.backbones import find_backbone
from petid.parallel import cores

_PEERS = Path(__file__).resolve().parents[1] / ".venv-peers"


def timm_loop(name: str, photos: Sequence[Path], **options: int) -> float:
    torch.set_num_threads(cores())  # torch counts the host's cores
    file = {"file": find_backbone(name).path}
    network = timm.create_model(name, True, pretrained_cfg_overlay=file, **options).eval()
    side = options.get("img_size", 224)
    config = timm.data.resolve_model_data_config(network) | {"input_size": (3, side, side)}
    prepare = timm.data.create_transform(**config)

    def run(paths: Sequence[Path]) -> None:
        with torch.inference_mode():
            for start in range(0, len(paths), 16):
                batch = [prepare(Image.open(p).convert("RGB")) for p in paths[start : start + 16]]
                network(torch.stack(batch))

    run(photos[:16])
    return len(photos) / once(lambda: run(photos))


def ultralytics_openvino(photos: Sequence[Path], scratch: Path) -> float:
    (scratch / "photos.txt").write_text("\n".join(str(photo.resolve()) for photo in photos))
    python = shutil.which("python", path=_PEERS / ("Scripts" if os.name == "nt" else "bin"))
    if not python:
        raise SystemExit(f"{_PEERS} is missing; run `just bench`, which makes it")
    script = Path(__file__).with_name("ultralytics_peer.py")
    printed = subprocess.check_output([python, script, str(cores())], cwd=scratch, text=True)
    return len(photos) / float(printed.split()[-1])
