"""Everyday photos of a few real pets. A further view is the photo bent, as no copy would be."""

from functools import cache

import cv2
import numpy as np

from petid.datasets.drawn import draw_nose
from petid.media.decode import encode_jpeg, read_photo, resize

_FILES = {
    "ginger": "cats/cat.4003.jpg",
    "tabby": "cats/cat.4013.jpg",
    "tuxedo": "cats/cat.4010.jpg",
    "collie": "dogs/dog.4006.jpg",
    "spaniel": "dogs/dog.4005.jpg",
    "terrier": "dogs/dog.4016.jpg",
}


class Album:
    def __init__(self, samples, folder):
        self._samples, self._folder = samples, folder
        self.photo, self.together, self.nosed = map(cache, (self.photo, self.together, self.nosed))

    def _pixels(self, pet, view):
        pixels = read_photo(self._samples / "catdog/val" / _FILES[pet])
        y, x = np.indices(pixels.shape[:2], np.float32)
        bent = x + 7 * np.sin(y / 23 + 2 * view), y + 7 * np.sin(x / 29 + 2 * view)
        return cv2.remap(pixels, *bent, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)

    def _saved(self, name, pixels):
        (path := self._folder / f"{name}.jpg").write_bytes(encode_jpeg(pixels))
        return path

    def photo(self, pet, view=0):
        return self._saved(f"{pet}-{view}", self._pixels(pet, view))

    def together(self, *pets):
        """Side by side, and about as large as each other."""
        views = [resize(self._pixels(pet, 5), 480, 384) for pet in pets]
        return self._saved("-and-".join(pets), np.hstack(views))

    def nosed(self, dog, view=0):
        """The terrier's face, with a drawn dog's nose print."""
        face = resize(self._pixels("terrier", view), 1200, 1086)
        inside = cv2.ellipse(np.zeros((256, 256)), (128, 128), (124, 116), 0, 0, 360, 1, -1)
        alpha, part = cv2.blur(inside, (9, 9))[..., None], face[590:846, 482:738]
        part[:] = alpha * draw_nose(dog, view) + (1 - alpha) * part
        return self._saved(f"nosed-{dog}-{view}", face)
