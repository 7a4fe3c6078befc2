"""What MP4, QuickTime and WebM files say of themselves that OpenCV does not pass on."""

import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from petid.errors import PhotoError

type File = io.BytesIO | io.BufferedReader

HEAD = 64  # bytes by which a video is known
DAMAGED = "the video is cut short or damaged; copy it again from the original"
_WEBM, _WEBM_SEGMENT = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67"
_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip")  # old QuickTime has no ftyp
_PHOTO_BRANDS = (b"mif1", b"msf1", b"heic", b"heix", b"avif", b"avis", b"crx ")  # in the same boxes
_MOST_BOXES = 100_000  # side by side


@dataclass(frozen=True)
class Track:
    """How a player shows the stored frames."""

    quarter_turns: int  # clockwise
    mirrored: bool = False  # after the turn
    start: float = 0  # s; a phone trims a clip by moving this, and keeps the frames before it


def starts_a_video(head: bytes) -> bool:
    """Only such files reach FFmpeg, which would follow a playlist to other files."""
    if head[4:8] == b"ftyp":
        end = min(len(head), int.from_bytes(head[:4]))
        return not any(head[at : at + 4] in _PHOTO_BRANDS for at in range(8, end, 4))
    return head.startswith(_WEBM) or head[4:8] in _FIRST_BOXES


def inspect(file: File) -> Track | None:
    """Refuse a file that is cut short or has no picture. WebM's orientation is left to OpenCV."""
    size = file.seek(0, io.SEEK_END)
    try:
        if _read(file, 0, 4) != _WEBM:
            return _video_track(file, size)
        header, at = _webm_length(file, 4)
        if _read(file, at := at + header, 4) == _WEBM_SEGMENT:
            length, at = _webm_length(file, at + 4)
            if at + length > size:
                raise PhotoError(DAMAGED)
    except (struct.error, IndexError, KeyError) as error:
        raise PhotoError(DAMAGED) from error
    return None


def marks_a_still(file: File) -> bool:
    start, end = _children(file, (0, file.seek(0, io.SEEK_END))).get(b"moov", (0, 0))
    return b"com.apple.quicktime.still-image-time" in _read(file, start, min(end - start, 2**20))


def _read(file: File, start: int, length: int) -> bytes:
    file.seek(start)
    return file.read(length)


def _webm_length(file: File, at: int) -> tuple[int, int]:
    """An element's length, or 0 if a live recorder left it open, and where its content starts."""
    width = 9 - _read(file, at, 1)[0].bit_length()
    unknown = (1 << 7 * width) - 1
    return (int.from_bytes(_read(file, at, width)) & unknown) % unknown, at + width


def _boxes(file: File, start: int, end: int) -> Iterator[tuple[bytes, tuple[int, int]]]:
    """Each box's type, and where its content starts and ends."""
    while start + 8 <= end:
        length, kind = struct.unpack(">I4s", _read(file, start, 8))
        content = start + 8
        if length == 1:
            [length], content = struct.unpack(">Q", file.read(8)), start + 16
        start = max(content, start + length) if length else end
        if start > end and kind in (b"moov", b"moof", b"mdat"):  # phones append other things too
            raise PhotoError(DAMAGED)
        yield kind, (content, start)


def _children(file: File, span: tuple[int, int]) -> dict[bytes, tuple[int, int]]:
    return dict(islice(_boxes(file, *span), _MOST_BOXES))


def _video_track(file: File, size: int) -> Track:
    for kind, span in islice(_boxes(file, *_children(file, (0, size))[b"moov"]), _MOST_BOXES):
        if kind == b"trak":
            track = _children(file, span)
            media = _children(file, track[b"mdia"])
            if _read(file, media[b"hdlr"][0] + 8, 4) == b"vide":
                edits = _children(file, track.get(b"edts", (0, 0))).get(b"elst")
                start = _start(file, edits[0], media[b"mdhd"][0]) if edits else 0
                return Track(*_orientation(_read(file, track[b"tkhd"][0], 72)), start)
    raise PhotoError("the file has no picture, only sound")


def _orientation(header: bytes) -> tuple[int, bool]:
    a, b, _, c, d = struct.unpack_from(">5i", header, 52 if header[0] else 40)
    mirrored = a * d < b * c
    if abs(a) >= abs(b):  # (a, b) is where the stored x axis points
        return 0 if (a >= 0) != mirrored else 2, mirrored
    return 1 if b > 0 else 3, mirrored


def _start(file: File, edit_list: int, media_header: int) -> float:
    edits, header = _read(file, edit_list, 24), _read(file, media_header, 24)
    [count] = struct.unpack_from(">I", edits, 4)
    [ticks] = struct.unpack_from(">16xq" if edits[0] else ">12xi", edits) if count else [0]
    [ticks_a_second] = struct.unpack_from(">20xI" if header[0] else ">12xI", header)
    return max(0, ticks) / max(1, ticks_a_second)
