"""Clips and camera frames made of drawn noses."""

import struct

import cv2
import numpy as np

from petid.datasets.drawn import draw_nose
from petid.media.decode import resize


def scene(dog, view=0, side=360, size=(640, 480)):
    """A nose whose top left corner is at (100, 60), on fur."""
    fur = np.random.default_rng(0).normal((150, 120, 90), 6, (size[1], size[0], 3))
    pixels = fur.astype(np.uint8)
    pixels[60 : 60 + side, 100 : 100 + side] = resize(draw_nose(dog, view, 400), side, side)
    return pixels


def blurred(pixels, sigma=6):
    return cv2.GaussianBlur(pixels, (0, 0), sigma)


def shaky(photos, sharp_at=3):
    """Six frames of each photo, five of them blurred."""
    return [each if at == sharp_at else blurred(each) for each in photos for at in range(6)]


def write_clip(path, frames, fps=30, codec="mp4v"):
    path.parent.mkdir(parents=True, exist_ok=True)
    writer = cv2.VideoWriter(path, cv2.VideoWriter.fourcc(*codec), fps, frames[0].shape[1::-1])
    for frame in frames:
        writer.write(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))
    writer.release()
    return path


def with_matrix(clip, a, b, c, d):
    """An MP4 that tells a player to show (x, y) at (ax + cy, bx + dy)."""
    at = clip.rindex(b"tkhd") + 44
    return clip[:at] + struct.pack(">5i", a << 16, b << 16, 0, c << 16, d << 16) + clip[at + 20 :]
