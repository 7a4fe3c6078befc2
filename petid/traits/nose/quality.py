"""What is wrong with a nose photo, and what to do about it. See docs/figures.md for the limits."""

from dataclasses import dataclass

import cv2
import numpy as np

from petid.media.decode import Pixels, resize

LEAST_WIDTH = 64  # px
_LEAST_SHARPNESS = 0.2
_LEAST_BRIGHTNESS = 22  # of 255
_MOST_GLARE = 0.07


@dataclass(frozen=True)
class Quality:
    width: int  # px in the photo
    sharpness: float  # fine detail over coarse detail
    brightness: float  # of the brighter parts of the nose's middle, 0-255
    glare: float  # share of the nose's middle that is burnt out

    @property
    def too_small(self) -> bool:
        return self.width < LEAST_WIDTH

    @property
    def advice(self) -> tuple[str, ...]:
        if self.too_small:
            return (f"move closer: the nose is only {self.width} px wide",)
        if self.brightness < _LEAST_BRIGHTNESS:
            return ("too dark: turn the dog towards a window or a lamp",)
        faults = {
            "blurred: tap the nose to focus and hold still": self.sharpness < _LEAST_SHARPNESS,
            "glare: dry the nose and turn the flash off": self.glare > _MOST_GLARE,
        }
        return tuple(advice for advice, applies in faults.items() if applies)


def assess(crop: Pixels) -> Quality:
    grey = cv2.cvtColor(resize(crop, 192, 192), cv2.COLOR_RGB2GRAY)[32:-32, 32:-32]
    levels = grey.astype(np.float32)
    soft, softer = (cv2.GaussianBlur(levels, (0, 0), sigma) for sigma in (1.5, 5))
    return Quality(
        width=min(crop.shape[:2]),
        sharpness=float(np.abs(levels - soft).mean() / (np.abs(soft - softer).mean() + 0.5)),
        brightness=float(np.percentile(grey, 90)),
        glare=float((grey >= 245).mean()),
    )
