"""Pictures that show why: the ridge points that agree, and where the pet was found."""

import colorsys
import math

import cv2
import numpy as np
from numpy.typing import NDArray

from petid.media.decode import Pixels, read_photo, resize
from petid.registry.capture import Capture
from petid.registry.editing import EditableGallery
from petid.registry.results import Evidence
from petid.traits.boxes import cut

_SIDE, _GAP = 512, 12  # px
_POINTS_A_LINE = 8  # a line for each would hide the ridges; a fixed number would flatter strangers
_DARK, _PET = (20, 20, 20), (255, 255, 255)
_USABLE, _UNUSABLE = (60, 220, 130), (255, 176, 32)


def _colour(point: NDArray) -> tuple[int, ...]:
    """Hue by direction from the nose's centre, so that partners can be told without a line."""
    hue = math.atan2(point[1] - 0.5, point[0] - 0.5) / math.tau % 1
    return tuple(round(255 * part) for part in colorsys.hsv_to_rgb(hue, 0.7, 1))


def _far_apart(points: NDArray, count: int) -> list[int]:
    """Spread out, but leaning to the middle: the corners of a crop are fur."""
    chosen: list[int] = []
    central = 1 - 1.4 * np.linalg.norm(points - 0.5, axis=1)
    distance = np.full(len(points), 2.0)
    for _ in range(count):
        chosen.append(int((distance * central).argmax()))
        distance = np.minimum(distance, np.linalg.norm(points - points[chosen[-1]], axis=1))
    return chosen


def draw_evidence(evidence: Evidence) -> Pixels:
    """Side by side. Each agreeing point is a dot of one colour in both; a few are joined."""
    first, second = (resize(view, _SIDE, _SIDE) for view in (evidence.first, evidence.second))
    canvas = np.hstack([first, np.full((_SIDE, _GAP, 3), 128, np.uint8), second])
    lefts = np.rint(evidence.first_points * _SIDE).astype(int).tolist()
    rights = np.rint(evidence.second_points * _SIDE + (_SIDE + _GAP, 0)).astype(int).tolist()
    colours = [_colour(point) for point in evidence.first_points]
    joined = _far_apart(evidence.first_points, -(-len(lefts) // _POINTS_A_LINE))
    for place in joined:
        cv2.line(canvas, lefts[place], rights[place], colours[place], 1, cv2.LINE_AA)
    for place, colour in enumerate(colours):
        for centre in (lefts[place], rights[place]):
            cv2.circle(canvas, centre, 4, colour, cv2.FILLED, cv2.LINE_AA)
            if place in joined:
                cv2.circle(canvas, centre, 9, colour, 2, cv2.LINE_AA)
    return canvas


def subject_of(capture: Capture) -> Pixels | None:
    """What enrolling would go by: the nose, or else the pet, or else the whole photo."""
    if capture.picture is not None and capture.sighting and not capture.nose_usable:
        return cut(capture.picture, capture.sighting.box)
    return capture.picture if capture.crop is None else capture.crop


def draw_boxes(capture: Capture) -> Pixels:
    """The photo with each nose boxed, green if it can be used and else amber, and in white the
    pet that it is about.
    """
    if capture.picture is None:
        raise ValueError(f"{capture.photo} could not be read, so there is nothing to draw on")
    boxes = [(capture.pet_boxes[at], _PET) for at in capture.in_view.subjects]
    if capture.species != "cat":
        boxes += [(n.box, _USABLE if capture.nose_usable else _UNUSABLE) for n in capture.noses]
    canvas = capture.picture.copy()
    for box, colour in boxes:
        _draw_box(canvas, np.reshape(box, (2, 2)) / capture.size, colour)
    return canvas


def draw_enrolled(gallery: EditableGallery, photo_id: int, side: int) -> Pixels:
    """A stored photo with its pet boxed, as others may be in view."""
    canvas = read_photo(gallery.thumbnail(photo_id, side))
    if box := gallery.photo(photo_id).pet_box:
        _draw_box(canvas, np.reshape(box, (2, 2)), _PET)
    return canvas


def _draw_box(canvas: Pixels, corners: NDArray, colour: tuple[int, int, int]) -> None:
    """`corners` are shares of the canvas."""
    height, width = canvas.shape[:2]
    thickness = max(2, max(height, width) // 160)
    start, end = np.rint(corners * (width - 1, height - 1)).astype(int).tolist()
    cv2.rectangle(canvas, start, end, _DARK, thickness + 2)
    cv2.rectangle(canvas, start, end, colour, thickness)
