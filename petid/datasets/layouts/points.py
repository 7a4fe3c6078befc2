"""Nose points for the Oxford-IIIT Pet photos: lines such as beagle_89.jpg,"(278, 142)"."""

import re
from dataclasses import dataclass
from pathlib import Path

from petid.datasets.tables import read_text
from petid.errors import InputError, TableError
from petid.media.find import find_photos

_NUMBER = r"\s*(-?\d+(?:\.\d+)?)\s*"
_LINE = re.compile(rf'"?([^"]+?)"?\s*[,;\t]\s*"?\({_NUMBER},{_NUMBER}\)"?')


@dataclass(frozen=True)
class PointedPhoto:
    """A photo and the x, y of its nose in pixels."""

    path: Path
    point: tuple[float, float]


def read_nose_points(folder: Path) -> list[PointedPhoto]:
    """The dogs' photos under `folder` that its *_noses.txt files mention."""
    photos = find_photos([folder])
    points = {}
    for listing in sorted(folder.glob("[!.]*_noses.txt")):
        points.update(_read_points(listing))
    pointed = [
        PointedPhoto(photo, points[photo.name])
        for photo in photos
        if photo.name in points and not photo.name[0].isupper()  # cats' names are capitalised
    ]
    if not pointed:
        raise InputError(f"no dog in {folder} has a nose point; expected a *_noses.txt file there")
    return pointed


def _read_points(listing: Path) -> dict[str, tuple[float, float]]:
    points = {}
    for number, line in enumerate(read_text(listing).splitlines(), start=1):
        if match := _LINE.fullmatch(line.strip()):
            points[match[1]] = float(match[2]), float(match[3])
        elif line.strip():
            raise TableError(f'{listing}, line {number}: expected name.jpg,"(x, y)"; correct it')
    return points
