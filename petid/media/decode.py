"""The one way from a file, bytes, a PIL image or an array to upright RGB pixels, and back."""

import hashlib
import io
import os
import stat
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, PngImagePlugin, UnidentifiedImageError

from petid.errors import PhotoError
from petid.media.unended import padded_jpeg

type PhotoSource = str | os.PathLike[str] | bytes | Image.Image | np.ndarray
type Pixels = NDArray[np.uint8]
"""H×W×3, RGB, upright."""

MAX_PIXELS = 250_000_000
MAX_BYTES = 1_000_000_000

# Naming the formats keeps Pillow's exotic readers (EPS runs Ghostscript) away from uploads.
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "WEBP", "TIFF", "AVIF")  # JPEG includes MPO
RAW_SUFFIXES = (
    *(".dng", ".cr2", ".cr3", ".nef", ".nrw", ".arw"),
    *(".orf", ".rw2", ".raf", ".pef", ".srw"),
)
_RAW = "a camera's raw file, such as a DNG, which is not read; export it as JPEG"
_TOO_MANY_PIXELS = f"larger than {MAX_PIXELS // 10**6} megapixels; save a smaller copy"
_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_SIDEWAYS = (5, 6, 7, 8)

# Pillow's own limit would refuse a 200-megapixel phone photo, and can only be set globally.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
# Its limit on a PNG's colour profile or editing notes, 1 MB, is also below what real files hold.
PngImagePlugin.MAX_TEXT_CHUNK = max(PngImagePlugin.MAX_TEXT_CHUNK, 32 << 20)
# A photo either reads or raises PhotoError; remarks on its size or metadata are noise.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.(Tiff|Jpeg)ImagePlugin")


def read_photo(source: PhotoSource, at_least: int | None = None) -> Pixels:
    """Decode a photo into a new array; what is transparent turns white.

    With `at_least`, a JPEG is decoded at a half, a quarter or an eighth of its size when that
    leaves the shorter side so long. Everything else comes at full size.
    """
    with _opened(source) as image:
        if isinstance(source, Image.Image | np.ndarray):
            return _decode(image, None)  # drafting would shrink the caller's own image
        try:
            return _decode(image, at_least)
        except OSError:
            if image.format != "JPEG":
                raise
        with open_file(source) as file:
            return _decode(Image.open(io.BytesIO(padded_jpeg(file.read()))), at_least)


def _decode(image: Image.Image, at_least: int | None) -> Pixels:
    turn = _TO_UPRIGHT.get(_orientation(image))
    if at_least:
        image.draft(None, (at_least, at_least))
    image.load()
    rgb = _as_rgb(image)
    return np.array(rgb if turn is None else rgb.transpose(turn))


def photo_size(source: PhotoSource) -> tuple[int, int]:
    """The upright width and height, from the header alone unless it is a PNG."""
    with _opened(source) as image:
        width, height = image.size
        return (height, width) if _orientation(image) in _SIDEWAYS else (width, height)


def photo_name(source: PhotoSource, index: int = 0) -> str:
    """What to call a photo in results: its path as given, or "photo 3" for index 2."""
    if not isinstance(source, str | os.PathLike):
        return f"photo {index + 1}"
    # A name that is not valid UTF-8 could be neither printed nor stored as it is.
    return os.fsencode(source).replace(os.sep.encode(), b"/").decode(errors="backslashreplace")


def photo_digest(source: PhotoSource) -> str:
    """SHA-256 of the file's bytes, or of the pixels where there is no file."""
    if isinstance(source, Image.Image | np.ndarray):
        return hashlib.sha256(read_photo(source).data).hexdigest()
    with as_photo_errors(), open_file(source) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def resize(pixels: Pixels, width: int, height: int) -> Pixels:
    """Scale to exactly this size: by area when shrinking, cubic when enlarging."""
    shrinking = width * height < pixels.shape[0] * pixels.shape[1]
    method = cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC
    return cast(Pixels, cv2.resize(pixels, (width, height), interpolation=method))


def shrink(pixels: Pixels, longest: int) -> Pixels:
    """Scale down, keeping the shape, until no side exceeds `longest`."""
    height, width = pixels.shape[:2]
    scale = longest / max(width, height)
    if scale >= 1:
        return pixels
    size = max(1, round(width * scale)), max(1, round(height * scale))
    while pixels.shape[1] >= 2 * size[0] and pixels.shape[0] >= 2 * size[1]:
        # OpenCV halves many times faster than it shrinks by any other ratio.
        pixels = cast(
            Pixels, cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        )
    return resize(pixels, *size)


def encode_jpeg(pixels: Pixels, quality: int = 92) -> bytes:
    """A JPEG file with no metadata."""
    return _encode(pixels, "JPEG", quality=quality)


