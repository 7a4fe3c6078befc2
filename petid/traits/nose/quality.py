"""How good a nose photo is, and what to do about it. See docs/figures.md for the limits."""

from dataclasses import dataclass

import cv2
import numpy as np

from petid.media.decode import resize
from petid.reasons import Reason
from petid.traits.nose.ridges import SIDE
from petid.traits.nose.views import NoseView

LEAST_WIDTH = 64  # px
FAINT = 0.12  # score under which a photo shows no ridges to speak of
LEAST_SKIN = 0.12  # share of a crop; with less it shows no nose
_FULL_SKIN = 0.6  # share of a well-framed crop
# Paint changes a nose's looks, so a covered one may be missed however sharp the rest is.
_PARTLY_COVERED, _BEST_IF_COVERED = 0.05, 0.2
_LEAST_BRIGHTNESS = 22  # of 255
_MOST_GLARE, _MOST_COVERED = 0.07, 0.15

_DARK = Reason("too_dark", "too dark: turn the dog towards a window or a lamp")
_BLURRED = Reason(
    "blurred", "blurred: no ridges show; come close, tap the nose to focus and hold still"
)
_GLARE = Reason("glare", "glare: dry the nose and turn the flash off")
_COVERED = Reason("covered", "hidden: wire or lettering covers much of the nose; get a clear view")


@dataclass(frozen=True)
class Quality:
    score: float  # 0-1: how much ridge detail shows on bare skin, so how surely a match would
    width: int  # px in the photo
    skin: float  # share of the crop
    covered: float  # share of the skin that is behind wire or lettering
    brightness: float  # of the brighter parts of the nose's middle, 0-255
    glare: float  # share of the nose's middle that is burnt out

    @property
    def too_small(self) -> bool:
        return self.width < LEAST_WIDTH

    @property
    def advice(self) -> tuple[Reason, ...]:
        if self.too_small:
            sentence = "move closer: the nose is only {width} px wide"
            return (Reason("too_small", sentence, width=self.width),)
        if self.brightness < _LEAST_BRIGHTNESS:
            return (_DARK,)
        if self.glare > _MOST_GLARE:
            return (_GLARE,)
        if self.score < FAINT:
            return (_COVERED if self.covered > _MOST_COVERED else _BLURRED,)
        return ()


def assess(view: NoseView) -> Quality:
    rim = SIDE // 6
    grey = cv2.cvtColor(resize(view.uncovered, SIDE, SIDE), cv2.COLOR_RGB2GRAY)[rim:-rim, rim:-rim]
    shown = float((view.clarity * (view.skin & ~view.covered)).mean())
    score = shown / max(_FULL_SKIN, float(view.skin.mean()))
    covered = float((view.skin & view.covered).sum() / max(1, int(view.skin.sum())))
    return Quality(
        score=round(min(score, _BEST_IF_COVERED) if covered > _PARTLY_COVERED else score, 3),
        width=min(view.crop.shape[:2]),
        skin=float(view.skin.mean()),
        covered=covered,
        brightness=float(np.percentile(grey, 90)),
        glare=float((grey >= 245).mean()),
    )
