"""The server's copies of visitors' files, and the noses found in them. Both are only caches."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from petid.errors import InputError
from petid.progress import Progress, silent
from petid.registry.capture import Capture
from petid.registry.choosing import Hint
from petid.registry.registry import Registry
from petid.ui.hints import bare, hint_of
from petid.ui.recent import Recent

MOST_PHOTOS = 12  # of one pet at a time
_UPLOAD = re.compile(r"[0-9a-f]{32,}/(?!\.\.?$)[^/\\:\0]+")  # a hash of the content, and a name


def under_own_name(capture: Capture) -> Capture:
    """Named as on the visitor's machine, without the folder that it was uploaded to."""
    return replace(capture, photo=Path(capture.photo).name)


class Uploads:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._captures = Recent[tuple[Path, Hint, str], Capture](3 * MOST_PHOTOS)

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
        uploads = list(map(bare, uploads))
        if not all(map(self.keep, uploads)):
            raise InputError("a file is no longer here, as uploads expire; add it again")
        return [self._folder / upload for upload in dict.fromkeys(uploads)]

    def captures(
        self, registry: Registry, uploads: Sequence[str], progress: Progress = silent
    ) -> list[Capture]:
        """Remembered, so that no click or page has a photo looked at again."""
        paths = self.paths(uploads)
        if len(paths) > MOST_PHOTOS:
            raise InputError(f"these are {len(paths)} photos; give up to {MOST_PHOTOS} of one pet")
        hints = {bare(upload): hint_of(upload) for upload in uploads}.values()
        made_by = registry.model.feature_fingerprint
        return self._captures.results(
            [(path, hint, made_by) for path, hint in zip(paths, hints, strict=True)],
            lambda new: [
                under_own_name(capture)
                for hint, keys in groupby(new, lambda key: key[1])
                for capture in registry.capture(
                    [key[0] for key in keys], **vars(hint), progress=progress
                )
            ],
        )
