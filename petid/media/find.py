"""Turn the files and folders that a user names into a list of photos and videos."""

import glob
import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from natsort import natsort_keygen, ns

from petid.errors import InputError
from petid.media.decode import RAW_SUFFIXES, PhotoSource
from petid.media.video import VIDEO_SUFFIXES, is_live_photo

_READABLE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".avif"),
    *(".heic", ".heif", ".hif", ".tif", ".tiff", ".bmp", ".gif"),
)
PHOTO_SUFFIXES = (*_READABLE_SUFFIXES, *RAW_SUFFIXES)  # a raw file is found, to be refused by name
MEDIA_SUFFIXES = (*PHOTO_SUFFIXES, *VIDEO_SUFFIXES)
_TWIN_SUFFIXES = (*RAW_SUFFIXES, *VIDEO_SUFFIXES)
# What archivers, file servers and operating systems leave behind; dot names are skipped too.
_CLUTTER = {
    *("__macosx", "network trash folder", "temporary items", "lost+found"),
    *("$recycle.bin", "recycler", "system volume information"),
    *("@eadir", "#recycle", "#snapshot", "@sharesnap", "@tmp"),  # Synology
    *("@recycle", "@recently-snapshot", "@__thumb", "@transcode"),  # QNAP
    "~snapshot",  # NetApp
}
_SHELL_EXPANDS = os.name != "nt"

natural_key = lru_cache(maxsize=256)(natsort_keygen(alg=ns.IGNORECASE))
"""Sort key for text that puts 2 before 10; cached because folder names repeat in every path."""


def find_photos(paths: Iterable[str | os.PathLike[str]], *, videos: bool = False) -> list[Path]:
    """Every photo in these files and folders, once, in natural order.

    Folders are searched at any depth, by extension. A file named outright is always taken.
    """
    given = [_existing(path) for pattern in paths for path in _expanded(pattern)]
    found: dict[str, Path] = {}
    for path in given:
        for real, photo in (
            _walk(path, videos) if path.is_dir() else [(os.path.realpath(path), path)]
        ):
            found.setdefault(real, photo)
    if not found:
        raise _no_photos(given, videos)
    return sorted(found.values(), key=_path_order)


def gather(sources: PhotoSource | Iterable[PhotoSource]) -> list[PhotoSource]:
    """One source or many as a list in the caller's order, each folder giving way to its files."""
    if isinstance(sources, str | bytes | np.ndarray) or not isinstance(sources, Iterable):
        sources = [sources]
    gathered: list[PhotoSource] = []
    folders = []
    for source in sources:
        if isinstance(source, str | os.PathLike) and (path := _existing(source)).is_dir():
            folders.append(path)
            gathered += photos_in(path, videos=True)
        else:
            gathered.append(source)
    if folders and not gathered:
        raise _no_photos(folders, videos=True)
    return gathered


def photos_in(folder: Path, *, videos: bool = False) -> list[Path]:
    """The photos under one folder, in natural order; there may be none."""
    return sorted((photo for _, photo in _walk(folder, videos)), key=_path_order)


def _walk(root: Path, videos: bool) -> Iterator[tuple[str, Path]]:
    """Yield the real location and the path of each photo under `root`."""
    visited = {str(above) for above in root.resolve().parents}  # a link upwards is a loop too
    folders = deque([root])
    while folders:
        folder = folders.popleft()
        real_folder = os.path.realpath(folder)
        if real_folder in visited:
            continue
        visited.add(real_folder)
        for entry in _entries(folder):
            is_link = entry.is_symlink()
            # Unlike the entry's own test, this one is calm about a link that points at itself.
            if os.path.isdir(entry) if is_link else entry.is_dir():  # noqa: PTH112
                # Links wait, so that a folder is found under its own name where it has one.
                (folders.append if is_link else folders.appendleft)(folder / entry.name)
            elif entry.name.lower().endswith(MEDIA_SUFFIXES if videos else PHOTO_SUFFIXES):
                real = os.path.realpath(entry) if is_link else real_folder + os.sep + entry.name
                yield real, folder / entry.name


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            wanted = [e for e in entries if e.name[0] != "." and e.name.lower() not in _CLUTTER]
    except OSError as error:
        raise InputError(f"cannot list {folder}: {error.strerror}; check the folder") from error
    # A camera may write each shot twice, and the raw or moving twin adds nothing.
    names = [entry.name.lower() for entry in wanted]
    shots = {name.rpartition(".")[0] for name in names if name.endswith(_READABLE_SUFFIXES)}
    wanted = [
        entry
        for entry, name in zip(wanted, names, strict=True)
        if not (name.endswith(_TWIN_SUFFIXES) and name.rpartition(".")[0] in shots)
        or (name.endswith(VIDEO_SUFFIXES) and not is_live_photo(Path(entry)))
    ]
    return sorted(wanted, key=lambda entry: (entry.is_symlink(), entry.name))


def _expanded(path: str | os.PathLike[str]) -> Sequence[str | os.PathLike[str]]:
    """Windows leaves * and ? to the program. No name there holds them, but many hold [1]."""
    if _SHELL_EXPANDS or not {"*", "?"} & set(text := os.fspath(path)):
        return [path]
    return glob.glob(text.replace("[", "[[]"), recursive=True) or [path]  # noqa: PTH207


def _path_order(path: Path) -> tuple[Any, ...]:
    # The last part settles ties, as between 07.jpg and 7.jpg or a.jpg and a.png.
    return [*map(natural_key, path.parts[:-1]), natural_key(path.stem)], path.parts


def _existing(given: str | os.PathLike[str]) -> Path:
    if not os.fspath(given):  # Path("") would mean the whole working folder
        raise InputError("a path is empty; name a photo or a folder")
    path = Path(given)
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError, ValueError) as error:
        raise InputError(f"{path} does not exist; check the path") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from error
    return path


def _no_photos(places: list[Path], videos: bool) -> InputError:
    where = f"in {', '.join(map(str, places))}" if places else "were given"
    return InputError(
        f"no photos {where}; expected JPEG, PNG, WebP, HEIC, AVIF, TIFF, BMP or GIF files"
        + ", or MP4, MOV or WebM videos" * videos
    )
