"""What petid is timed against. Each gives photos a second, start-up excluded."""

import os
from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path

import timm
import torch
from PIL import Image

from benchmarks.timing import once
from petid.parallel import cores


def timm_loop(name: str, photos: Sequence[Path], **options: int) -> float:
    torch.set_num_threads(cores())  # Ultralytics leaves it at one
    network = timm.create_model(name, pretrained=True, **options).eval()
    config = timm.data.resolve_model_data_config(network) | {"input_size": (3, 224, 224)}
    prepare = timm.data.create_transform(**config)

    def run(paths: Sequence[Path]) -> None:
        with torch.inference_mode():
            for start in range(0, len(paths), 16):
                batch = [prepare(Image.open(p).convert("RGB")) for p in paths[start : start + 16]]
                network(torch.stack(batch))

    run(photos[:16])
    return len(photos) / once(lambda: run(photos))


def ultralytics_openvino(photos: Sequence[Path], scratch: Path) -> float:
    """Untrained weights, which are as quick as trained ones."""
    os.environ |= {
        "OMP_NUM_THREADS": str(cores()),  # else it sets 1, for every later process too
        "YOLO_OFFLINE": "true",
        "YOLO_AUTOINSTALL": "false",
        "YOLO_VERBOSE": "false",
        "YOLO_CONFIG_DIR": str(scratch),
        "OPENVINO_TELEMETRY_OPTOUT": "1",
    }
    from ultralytics import YOLO

    with chdir(scratch):
        exported = YOLO("yolo26n-cls.yaml").export(format="openvino", imgsz=224)
        network = YOLO(exported, task="classify")

        def run(paths: Sequence[Path]) -> None:
            Path("photos.txt").write_text("\n".join(map(str, paths)))
            for _ in network.predict("photos.txt", imgsz=224, stream=True, verbose=False):
                pass

        run(photos[:16])
        return len(photos) / once(lambda: run(photos))
