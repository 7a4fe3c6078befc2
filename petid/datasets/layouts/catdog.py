"""Cat and dog labels from Kaggle's file names or from class folders."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from petid.errors import InputError
from petid.media.find import find_photos

_LABELS = {"cat": 0, "cats": 0, "dog": 1, "dogs": 1}


@dataclass(frozen=True)
class CatDogSet:
    """Photos with their labels (0 cat, 1 dog), and those whose label is missing or in doubt."""

    photos: tuple[Path, ...]
    labels: tuple[int, ...]
    unlabelled: tuple[Path, ...]


def read_catdog(folder: Path) -> CatDogSet:
    """Label each photo by its name and its folders, which must not disagree."""
    photos = find_photos([folder])
    by_folder = [_labels(photo.relative_to(folder).parts[:-1]) for photo in photos]
    if not any(by_folder):  # the folder itself may be one class, as in val/cats
        by_folder = [_labels([folder.resolve().name])] * len(photos)
    labelled, unlabelled = {}, []
    for photo, folder_labels in zip(photos, by_folder, strict=True):
        labels = folder_labels | _labels_of_name(photo.stem)
        if len(labels) == 1:
            labelled[photo] = labels.pop()
        else:
            unlabelled.append(photo)
    if not labelled:
        raise InputError(
            f"no photo in {folder} is labelled; name them like cat.1.jpg and dog.1.jpg, "
            "or put them in folders called cats and dogs"
        )
    return CatDogSet(tuple(labelled), tuple(labelled.values()), tuple(unlabelled))


def _labels(words: Iterable[str]) -> set[int]:
    return {_LABELS[word.lower()] for word in words if word.lower() in _LABELS}


def _labels_of_name(stem: str) -> set[int]:
    """Only a first word labels, so hot_dog says nothing, and cat_and_dog says both."""
    words = re.findall(r"[^\W\d_]+", stem)
    return _labels(words) if _labels(words[:1]) else set()
