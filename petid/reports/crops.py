"""Save the noses that were found as files."""

import re
from itertools import count
from pathlib import Path, PurePosixPath

from petid.atomic import replacing
from petid.media.decode import encode_png, read_photo
from petid.traits.boxes import cut
from petid.traits.nose.locate import Location

_UNSAFE = re.compile(r"[^\w.-]+")
_LONGEST_STEM = 55  # characters, of up to 4 bytes each; file systems allow 255 bytes


class CropFolder:
    """No file in it is ever replaced, and saving the same crops again adds nothing."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._taken: set[str] = set()

    def save(self, photo: Path, location: Location) -> list[Path]:
        """Cut each nose from the photo at full resolution."""
        if not location.noses:
            return []
        pixels = read_photo(photo) if location.frame is None else location.frame
        stem = _UNSAFE.sub("_", PurePosixPath(location.photo).stem).lstrip(".-")[:_LONGEST_STEM]
        return [
            self._store(stem or "photo", encode_png(cut(pixels, nose.box)))
            for nose in location.noses
        ]

    def _store(self, stem: str, image: bytes) -> Path:
        names = (f"{stem}-nose{f'-{n}' if n > 1 else ''}.png" for n in count(1))
        path = next(self._folder / name for name in names if self._is_free(name, image))
        self._taken.add(path.name.casefold())  # some file systems ignore case
        if not path.exists():
            with replacing(path) as draft:
                draft.write_bytes(image)
        return path

    def _is_free(self, name: str, image: bytes) -> bool:
        path = self._folder / name
        if name.casefold() in self._taken or path.is_symlink():
            return False
        return not path.exists() or (path.is_file() and path.read_bytes() == image)
