"""What a gallery keeps of a user's photo: its pixels, when it was taken, and nothing else."""

import io
from contextlib import suppress
from datetime import datetime

import numpy as np
from PIL import ExifTags, Image

from petid.errors import PhotoError
from petid.media.decode import PhotoSource, Pixels, photo_digest, read_photo, shrink

KEPT_SIDE = 3000  # px, so that a better model can start from the stored photo


def kept_pixels(
    source: PhotoSource | None, sha256: str, size: tuple[int, int], seen: Pixels
) -> Pixels:
    """Read again, as a capture holds only the smaller `seen`, which serves if the file has gone."""
    if source is not None and max(size) > max(seen.shape[:2]):
        with suppress(PhotoError):
            pixels = read_photo(source)
            if photo_digest(source) == sha256:
                return shrink(pixels, KEPT_SIDE)
    return seen


def time_taken(source: PhotoSource | None) -> str:
    """By the camera's clock, in ISO 8601; "" if the photo does not say."""
    if source is None or isinstance(source, np.ndarray):
        return ""
    try:
        if isinstance(source, Image.Image):
            return _time_in(source)
        with Image.open(io.BytesIO(source) if isinstance(source, bytes) else source) as image:
            return _time_in(image)
    except Exception:  # missing or damaged metadata does not spoil the pixels
        return ""


def _time_in(image: Image.Image) -> str:
    tags = Image.Image.getexif(image).get_ifd(ExifTags.IFD.Exif)  # PNG's own would decode it all
    clock = tags[ExifTags.Base.DateTimeOriginal].strip("\0 ").replace(":", "-", 2)
    offset = tags.get(ExifTags.Base.OffsetTimeOriginal, "").strip("\0 :")
    return datetime.fromisoformat(clock + offset).isoformat(timespec="seconds")
