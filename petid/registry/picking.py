"""Which few frames stand for a video? Chosen by quality alone: a choice by score would give a
stranger hundreds of chances to be named.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum

import cv2

from petid.media.decode import Pixels, resize, shrink
from petid.media.video import Frame, sharpness
from petid.traits.boxes import Box, cut
from petid.traits.looks.outline import Outline
from petid.traits.nose.locate import SEARCHED_SIDE
from petid.traits.nose.quality import Quality

MOST_FRAMES = 3
_WORTH_KEEPING = 0.5  # of the best frame's merit
_HEAD_SIDE = 160  # px at which heads are compared, so that a distant one counts as soft
_CUT_OFF = 0.6  # of its merit is left to a head, for each edge of the frame that cuts it
_SAME_MOMENT = 0.15  # s
_SAME_PICTURE = 12  # greatest difference of two thumbnails, out of 255


class _Shows(IntEnum):
    NOTHING = 0
    PET = 1
    HEAD = 2
    GOOD_NOSE = 3


@dataclass(frozen=True, eq=False)
class _Rated:
    frame: Frame
    shows: _Shows
    merit: float  # among frames that show as much


def best_frames(
    frames: Iterable[Frame],
    nose_quality: Callable[[Pixels], Quality | None],
    pets: Callable[[Pixels], Sequence[Outline]],
) -> list[Frame]:
    """The best first: those with a good nose or, failing that, with the sharpest head."""
    kept: list[_Rated] = []
    poor_nose: tuple[float, Frame] | None = None
    for frame in frames:
        quality = nose_quality(frame.pixels)
        if quality and not quality.advice:
            kept = _best_of([*kept, _Rated(frame, _Shows.GOOD_NOSE, quality.score)])
        elif not (kept and kept[0].shows == _Shows.GOOD_NOSE):
            kept = _best_of([*kept, _by_looks(frame, pets)])
            if quality and not quality.too_small and quality.score > (poor_nose or [-1])[0]:
                poor_nose = quality.score, frame
    chosen = [each.frame for each in kept]
    if poor_nose and kept[0].shows != _Shows.GOOD_NOSE:  # strong evidence may name it yet
        chosen.insert(0, poor_nose[1])
        if kept[0].shows == _Shows.NOTHING:
            return chosen[:1]
    return list(dict.fromkeys(chosen))[:MOST_FRAMES]


def _by_looks(frame: Frame, pets: Callable[[Pixels], Sequence[Outline]]) -> _Rated:
    picture = shrink(frame.pixels, SEARCHED_SIDE)
    if not (seen := pets(picture)):
        return _Rated(frame, _Shows.NOTHING, frame.sharpness)
    pet = seen[0]
    detail = sharpness(resize(cut(picture, pet.head or pet.box), _HEAD_SIDE, _HEAD_SIDE))
    merit = detail * pet.confidence * _CUT_OFF ** _edges_touched(pet.head or pet.box, picture)
    return _Rated(frame, _Shows.HEAD if pet.head else _Shows.PET, merit)


def _edges_touched(box: Box, picture: Pixels) -> int:
    height, width = picture.shape[:2]
    gaps = box[0], box[1], width - box[2], height - box[3]
    return sum(gap < max(width, height) / 100 for gap in gaps)


def _best_of(rated: Sequence[_Rated]) -> list[_Rated]:
    """A much poorer frame adds no evidence, nor does a repeat; but each raises the limit."""
    best, *rest = sorted(rated, key=lambda each: (-each.shows, -each.merit))
    kept = [best]
    for each in rest if best.shows != _Shows.NOTHING else ():
        as_good = each.shows == best.shows and each.merit >= _WORTH_KEEPING * best.merit
        if as_good and not any(_is_repeat(each.frame, other.frame) for other in kept):
            kept.append(each)
    return kept[:MOST_FRAMES]


def _is_repeat(first: Frame, second: Frame) -> bool:
    if abs(first.seconds - second.seconds) < _SAME_MOMENT:
        return True
    return cv2.norm(first.thumbnail, second.thumbnail, cv2.NORM_INF) <= _SAME_PICTURE
