"""Where compiled networks and notes on backbones are kept. All of it can be made again."""

import atexit
import logging
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path


def cached(name: str) -> Path:
    """A file of the cache: the one that is there, or else a place where it can be written."""
    folder = Path(os.environ.get("PETID_CACHE") or user_cache_path("petid", appauthor=False))
    return folder / name if os.access(folder / name, os.R_OK) else writable(folder) / name


def writable(folder: Path) -> Path:
    """This cache folder or, if it is read-only, one that lasts until the process ends."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return _stand_in(folder)
    return folder


@cache
def _stand_in(folder: Path) -> Path:
    logging.getLogger("petid").warning(
        "The cache %s cannot be written, so what it lacks is prepared again on every run.", folder
    )
    scratch = tempfile.mkdtemp(prefix="petid-cache-")
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    return Path(scratch)
