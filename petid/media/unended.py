"""A JPEG that lacks its end marker, told from one that lacks pixels."""

import io
import re

from PIL import Image

_PADDING = 32  # bytes; the decoder reads a little ahead of the pixels
_END = b"\xff\xd9"
_PROGRESSIVE_FRAME = re.compile(rb"\xff\xc2\x00.\x08", re.DOTALL)
_SCAN_OF_ONE = re.compile(rb"\xff\xda\x00\x08\x01(.)..\x3f(.)", re.DOTALL)  # to coefficient 63


def _has_every_scan(data: bytes, components: int) -> bool:
    """Whether each component of a progressive file has reached the last bit of its detail."""
    *_, frame = _PROGRESSIVE_FRAME.finditer(data)  # an earlier one is a thumbnail's
    scans = _SCAN_OF_ONE.findall(data, frame.end())
    return len({component for component, bits in scans if not bits[0] & 0x0F}) == components


def padded_jpeg(data: bytes) -> bytes:
    """A file that decodes to the same pixels. Raises OSError if the padding would make any up."""
    data = data.removesuffix(_END[:1])
    header = Image.open(io.BytesIO(data), formats=["JPEG"])
    progressive = header.info.get("progressive")
    if progressive and not _has_every_scan(data, len(header.getbands())):
        raise OSError("scans are missing")
    # A sequential file gets no marker, at which the decoder would paint the rest grey.
    first, second = (
        data + filler * _PADDING + (_END if progressive else b"") for filler in (b"\x00", b"\xa5")
    )
    if len({Image.open(io.BytesIO(file)).tobytes() for file in (first, second)}) > 1:
        raise OSError("pixels are missing")
    return first
