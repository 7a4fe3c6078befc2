"""Teach a linear head which of a frozen backbone's cells show a pet's body, head and muzzle."""

from dataclasses import dataclass, replace
from pathlib import Path

import albumentations as A
import cv2
import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from petid.errors import InputError
from petid.media.decode import read_photo, resize
from petid.media.find import find_photos
from petid.models.card import CELL, NetworkSpec
from petid.models.networks.looks import PARTS
from petid.models.runtime import make_runner
from petid.parallel import map_each
from petid.training import augment
from petid.training.batches import RandomRows, reseed
from petid.training.intake import readable
from petid.training.loop import History, Stage, fit
from petid.training.row_files import RowFile
from petid.training.run import Run

FINDER = NetworkSpec("parts", 16 * CELL, "vit_small_patch14_dinov2.lvd142m")
UNKNOWN = 255  # in a map of parts
_VIEWS_A_PHOTO, _MOST_VIEWS, _BATCH = 2, 4000, 8


@dataclass(frozen=True)
class Marked:
    photo: Path
    parts: Path  # a grey PNG of any size, whose values are places in PARTS

    def read_parts(self) -> NDArray[np.uint8]:
        parts = read_photo(self.parts)[..., 0]
        if wrong := set(np.unique(parts).tolist()) - {*range(len(PARTS)), UNKNOWN}:
            raise InputError(
                f"{self.parts} holds the value {min(wrong)}; use 0 to 3 for "
                f"{', '.join(PARTS)}, and {UNKNOWN} for unknown"
            )
        return np.ascontiguousarray(parts)


def read_marked(data: Path, run: Run) -> list[Marked]:
    if not ((data / "images").is_dir() and (data / "parts").is_dir()):
        raise InputError(f"{data} must hold images/, and parts/ with a PNG for each photo")
    photos = readable(find_photos([data / "images"]), Path, run)
    marked = [Marked(photo, data / "parts" / f"{photo.stem}.png") for photo in photos]
    if absent := [each.parts for each in marked if not each.parts.is_file()]:
        raise InputError(f"{absent[0]} is missing; each photo needs a map of its parts")
    return marked


def _views(size: int) -> A.Compose:
    """Nearer, further, turned, and by worse cameras."""
    pose = A.Affine(
        scale=(0.5, 1.6),
        translate_percent=(-0.2, 0.2),
        rotate=(-50, 50),
        keep_ratio=True,
        balanced_scale=True,
        border_mode=cv2.BORDER_REFLECT,
        p=0.8,
    )
    return A.Compose([pose, A.RandomRotate90(p=0.2), *augment.cameras(size).transforms])


class _PartsLoss(nn.Module):
    def __init__(self, head: nn.Linear) -> None:
        super().__init__()
        self.head = head

    def forward(self, patches: Tensor, parts: Tensor) -> tuple[Tensor, Tensor]:
        known = parts != UNKNOWN
        logits = self.head(functional.dropout(patches[known].float(), 0.3, self.training)).float()
        wanted = parts[known].long()
        return functional.cross_entropy(logits, wanted), (logits.argmax(1) == wanted).float().mean()


def fit_parts_head(marked: list[Marked], run: Run) -> tuple[dict[str, NDArray], History]:
    size = FINDER.size
    backbone = make_runner(replace(FINDER, kind="patches"), {}, run.options.device)

    def read(number: int) -> tuple[NDArray, ...]:
        each, views = marked[number % len(marked)], _views(size)
        reseed(views, np.random.default_rng([run.options.seed, number]))
        parts = cv2.resize(each.read_parts(), (size, size), interpolation=cv2.INTER_NEAREST_EXACT)
        view = views(image=resize(read_photo(each.photo, size), size, size), mask=parts)
        centres = view["mask"][CELL // 2 :: CELL, CELL // 2 :: CELL]
        return backbone(view["image"][None])[0].astype(np.float16), centres

    count = min(_MOST_VIEWS, _VIEWS_A_PHOTO * len(marked))
    rows = map_each(read, range(count), "Reading parts", run.options.progress)
    columns = RowFile.fill(("parts", marked), count, rows, run)
    head = nn.Linear(columns[0].rows.shape[3], len(PARTS))
    nn.init.zeros_(head.weight)
    stage = Stage(
        "parts",
        _PartsLoss(head),
        RandomRows(columns, _BATCH),
        data=f"{len(marked)} photos",
        epochs=run.options.epochs or 5,
        batches_per_epoch=max(20, count // _BATCH),
        learning_rate=2e-3,
        weight_decay=1.0,
    )
    history = fit(stage, run)
    return {f"head.{k}": v.cpu().numpy() for k, v in head.state_dict().items()}, history
