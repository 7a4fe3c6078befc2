"""From a video to its sharpest frames, upright as a player shows them."""

import io
import os
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, groupby, islice
from typing import cast

import cv2
import numpy as np

from petid.errors import PhotoError
from petid.media import containers, runs
from petid.media.containers import DAMAGED, File, Track
from petid.media.decode import (
    PhotoSource,
    Pixels,
    as_photo_errors,
    open_file,
    photo_size,
    resize,
    shrink,
)
from petid.parallel import cores, in_worker

type VideoSource = str | os.PathLike[str] | bytes

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".webm", ".mkv", ".3gp")
_UNREAD_SUFFIXES = (".avi", ".wmv", ".mpg", ".mpeg", ".mts")
MAX_SECONDS = 120
MAX_BYTES = 500 * 2**20
MAX_PIXELS = 4096 * 2304  # 4K
_MAX_FRAMES = 240 * (MAX_SECONDS + 1)  # slow motion

# Of a clip of up to 10 s. A longer one gets up to three times as much.
_STRETCHES, _DECODED_PIXELS = 8, 200_000_000
_USUAL_SECONDS, _MOST_EFFORT = 10, 3
_MOST_LOOKED_AT = 1200  # frames
_JUDGED_SIDE = 960  # px at most, at which sharpness is judged
_THUMBNAIL = 64  # px
_TURNS = {1: cv2.ROTATE_90_CLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_COUNTERCLOCKWISE}

# A video either reads or raises PhotoError; the decoders' own remarks are noise.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
if "OPENCV_LOG_LEVEL" not in os.environ:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


@dataclass(frozen=True, eq=False)
class Frame:
    seconds: float  # from the start
    pixels: Pixels = field(repr=False)
    sharpness: float  # in no unit; it compares frames of one video

    @cached_property
    def thumbnail(self) -> Pixels:
        return resize(shrink(self.pixels, 4 * _THUMBNAIL), _THUMBNAIL, _THUMBNAIL)


@dataclass(frozen=True)
class _Index:
    """What is known of a video before a frame is decoded."""

    codec: str
    size: tuple[int, int]  # as stored
    pixel_aspect: float
    track: Track
    times: Sequence[float]  # of each packet, in seconds; before 0 if it was trimmed off
    keyframes: Sequence[int]


class _RunError(Exception):
    """The runs cannot be decoded without the frames between them."""


def is_video(source: PhotoSource) -> bool:
    """By its content. A name counts only for a file that is no photo, so that its error fits."""
    if not isinstance(source, str | os.PathLike | bytes):
        return False
    with suppress(PhotoError), as_photo_errors(), open_file(source) as file:
        if containers.starts_a_video(file.read(containers.HEAD)):
            return True
    if isinstance(source, bytes):
        return False
    if not os.fspath(source).lower().endswith(VIDEO_SUFFIXES + _UNREAD_SUFFIXES):
        return False
    with suppress(PhotoError):
        return not photo_size(source)
    return True


def is_live_photo(path: os.PathLike[str]) -> bool:
    """Whether this is the few seconds that an iPhone films around a photo."""
    with suppress(PhotoError), as_photo_errors(), open_file(path) as file:
        return containers.marks_a_still(file)
    return False


def sharpest_frames(source: PhotoSource) -> Iterator[Frame]:
    """The sharpest frame of each of several equal stretches of a video, in order; at least one."""
    with as_photo_errors(), open_file(cast(VideoSource, source)) as file:
        index = _index(file)
        seconds = max(*index.times, 1e-3)
        effort = min(max(seconds / _USUAL_SECONDS, 1), _MOST_EFFORT)
        stretches = round(_STRETCHES * effort)

        def stretch(frame: Frame) -> int:
            return min(int(frame.seconds / seconds * stretches), stretches - 1)

        looked_at = (Frame(at, bgr, sharpness(bgr)) for at, bgr in _decoded(file, index, effort))
        for _, frames in groupby(looked_at, stretch):
            best = max(frames, key=lambda frame: frame.sharpness)
            yield Frame(best.seconds, _as_shown(best.pixels, index), best.sharpness)


def sharpness(pixels: Pixels) -> float:
    """The strength of fine detail, in the direction that has least: a shake smears only one."""
    grey = cv2.extractChannel(pixels, 1)  # green, in either order of colours
    while max(grey.shape) > _JUDGED_SIDE and min(grey.shape) > 1:
        grey = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    bends = (cv2.Sobel(grey, cv2.CV_16S, *order) for order in ((2, 0), (0, 2)))
    return min(cv2.norm(bend, cv2.NORM_L2) for bend in bends) / grey.size**0.5


@contextmanager
def _opened(file: File, *, packets: bool = False) -> Iterator[cv2.VideoCapture]:
    """FFmpeg gets an open file and no name, in which it would see a URL or a pattern."""
    file.seek(0)
    threads = 1 if in_worker() else min(cores(), 8)
    options = [cv2.CAP_PROP_FORMAT, -1] if packets else [cv2.CAP_PROP_N_THREADS, threads]
    video = cv2.VideoCapture(cast(cv2.IStreamReader, file), cv2.CAP_FFMPEG, options)
    try:
        video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 0)  # only the frames that are kept are turned
        yield video
    finally:
        video.release()


