"""Photos a second of a plain fp32 timm training loop, to set beside `train nose` on a GPU.

usage: python -m benchmarks.gpu_training PHOTOS
"""

import sys
import time
from pathlib import Path

import timm
import torch
from PIL import Image

from petid.media.find import find_photos
from petid.parallel import cores

BATCH, WARM_UP, TIMED = 192, 10, 40
PREPARE = timm.data.create_transform(224, is_training=True)


def collate(paths: list[Path]) -> torch.Tensor:
    return torch.stack([PREPARE(Image.open(path).convert("RGB")) for path in paths])


def main(folder: str) -> None:
    name = "vit_small_patch14_dinov2.lvd142m"
    network = timm.create_model(name, img_size=224, num_classes=4000).cuda()
    optimiser = torch.optim.AdamW(network.parameters(), 1e-4)
    photos = find_photos([folder])[: BATCH * (WARM_UP + TIMED)]
    loader = torch.utils.data.DataLoader(
        photos, BATCH, num_workers=cores() - 1, collate_fn=collate, pin_memory=True
    )
    for step, batch in enumerate(loader):
        if step == WARM_UP:
            torch.cuda.synchronize()
            began = time.perf_counter()
        labels = torch.randint(4000, (len(batch),), device="cuda")
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(network(batch.cuda()), labels).backward()
        optimiser.step()
    torch.cuda.synchronize()
    print(f"{(len(photos) - BATCH * WARM_UP) / (time.perf_counter() - began):.0f} photos/s")


if __name__ == "__main__":
    main(sys.argv[1])
