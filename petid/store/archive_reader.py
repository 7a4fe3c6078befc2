"""Open an archive from anywhere: check its version, names and sizes before trusting it."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath

from petid.errors import GalleryError
from petid.reasons import Reason
from petid.store import archive_tables

MANIFEST = "petid-archive.json"
FORMAT_VERSION = 3
MAX_ENTRY_BYTES = 250_000_000
MAX_EXPANSION = 20  # photos barely compress, so only a zip bomb grows this much
EXPANSION_ALLOWANCE_BYTES = 50_000_000


class ArchiveReader:
    """A checked archive. Entries are read into memory one at a time, never unpacked to disk."""

    def __init__(self, source: Path) -> None:
        self._source = source
        with self.explaining():
            self._zip = zipfile.ZipFile(source)
            try:
                self._check_entries()
                self.tables = archive_tables.decode(self.read, self._version())
                for photo in self.tables.photos:  # now, not after minutes of deriving
                    self._entry(photo.crop or photo.picture)
                    self._entry(photo.picture or photo.crop)
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        self._zip.close()

    def read(self, name: str) -> bytes:
        with self.explaining():
            entry = self._entry(name)
            with self._zip.open(entry) as file:
                return file.read(entry.file_size)  # bounded even if the stated size is a lie

    def has(self, name: str) -> bool:
        return name in self._zip.namelist()

    def _entry(self, name: str) -> zipfile.ZipInfo:
        try:
            return self._zip.getinfo(name)
        except KeyError:
            raise ValueError(f"{name!r} is missing") from None

    def _check_entries(self) -> None:
        entries = self._zip.infolist()
        for entry in entries:
            path = PureWindowsPath(entry.filename)  # which knows both kinds of slash, and drives
            if path.anchor or ".." in path.parts:
                raise ValueError(f"{entry.filename!r} points outside the archive")
            if entry.file_size > MAX_ENTRY_BYTES:
                raise ValueError(f"{entry.filename!r} is over {MAX_ENTRY_BYTES // 10**6} MB")
            encrypted = entry.flag_bits & 1
            if encrypted or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError(f"{entry.filename!r} is encrypted or unusually compressed")
        limit = EXPANSION_ALLOWANCE_BYTES + MAX_EXPANSION * self._source.stat().st_size
        if sum(entry.file_size for entry in entries) > limit:
            raise ValueError(f"it unpacks to over {MAX_EXPANSION} times its size")

    def _version(self) -> int:
        match json.loads(self.read(MANIFEST)):
            case {"format_version": int(version)} if version > FORMAT_VERSION:
                raise GalleryError(
                    f"{self._source} was written by a newer petid (format {version}); upgrade petid"
                )
            case {"format_version": int(version)} if version > 0:
                return version
        raise ValueError(f"{MANIFEST} states no format version")

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = error.strerror or error
            raise GalleryError(f"cannot read {self._source}: {cause}; check the path") from error
        except (ValueError, RuntimeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            sentence = "cannot import {path}: {cause}; use a zip just as petid exported it"
            fields = {"path": self._source, "cause": str(error) or "it is cut short"}
            raise GalleryError(Reason("bad_archive", sentence, **fields)) from error
