"""Which dog each nose photo shows: from a table, a folder per dog, or the file names."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from petid.datasets.tables import Column, PhotoResolver, Row, read_table
from petid.errors import InputError
from petid.media.find import find_photos, photos_in

NAME = Column(("name", "dog", "dog name", "pet", "pet name"), required=False)
ID = Column(("id", "dog ID", "pet ID", "animal ID"), required=False)
PHOTO = Column(
    ("photo", "photos", "nose print image", "image", "images", "file", "file name", "path")
)

# Taking one of these for a dog's name would put many dogs under it.
_SUBSETS = {"train", "val", "valid", "validation", "test", "images", "gallery", "queries"}
_CAMERA_PREFIX = re.compile(r"img|image|dsc[fn]?|pxl|mvimg|photo|screenshot|20\d{6}|", re.I)


@dataclass(frozen=True)
class NosePhoto:
    """A labelled photo. `twin_of` is the original, if this is an augmented copy."""

    path: Path
    dog: str
    twin_of: Path | None = None


def read_noses(path: Path) -> list[NosePhoto]:
    """Read a folder in any of the three layouts, or the table itself."""
    if table := find_table(path):
        labelled = [
            (photo, row[ID] or row[NAME])
            for row, photos in _read_dog_rows(table)
            for photo in photos
        ]
    else:
        labelled = label_by_path(path)
    by_stem = {(photo.parent, photo.stem): photo for photo, _ in labelled}

    def original(photo: Path) -> Path | None:
        if not photo.stem.endswith("-0"):
            return None
        found = by_stem.get((photo.parent, photo.stem.removesuffix("-0")))
        return found if found and found.exists() else None

    return [NosePhoto(photo, dog, original(photo)) for photo, dog in dict.fromkeys(labelled)]


def find_table(path: Path) -> Path | None:
    """The table that `path` is or holds: train_data.csv, or a table beside images/."""
    if not path.is_dir():
        return path
    tables = sorted(t for t in path.glob("[!.~]*") if t.suffix.lower() in (".csv", ".xlsx"))
    for table in tables:
        if table.name.lower() == "train_data.csv":
            return table
    if not tables or not (path / "images").is_dir():
        return None
    tables = [table for table in tables if table.suffix.lower() == ".csv"] or tables
    if len(tables) > 1:
        raise InputError(f"{path} holds {len(tables)} tables; name the one to read")
    return tables[0]


def _read_dog_rows(table: Path) -> list[tuple[Row, list[Path]]]:
    """Each row of a table of dogs, with the photos that it names; some may not exist."""
    resolver = PhotoResolver(table.parent, table.parent / "images")
    rows = []
    for row in read_table(table, (NAME, ID, PHOTO)):
        if not (row.identifier(ID) or row.identifier(NAME)):
            raise row.error("no dog is named; fill in a column headed 'dog' or 'dog ID'")
        path = resolver.resolve(row[PHOTO])
        is_folder = os.path.isdir(path)  # noqa: PTH112 (Path.is_dir raises on overlong text)
        photos = photos_in(path) if is_folder else [path]
        if not photos:
            raise row.error(
                f"the folder {row[PHOTO]!r} holds no photos; add some or delete the row"
            )
        rows.append((row, photos))
    return rows


def label_by_path(folder: Path, *, videos: bool = False) -> list[tuple[Path, str]]:
    """Each photo with its dog: the subfolder that it is in, or else the start of its name."""
    photos = find_photos([folder], videos=videos)
    places = [photo.relative_to(folder).parts for photo in photos]
    if all(len(place) > 1 and place[0].lower() == "images" for place in places):
        places = [place[1:] for place in places]
    loose = [photo for photo, place in zip(photos, places, strict=True) if len(place) == 1]
    if len(loose) == len(photos):
        return [(photo, _dog_in_name(photo)) for photo in photos]
    if loose:
        raise InputError(f"{loose[0]} lies beside the dogs' folders; move it into its dog's folder")
    if subset := next((place[0] for place in places if place[0].lower() in _SUBSETS), None):
        raise InputError(
            f"{subset!r} in {folder} looks like a set of dogs, not one dog; "
            "name the folder that holds a folder per dog, or rename this one"
        )
    return [(photo, place[0]) for photo, place in zip(photos, places, strict=True)]


def _dog_in_name(photo: Path) -> str:
    dog, underscore, _ = photo.stem.partition("_")
    if not underscore or _CAMERA_PREFIX.fullmatch(dog):
        raise InputError(
            f"cannot tell which dog {photo} shows; put each dog's photos in a folder of its own "
            "and name the folder above those, or name the photos like Bella_1.jpg"
        )
    return dog
