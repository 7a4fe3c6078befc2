"""The server's copies of visitors' files, and the noses found in them. Both are only caches."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from petid.errors import InputError
from petid.progress import Progress, silent
from petid.registry.capture import Capture
from petid.registry.registry import Registry
from petid.ui.recent import Recent

MOST_PHOTOS = 12  # of one dog at a time
_UPLOAD = re.compile(r"[0-9a-f]{32,}/(?!\.\.?$)[^/\\:\0]+")  # a hash of the content, and a name


def under_own_name(capture: Capture) -> Capture:
    """Named as on the visitor's machine, without the folder that it was uploaded to."""
    return replace(capture, photo=Path(capture.photo).name)


class Uploads:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._captures = Recent[tuple[Path, str], Capture](3 * MOST_PHOTOS)

    def keep(self, upload: str) -> bool:
        """Put off the upload's expiry; false if it is not here."""
        try:
            if _UPLOAD.fullmatch(upload):
                os.utime(self._folder / upload)
                return True
        except OSError, UnicodeError:
            pass
        return False

    def paths(self, uploads: Sequence[str]) -> list[Path]:
        if not all(map(self.keep, uploads)):
            raise InputError("a file is no longer here, as uploads expire; add it again")
        return [self._folder / upload for upload in dict.fromkeys(uploads)]

    def captures(
        self, registry: Registry, uploads: Sequence[str], progress: Progress = silent
    ) -> list[Capture]:
        """Remembered, so that no click or page has a photo looked at again."""
        paths = self.paths(uploads)
        if len(paths) > MOST_PHOTOS:
            raise InputError(f"these are {len(paths)} photos; give up to {MOST_PHOTOS} of one dog")
        keys = [(path, registry.model.feature_fingerprint) for path in paths]
        return self._captures.results(
            keys,
            lambda new: map(
                under_own_name, registry.capture([path for path, _ in new], progress=progress)
            ),
        )
