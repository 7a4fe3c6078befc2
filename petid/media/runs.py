"""Decode only parts of a large video: short runs of frames, each from a keyframe.

Decoding all of a 4K clip takes as long as twenty photos, and each of OpenCV's seeks decodes 16
frames or more that nobody sees. So the runs' packets are spliced into a stream of their own.
"""

import re
import struct
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

_LEAST_RUN = 8  # frames; enough to get past a jolt
_LONGEST_GAP = 1.5  # s left unseen before a keyframe; phones write one every second
_BARE = ("h264", "hevc", "FMP4")  # codecs whose packets, end to end, are a stream
_IN_IVF = ("VP80", "VP90", "AV01")
_H264_IDR = re.compile(rb"\x00\x00\x01[\x25\x45\x65]")
# HEVC's own way to splice: a clean random access picture is relabelled as a broken link.
_HEVC_CRA, _HEVC_BLA = b"\0\0\1\x2a", b"\0\0\1\x20"


def can_be_cut(codec: str) -> bool:
    return codec in _BARE or codec in _IN_IVF


def starts_a_run(codec: str, keyframe: bytes) -> bool:
    """H.264's other keyframes, in open groups of pictures, do not reset the decoder."""
    return codec != "h264" or bool(_H264_IDR.search(keyframe))


def plan_runs(times: Sequence[float], keyframes: Sequence[int], frames: int) -> list[list[int]]:
    """Runs of packet numbers, about `frames` in all, spread over the clip.

    `times` are the packets' in seconds, in the order in which they are stored.
    """
    groups = [
        # What is shown before its keyframe needs the group before.
        [packet for packet in range(key, end) if times[packet] >= times[key]]
        for key, end in pairwise([*keyframes, len(times)])
    ]
    groups = [groups[at] for at in _spread(len(groups), frames // 3)]
    spare = frames - len(groups)
    longer = _spread(len(groups), max(1, round(spare / (_LEAST_RUN - 1))))
    runs = []
    for at, group in enumerate(groups):
        last = max(times[packet] for packet in group)
        needed = sum(times[packet] < last - _LONGEST_GAP for packet in group)
        share = max(_LEAST_RUN, frames // len(longer) if len(longer) == len(groups) else 0)
        runs.append(group[: max(needed, share if at in longer else 1)])
    return runs


def _spread(count: int, most: int) -> list[int]:
    """Up to `most` numbers below `count`, evenly apart."""
    taken = min(count, most)
    return ((np.arange(taken) + 0.5) * count / max(1, taken)).astype(int).tolist()


def stream_of(codec: str, size: tuple[int, int], header: bytes, packets: Iterable[bytes]) -> bytes:
    """A file of these packets alone. It never starts with bytes that the video's maker chose."""
    if codec == "hevc":
        packets = (packet.replace(_HEVC_CRA, _HEVC_BLA) for packet in packets)
    if codec in _BARE:  # OpenCV puts the others' header in each keyframe
        return b"".join([b"\0", header if codec == "FMP4" else b"", *packets])
    parts = [struct.pack("<4sHH4sHH4I", b"DKIF", 0, 32, codec.encode(), *size, 30, 1, 0, 0)]
    for number, packet in enumerate(packets):
        parts += [struct.pack("<IQ", len(packet), number), packet]
    return b"".join(parts)
