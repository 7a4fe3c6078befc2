"""What a gallery keeps of a user's photo: its pixels, when it was taken, and nothing else."""

import io
from contextlib import suppress
from datetime import datetime

import numpy as np
from PIL import ExifTags, Image

from petid.errors import PhotoError
from petid.media.decode import PhotoSource, Pixels, photo_digest, read_photo, shrink
from petid.store.records import PetBox
from petid.traits.boxes import Box

KEPT_SIDE = 3000  # px, so that a better model can start from the stored photo


def kept_pixels(
    source: PhotoSource | None, sha256: str, size: tuple[int, int], seen: Pixels
) -> Pixels:
    """Read again, as a capture holds only the smaller `seen`, which serves if the file has gone."""
    if source is not None and max(size) > max(seen.shape[:2]):
        with suppress(PhotoError):
            pixels = read_photo(source)
            if isinstance(source, bytes) or photo_digest(source) == sha256:
                return shrink(pixels, KEPT_SIDE)
    return seen


def scaled(box: Box, scale: float) -> Box:
    x0, y0, x1, y1 = (round(edge * scale) for edge in box)
    return x0, y0, x1, y1


def shares_of(box: Box, picture: Pixels) -> PetBox:
    """A box as it is stored, which holds for the picture at any size."""
    shares = np.clip(np.divide(box, 2 * picture.shape[1::-1]), 0, 1)
    return tuple(shares.round(4).tolist())


def box_in(shares: PetBox, picture: Pixels) -> Box:
    """At least a pixel each way."""
    size = np.array(picture.shape[1::-1])
    start = np.minimum(np.rint(shares[:2] * size), size - 1)
    x0, y0, x1, y1 = map(int, (*start, *np.maximum(np.rint(shares[2:] * size), start + 1)))
    return x0, y0, x1, y1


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
