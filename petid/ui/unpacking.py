"""Lay out uploaded files as the folder or table that bulk enrolment takes."""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from petid.errors import InputError

_TABLES = (".csv", ".tsv", ".xlsx")
_MOST_BYTES, _MOST_FILES = 2 * 2**30, 50_000  # once unpacked


@contextmanager
def unpacked(uploads: Sequence[Path], scratch: Path) -> Iterator[tuple[Path, Path]]:
    """Yield what to enrol from, and the folder outside which it may name no photo."""
    if not uploads:
        raise InputError("there is no file yet; choose a table or a zip")
    with tempfile.TemporaryDirectory(dir=scratch) as name:
        folder = Path(name)
        for upload in uploads:
            if upload.suffix.lower() == ".zip":
                _extract(upload, folder)
            elif (folder / upload.name).exists():
                raise InputError(f"two of the files are called {upload.name}; take one out")
            else:
                shutil.copyfile(upload, folder / upload.name)
        yield _source(folder), folder


def _extract(upload: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(upload) as archive:
            members = archive.infolist()
            if len(members) > _MOST_FILES or sum(m.file_size for m in members) > _MOST_BYTES:
                raise InputError(
                    f"{upload.name} holds more than {_MOST_BYTES // 2**30} GB or "
                    f"{_MOST_FILES:,} files; send it in parts"
                )
            archive.extractall(folder)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError) as error:
        cause = getattr(error, "strerror", None) or "it is damaged, or has a password"
        raise InputError(f"{upload.name} cannot be unpacked: {cause}") from error


def _source(folder: Path) -> Path:
    """The one table, or else the folder of pets' folders, inside any folder that wraps it."""
    entries = _entries(folder)
    tables = [entry for entry in entries if entry.suffix.lower() in _TABLES]
    if len(tables) > 1:
        names = ", ".join(table.name for table in tables)
        raise InputError(
            f"there are several tables ({names}); give one. "
            "A zip that petid exported goes to Export and import, in the Gallery"
        )
    if tables:
        return tables[0]
    if len(entries) == 1 and entries[0].is_dir():
        inner = _entries(entries[0])
        if any(entry.is_dir() or entry.suffix.lower() in _TABLES for entry in inner):
            return _source(entries[0])
    if not any(entry.is_dir() for entry in entries):
        raise InputError("there is neither a table (.xlsx or .csv) nor a folder for each pet")
    return folder


def _entries(folder: Path) -> list[Path]:
    """Less what macOS and Excel leave behind."""
    return sorted(e for e in folder.iterdir() if not e.name.startswith((".", "__MACOSX", "~$")))