def _index(file: File) -> _Index:
    if not containers.starts_a_video(file.read(containers.HEAD)):
        raise PhotoError("not an MP4, MOV or WebM video, or damaged; save it as MP4")
    if file.seek(0, io.SEEK_END) > MAX_BYTES:
        raise PhotoError(f"the video is larger than {MAX_BYTES // 2**20} MB; trim it")
    track = containers.inspect(file)
    with _opened(file, packets=True) as video:
        if not video.isOpened():
            raise PhotoError("the file has no picture, or is damaged; save the video as MP4")
        size = int(video.get(cv2.CAP_PROP_FRAME_WIDTH)), int(video.get(cv2.CAP_PROP_FRAME_HEIGHT))
        _check_size(*size)
        times: list[float] = []
        keyframes: list[int] = []
        while video.grab():  # a browser's recording does not state its length
            if video.get(cv2.CAP_PROP_LRF_HAS_KEY_FRAME):
                keyframes.append(len(times))
            times.append(video.get(cv2.CAP_PROP_POS_MSEC) / 1000)
            if times[-1] > MAX_SECONDS + 0.5 or len(times) > _MAX_FRAMES:
                raise PhotoError(
                    f"the video is longer than {MAX_SECONDS // 60} minutes; "
                    "trim it to the seconds that show the pet best"
                )
        if not times:
            raise PhotoError(DAMAGED)
        # Where frames are stored out of order, the start includes that delay.
        delay = video.get(cv2.CAP_PROP_DTS_DELAY) / max(1, video.get(cv2.CAP_PROP_FPS))
        trimmed = max(0, track.start - delay - 1e-3) if track else 0
        across, down = video.get(cv2.CAP_PROP_SAR_NUM), video.get(cv2.CAP_PROP_SAR_DEN)
        return _Index(
            (int(video.get(cv2.CAP_PROP_FOURCC)) % 2**32).to_bytes(4, "little").decode("latin-1"),
            size,
            across / down if 0 < down / 3 < across < 3 * down else 1,
            track or Track(round(video.get(cv2.CAP_PROP_ORIENTATION_META) / 90) % 4),
            [time - trimmed for time in times],
            keyframes,
        )


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise PhotoError(f"the video is {width} × {height}, larger than 4K; save a smaller copy")


def _decoded(file: File, index: _Index, effort: float) -> Iterator[tuple[float, Pixels]]:
    """Times and BGR frames, in order: all of a small video, and runs of a large one."""
    affordable = int(effort * _DECODED_PIXELS / max(1, index.size[0] * index.size[1]))
    affordable = min(affordable, _MOST_LOOKED_AT)
    reached = -1.0
    if len(index.times) > affordable and runs.can_be_cut(index.codec):
        with suppress(_RunError):
            for reached, pixels in _in_runs(file, index, affordable):
                yield reached, pixels
            if reached >= 0:
                return
    last = -1.0
    for last, pixels in _whole(file, index):
        if last >= reached:
            yield last, pixels
    if last < 0:
        raise PhotoError("the video is damaged, or of a kind that is not read; save it as H.264")
    if last < max(index.times) / 2 - 1:
        raise PhotoError(DAMAGED)


def _frames_of(video: cv2.VideoCapture) -> Iterator[Pixels]:
    while (read := video.read())[0]:
        _check_size(*read[1].shape[1::-1])  # a stream may grow beyond what its header says
        yield cast(Pixels, read[1])


def _whole(file: File, index: _Index) -> Iterator[tuple[float, Pixels]]:
    with _opened(file) as video:
        for pixels in _frames_of(video):
            yield max(0, video.get(cv2.CAP_PROP_POS_MSEC) / 1000), pixels


def _in_runs(file: File, index: _Index, frames: int) -> Iterator[tuple[float, Pixels]]:
    wanted = set(chain(*runs.plan_runs(index.times, index.keyframes, frames)))
    with _opened(file, packets=True) as video:
        header = _bytes_of(video, int(video.get(cv2.CAP_PROP_CODEC_EXTRADATA_INDEX)))
        packets = {
            at: _bytes_of(video) for at in range(len(index.times)) if video.grab() and at in wanted
        }
    if not all(
        runs.starts_a_run(index.codec, packets[at]) for at in packets.keys() & index.keyframes
    ):
        raise _RunError
    stream = io.BytesIO(runs.stream_of(index.codec, index.size, header, packets.values()))
    times = deque(sorted(index.times[at] for at in packets))
    with _opened(stream) as video:
        for pixels in islice(_frames_of(video), len(times)):
            if (at := times.popleft()) >= 0:
                yield at, pixels
    if 2 * len(times) > len(packets):
        raise _RunError


def _bytes_of(video: cv2.VideoCapture, part: int = 0) -> bytes:
    data = video.retrieve(flag=part)[1]
    return b"" if data is None else data.tobytes()


def _as_shown(bgr: Pixels, index: _Index) -> Pixels:
    pixels = cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)
    if index.pixel_aspect != 1:
        height, width = pixels.shape[:2]
        pixels = resize(cast(Pixels, pixels), max(1, round(width * index.pixel_aspect)), height)
    if turns := index.track.quarter_turns:
        pixels = cv2.rotate(pixels, _TURNS[turns])
    return np.asarray(cv2.flip(pixels, 1) if index.track.mirrored else pixels, np.uint8)
