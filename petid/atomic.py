"""Write a file so that readers see the old one or the whole new one."""

import glob
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO

from petid.errors import OutputError

_OPEN_FILES = "/proc/self/fd"


def check_writable(target: Path) -> None:
    """Refuse before the work what could not, or should not, be replaced after it."""
    if os.path.isdir(target):  # noqa: PTH112 (Path.is_dir raises where it may not look)
        raise OutputError(f"cannot write {target}: it is a folder; name a file")
    nearest = next(filter(os.path.exists, (target, *target.absolute().parents)))
    if nearest != target and not nearest.is_dir():
        raise OutputError(f"cannot write {target}: {nearest} is a file; choose another place")
    if not os.access(nearest, os.W_OK):
        raise OutputError(f"cannot write {target}: it is read-only; choose another place")


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path to write; it takes the place of `target` only if the block finishes."""
    if target.is_char_device() or target.is_fifo():  # renaming would destroy /dev/null
        yield target
        return
    final = target.resolve()
    draft = final.with_name(f".{final.stem[:40]}-{secrets.token_hex(4)}{final.suffix}")
    with _explaining(target):
        final.parent.mkdir(parents=True, exist_ok=True)
        draft.touch()  # fail before the work, not after it
        try:
            if final.is_file():
                with suppress(OSError):  # a private file stays private, where there are modes
                    shutil.copymode(final, draft)
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def writing_privately(target: Path) -> Iterator[IO[bytes]]:
    """As `replacing`, for a file that only its owner may read and of which a kill leaves nothing.

    On Linux the file has no name until it is whole. Elsewhere a kill leaves a private draft,
    which the next write of the same target removes.
    """
    if target.is_char_device() or target.is_fifo():
        with _explaining(target), target.open("wb") as device:
            yield device
        return
    final = target.resolve()
    with _explaining(target):
        final.parent.mkdir(parents=True, exist_ok=True)
        prefix = f".{final.name[:80]}-draft-"
        for left in final.parent.glob(f"{glob.escape(prefix)}*"):
            left.unlink(missing_ok=True)
        draft = final.with_name(prefix + secrets.token_hex(4))
        try:
            unnamed = _unnamed_file(final.parent)
            with unnamed or open(draft, "xb", opener=partial(os.open, mode=0o600)) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
                if unnamed:
                    os.link(f"{_OPEN_FILES}/{file.fileno()}", draft, follow_symlinks=True)
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)


def _unnamed_file(folder: Path) -> IO[bytes] | None:
    if hasattr(os, "O_TMPFILE") and Path(_OPEN_FILES).is_dir():
        with suppress(OSError):  # not every file system has them
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o600), "wb")
    return None


@contextmanager
def _explaining(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = error.strerror or error
        raise OutputError(f"cannot write {target}: {cause}; choose another place") from error
