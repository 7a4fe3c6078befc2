"""The private folder that holds uploads and downloads for a while."""

import os
import re
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

KEPT_SECONDS = 3600
_SWEEP_SECONDS = 300
# Even with monitoring off, Gradio would sum up its events with pandas after each one.
_NO_STATISTICS = {
    "GRADIO_ANALYTICS_ENABLED": "False",
    "GRADIO_ANALYTICS_CACHE_FREQUENCY": str(2**62),
}
_FOLDER = r"[/\\]petid-\w+[/\\](?:files[/\\])?\w+[/\\]?"  # of an upload, or one unpacked


@dataclass(frozen=True)
class Scratch:
    private: Path  # never served
    shared: Path  # uploads and downloads


def without_folders(text: str) -> str:
    """Name files as the visitor knows them, without the folder that the server keeps them in."""
    temporary = re.escape(str(Path(tempfile.gettempdir()).resolve()))
    return re.sub(temporary + _FOLDER, "", text)


def sweep(folder: Path) -> None:
    """Remove what has been kept long enough. Gradio's own sweep misses interrupted uploads."""
    expiry = time.time() - KEPT_SECONDS
    for path in sorted(folder.rglob("*"), reverse=True):
        with suppress(OSError):  # in use, or gone already
            if path.stat().st_mtime < expiry:
                path.rmdir() if path.is_dir() else path.unlink()


@contextmanager
def _gradio_settings(**settings: str) -> Iterator[None]:
    """Only these apply: variables set for other Gradio apps could open this one up."""
    theirs = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("GRADIO_")}
    os.environ.update(settings)
    try:
        yield
    finally:
        for name in settings:
            os.environ.pop(name, None)
        os.environ.update(theirs)


@contextmanager
def scratch_folder() -> Iterator[Scratch]:
    """Readable by this user alone, used by Gradio, swept regularly and removed at the end."""
    with tempfile.TemporaryDirectory(prefix="petid-", ignore_cleanup_errors=True) as name:
        private = Path(name).resolve()
        shared, finished = private / "files", threading.Event()
        shared.mkdir()

        def keep_sweeping() -> None:
            while not finished.wait(_SWEEP_SECONDS):
                with suppress(OSError):
                    sweep(shared)

        threading.Thread(target=keep_sweeping, daemon=True).start()
        try:
            with _gradio_settings(GRADIO_TEMP_DIR=str(shared), **_NO_STATISTICS):
                yield Scratch(private, shared)
        finally:
            finished.set()
