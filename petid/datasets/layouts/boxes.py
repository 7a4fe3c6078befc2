"""Nose boxes in the YOLO layout: images/ with a text file for each photo in labels/."""

from dataclasses import dataclass
from pathlib import Path

from petid.datasets.tables import read_text
from petid.errors import InputError, TableError
from petid.media.find import find_photos

type Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class BoxedPhoto:
    """A photo's noses as x0, y0, x1, y1 in fractions. Copies of one photo share a `group`."""

    path: Path
    boxes: tuple[Box, ...]
    group: str


def read_boxes(folder: Path) -> list[BoxedPhoto]:
    """Every photo that has a label file; an empty one means no nose. Each class is a nose."""
    boxed = [
        BoxedPhoto(photo, _read_labels(labels), photo.stem.partition(".rf.")[0])
        for photo in find_photos([folder])
        if (labels := _label_file(photo))
    ]
    if not boxed:
        raise InputError(
            f"no photo in {folder} has a label file; expected images/x.jpg with labels/x.txt"
        )
    return boxed


def _label_file(photo: Path) -> Path | None:
    for above in photo.absolute().parents:
        if above.name.lower() == "images":
            within = photo.absolute().relative_to(above).with_suffix(".txt")
            candidates = (above.with_name(name) / within for name in ("labels", "Labels"))
            return next(filter(Path.is_file, candidates), None)
    return None


def _read_labels(labels: Path) -> tuple[Box, ...]:
    boxes = []
    for number, line in enumerate(read_text(labels).splitlines(), start=1):
        try:
            if line.strip():
                boxes.append(_box([float(word) for word in line.split()][1:]))
        except ValueError as error:
            raise TableError(
                f"{labels}, line {number}: expected a class, then centre x, centre y, width and "
                "height (or a polygon) as fractions of the photo; correct the line"
            ) from error
    return tuple(boxes)


def _box(values: list[float]) -> Box:
    if not all(-0.5 <= value <= 1.5 for value in values):  # turned copies overhang a little
        raise ValueError("not fractions")
    if len(values) == 4:
        x, y, width, height = values
        corners = x - width / 2, y - height / 2, x + width / 2, y + height / 2
    elif len(values) >= 6 and len(values) % 2 == 0:
        xs, ys = values[::2], values[1::2]
        corners = min(xs), min(ys), max(xs), max(ys)
    else:
        raise ValueError("neither a box nor a polygon")
    x0, y0, x1, y1 = (min(max(corner, 0.0), 1.0) for corner in corners)
    if x1 <= x0 or y1 <= y0:
        raise ValueError("no area")
    return x0, y0, x1, y1
