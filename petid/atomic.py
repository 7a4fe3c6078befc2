"""Write a file so that readers see the old one or the whole new one."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from petid.errors import OutputError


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
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        draft.touch()  # fail before the work, not after it
        try:
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        cause = error.strerror or error
        raise OutputError(f"cannot write {target}: {cause}; choose another place") from error
