"""What the field does to a photo, drawn otherwise than the occlusion network was taught."""

import cv2
import numpy as np

from petid.datasets.drawn import draw_nose
from petid.media.decode import encode_jpeg, read_photo, resize


def saved(pixels, quality=90):
    return read_photo(encode_jpeg(np.ascontiguousarray(pixels), quality))


def write(canvas, text, at, scale, colour):
    return cv2.putText(canvas, text, at, cv2.FONT_HERSHEY_DUPLEX, scale, colour, 2, cv2.LINE_AA)


def fenced(nose):
    wired = nose.copy()
    for start in range(-250, 520, 80):
        for lean in (-256, 256):
            cv2.line(wired, (start, 0), (start + lean, 256), (185, 190, 195), 4, cv2.LINE_AA)
    return saved(wired)


def watermarked(nose):
    marked = write(nose.copy(), "Town Shelter", (25, 110), 1, (255, 255, 255))
    marked = write(marked, "adopt today", (35, 160), 1, (255, 255, 255))
    return saved(cv2.addWeighted(marked, 0.6, nose, 0.4, 0))


POSTER_PHOTO = (110, 170, 410, 470)


def poster(nose):
    page = np.full((700, 520, 3), (250, 244, 220), np.uint8)
    page[:130] = (190, 30, 30)
    page[170:470, 110:410] = resize(nose, 300, 300)
    write(page, "LOST DOG", (90, 90), 2.2, (255, 255, 255))
    return saved(write(page, "Last seen in the park", (60, 580), 1.1, (0, 0, 0)))


def captioned(nose):
    banded = nose.copy()
    banded[215:] = (10, 90, 60)
    return saved(write(banded, "Found today", (45, 245), 0.8, (255, 255, 255)))


def in_the_same_fur(nose):
    """Inside the corners and the rim of one other dog."""
    inside = cv2.ellipse(np.zeros((256, 256), np.uint8), (128, 128), (112, 100), 0, 0, 360, 1, -1)
    fur = np.random.default_rng(0).integers(60, 255, (128, 64, 1), np.uint8).repeat(3, 2)
    return saved(np.where(inside[..., None], nose, resize(fur, 256, 256)))


def blurred(nose):
    return saved(cv2.GaussianBlur(nose, (0, 0), 7))


def grainy(nose):
    grain = np.random.default_rng(0).normal(0, 9, (*nose.shape[:2], 1))
    return saved(np.clip(blurred(nose) + grain, 0, 255).astype(np.uint8))


def pixelated(nose):
    return saved(resize(nose, 32, 32).repeat(8, 0).repeat(8, 1))


def page_of_text():
    page = np.full((256, 256, 3), 245, np.uint8)
    for line in range(25, 256, 28):
        write(page, "Vaccination card", (8, line), 0.8, (20, 20, 20))
    return saved(page)


def tilted(nose):
    turn = cv2.getRotationMatrix2D((128, 128), 9, 1)
    return saved(cv2.warpAffine(nose, turn, (256, 256), flags=cv2.INTER_CUBIC))


EDITS = {
    "resized": lambda nose: saved(resize(nose, 180, 180), 75),
    "trimmed": lambda nose: saved(nose[20:-8, 6:-22]),
    "tilted": tilted,
    "sideways": lambda nose: saved(np.rot90(nose)),
    "framed": poster,
    "brightened": lambda nose: saved(cv2.convertScaleAbs(nose, alpha=1.3, beta=12)),
    "mirrored": lambda nose: saved(nose[:, ::-1]),
}


def enrol(registry, dog, spoil=saved, views=(0, 1)):
    photos = [spoil(draw_nose(dog, view)) for view in views]
    return registry.enroll(f"dog{dog}", photos, cropped=True, force=True).dog