def encode_png(pixels: Pixels) -> bytes:
    """A PNG file with no metadata."""
    return _encode(pixels, "PNG", compress_level=3)  # higher levels are slow and gain little


def _encode(pixels: Pixels, file_format: str, **options: int) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, file_format, **options)
    return file.getvalue()


@contextmanager
def as_photo_errors() -> Iterator[None]:
    try:
        yield
    except PhotoError:
        raise
    except FileNotFoundError as error:
        raise PhotoError("no such file") from error
    except UnidentifiedImageError as error:
        raise PhotoError("not a photo, or damaged; save it as JPEG or PNG") from error
    except Image.DecompressionBombError as error:
        raise PhotoError(_TOO_MANY_PIXELS) from error
    except MemoryError as error:
        raise PhotoError("too large for the free memory; save a smaller copy") from error
    except Exception as error:  # each decoder has its own exceptions for damaged data
        if isinstance(error, OSError) and error.strerror:
            raise PhotoError(f"cannot be read: {error.strerror.lower()}") from error
        raise PhotoError("cut short or damaged; copy it again from the original") from error


@contextmanager
def _opened(source: PhotoSource) -> Iterator[Image.Image]:
    """Yield the image, within the limits and not yet decoded."""
    with as_photo_errors():
        if isinstance(source, np.ndarray):
            yield _from_array(source)
        elif isinstance(source, Image.Image):
            _check_size(*source.size)
            yield source
        else:
            with open_file(source) as file:
                image = _identify(file)
                _check_size(*image.size)
                yield image


def _identify(file: io.BytesIO | io.BufferedReader) -> Image.Image:
    """Most raw files are TIFFs whose first picture is a thumbnail, which must not be read."""
    named_raw = str(getattr(file, "name", "")).lower().endswith(RAW_SUFFIXES)
    maybe_heic = file.read(8)[4:] == b"ftyp"
    try:
        image = Image.open(file, formats=_formats_with_heic() if maybe_heic else _FORMATS)
    except UnidentifiedImageError as error:
        if named_raw:
            raise PhotoError(_RAW) from error
        raise
    if image.format == "TIFF":
        tags = image.getexif()
        is_thumbnail = tags.get(ExifTags.Base.NewSubfileType) == 1 and ExifTags.Base.SubIFDs in tags
        if named_raw or is_thumbnail or ExifTags.Base.DNGVersion in tags:
            raise PhotoError(_RAW)
    return image


@cache
def _formats_with_heic() -> tuple[str, ...]:
    import pi_heif  # only those who have such photos wait for the import

    pi_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    return (*_FORMATS, "HEIF")


def open_file(source: str | os.PathLike[str] | bytes) -> io.BytesIO | io.BufferedReader:
    if isinstance(source, bytes):
        _check_length(len(source))
        return io.BytesIO(source)
    if not isinstance(source, str | os.PathLike):
        raise PhotoError(
            f"expected a path, bytes, a PIL image or a uint8 array, got {type(source).__name__}"
        )
    path = source if isinstance(source, Path) else Path(source)
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):  # opening a pipe could block for ever
        raise PhotoError("a folder or device, not a photo file")
    _check_length(status.st_size)
    return path.open("rb")


def _check_length(length: int) -> None:
    if length == 0:
        raise PhotoError("the file is empty")
    if length > MAX_BYTES:
        raise PhotoError(f"larger than {MAX_BYTES // 10**9} GB; save a smaller copy")


def _check_size(width: int, height: int) -> None:
    if width * height == 0:
        raise PhotoError("the image has no pixels")
    if width * height > MAX_PIXELS:
        raise PhotoError(_TOO_MANY_PIXELS)


def _from_array(array: np.ndarray) -> Image.Image:
    if array.dtype != np.uint8 or array.ndim < 2 or array.shape[2:] not in ((), (3,), (4,)):
        raise PhotoError(
            "expected a uint8 array of H×W, H×W×3 (RGB) or H×W×4 (RGBA), "
            f"got {array.dtype} of shape {array.shape}"
        )
    _check_size(array.shape[1], array.shape[0])
    return Image.fromarray(array)


def _orientation(image: Image.Image) -> int:
    """The EXIF orientation that is still to be applied."""
    if image.format == "TIFF":  # Pillow turns these itself
        return 1
    if image.format == "PNG":  # its metadata may follow its pixels
        image.load()
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # damaged metadata does not spoil the pixels
        return 1


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode == "F":
        raise PhotoError("floating-point pixels have no fixed range; save it with 8 or 16 bits")
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
        image = Image.fromarray((np.asarray(image).clip(0, 0xFFFF) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        rgba = image.convert("RGBA")
        image = Image.new("RGB", rgba.size, "white")
        image.paste(rgba, mask=rgba)
    return image if image.mode == "RGB" else image.convert("RGB")
