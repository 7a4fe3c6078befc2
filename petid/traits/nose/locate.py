"""Find dogs' noses in a photo, at any distance, and cut them out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from petid.errors import PhotoError
from petid.media.decode import PhotoSource, Pixels, photo_name, read_photo, resize, shrink
from petid.media.find import gather
from petid.media.video import Frame, is_video, sharpest_frames, sharpness
from petid.models.catalog import ModelChoice, open_model
from petid.models.folder import Model
from petid.models.runtime import Runner
from petid.parallel import map_each
from petid.progress import Progress, silent
from petid.reasons import Reason
from petid.traits.boxes import Box, cut
from petid.traits.nose.inset import find_inset
from petid.traits.nose.occlusion import Occlusion
from petid.traits.nose.views import helpers_of
from petid.traits.nose.windows import CLOSE_UP, NEAR, Detection, Window, agreed, apart

SEARCHED_SIDE = 1280  # px to which a photo is reduced first
_SCENES = (224, 392)  # px; the larger only if the smaller shows no sure nose
_WORTH_A_CHECK, _PLAIN, _SURE = 0.2, 0.5, 0.8  # confidence

_FAINT = 0.02  # confidence; enough if the user says that the photo is a nose crop
_EXAMINED_SIDE = 288  # px at which a scene is searched for wire
_SQUARE, _TRIMMED = 1.2, 1.45  # ratios of the sides: of a nose crop, and of one under a caption

NO_NOSE = Reason(
    "no_nose", "no dog's nose found: photograph it from the front, close enough to fill the frame"
)


@dataclass(frozen=True)
class Nose:
    box: Box  # x0, y0, x1, y1 in pixels of the upright photo
    confidence: float

    @property
    def width(self) -> int:
        return self.box[2] - self.box[0]


@dataclass(frozen=True)
class LocatorThresholds:
    """docs/matching.md explains each."""

    nose: float
    fills: float
    framing: float
    lower: float


class NoseLocator:
    """Looks at the whole photo, ever larger until a nose shows, then closely at each find."""

    def __init__(
        self,
        run: Runner,
        thresholds: LocatorThresholds,
        occlusion: Runner | None = None,
        distant: bool = True,
    ) -> None:
        self._scenes = _SCENES if distant else _SCENES[:1]
        self._run, self._thresholds, self._occlusion = run, thresholds, occlusion

    @classmethod
    def of(cls, model: Model, occlusion: Runner | None = None, distant: bool = True) -> NoseLocator:
        """With an occlusion network, it looks through wire and lettering."""
        return cls(model.runner("locator"), model.thresholds(LocatorThresholds), occlusion, distant)

    def _look(self, window: Window) -> list[Detection]:
        return window.detections(self._run(window.view()[None])[0])

    def _fills(self, seen: Detection, pixels: Pixels) -> bool:
        return seen.side > self._thresholds.fills * max(pixels.shape[:2])

    def _near(self, pixels: Pixels, guess: Detection, wider: float = 1) -> Detection:
        window = Window.around(pixels, replace(guess, side=guess.side * wider))
        return next(filter(guess.overlaps, self._look(window)), replace(guess, confidence=0))

    def _confirmed(self, pixels: Pixels, guess: Detection) -> Detection:
        """At the size that the network knows best the box is truer, and false alarms fade."""
        seen = self._near(pixels, guess)
        if seen.confidence < _PLAIN:  # a distant or a flat nose shows only with more of the face
            seen = max(seen, self._near(pixels, guess, wider=1.5), key=lambda s: s.confidence)
        else:  # the network leans to one side, which a look in the mirror cancels
            width = pixels.shape[1]
            mirrored = self._near(pixels[:, ::-1], replace(seen, x=width - seen.x))
            seen = agreed(seen, [seen, replace(mirrored, x=width - mirrored.x)])
        return replace(seen, confidence=(guess.confidence * seen.confidence) ** 0.5)

    def _close_up(self, pixels: Pixels) -> list[Detection]:
        return [s for s in self._look(Window.whole(pixels, CLOSE_UP)) if self._fills(s, pixels)]

    def _uncovered(self, pixels: Pixels) -> Pixels:
        if not self._occlusion:
            return pixels
        height, width = shrink(pixels, _EXAMINED_SIDE).shape[:2]
        occlusion = Occlusion.find(self._occlusion, pixels, width, height)
        return occlusion.painted_out(pixels) if occlusion.in_the_way else pixels

    def _scene(self, pixels: Pixels, found: list[Detection]) -> list[Detection]:
        for longest in self._scenes:
            if _any_above(found, _SURE):
                break
            guesses = self._look(Window.whole(pixels, longest))
            likely = (guess for guess in guesses if guess.confidence > _WORTH_A_CHECK)
            found = found + [self._confirmed(pixels, guess) for guess in likely]
        return found

    def may_be_close_up(self, small: Pixels) -> bool:
        """By one small look; `find` settles it."""
        return _any_above(self._close_up(cut(small, find_inset(small))), _WORTH_A_CHECK)

    def detect(self, pixels: Pixels, enough: float = _SURE) -> list[Detection]:
        """All that might be a nose, surest first. A close-up above `enough` ends the search."""
        found = self._close_up(pixels)
        if _any_above(found, enough):
            return apart(found)
        if painted := (uncovered := self._uncovered(pixels)) is not pixels:
            found += self._close_up(uncovered)
        found = self._scene(pixels, found)
        if painted and not _any_above(found, _PLAIN):  # last, as paint can look like a nose
            found += [seen for seen in self._scene(uncovered, []) if seen.confidence > _SURE]
        return apart(found)

    def find(self, small: Pixels, size: tuple[int, int], cropped: bool = False) -> list[Nose]:
        """Square boxes in a photo of `size`, seen in its reduced copy; surest first.

        A photo that is a nose crop already is left as it is, less any page around it. `cropped`
        says that it is one, which is believed on a faint sign of a nose.
        """
        inset = find_inset(small)
        photo, least = cut(small, inset), self._thresholds.nose
        found = self.detect(photo, _FAINT if cropped else _SURE)
        noses = [
            seen
            for seen in found
            if seen.confidence > (_FAINT if cropped and self._fills(seen, photo) else least)
        ]
        # A doubtful second nose must not hold up a plain first one.
        noses = noses[:1] + [seen for seen in noses[1:] if seen.confidence > _SURE]
        scale = max(size) / max(small.shape[:2])
        corners = np.minimum(np.rint(np.reshape(inset, (2, 2)) * scale), size)
        if inset == (0, 0, *small.shape[1::-1]):
            corners[1] = size
        centres = [corners[0] + np.multiply((seen.x, seen.y), scale) for seen in noses]
        if noses and self._fills(noses[0], photo):
            short, long = sorted(corners[1] - corners[0])
            if 1.04 * short < long < _TRIMMED * short and long <= min(
                size
            ):  # the page hides a part
                around = np.clip([corners[1] - long, corners[0] + long], 0, size)
                return [_square(centres[0], long, around, noses[0])]
            if cropped or long < _SQUARE * short:
                return [_nose(corners, noses[0])]
        limits = self._thresholds
        return [
            _square(
                np.add(centre, (0, seen.side * scale * limits.lower)),
                seen.side * scale * limits.framing,
                corners,
                seen,
            )
            for seen, centre in zip(noses, centres, strict=True)
        ]


def _any_above(found: list[Detection], confidence: float) -> bool:
    return any(seen.confidence > confidence for seen in found)


def _nose(corners: NDArray, seen: Detection) -> Nose:
    x0, y0, x1, y1 = corners.astype(int).ravel().tolist()
    return Nose((x0, y0, x1, y1), round(seen.confidence, 3))


def _square(centre: NDArray, side: float, within: NDArray, seen: Detection) -> Nose:
    side = max(1, min(round(side), *(within[1] - within[0])))
    first = np.clip(np.rint(centre - side / 2), within[0], within[1] - side)
    return _nose(np.array([first, first + side]), seen)


@dataclass(frozen=True)
class Location:
    """The noses in one photo, surest first. `reason` says why there are none, or in which
    frame of a video they are.
    """

    photo: str
    noses: tuple[Nose, ...] = ()
    reason: str = ""
    failed: bool = False  # the photo could not be read
    frame: Pixels | None = field(default=None, repr=False, compare=False)  # of a video


def _detail(location: Location) -> float:
    if location.frame is None:
        return -1
    nose = location.noses[0]
    return nose.confidence * sharpness(resize(cut(location.frame, nose.box), NEAR, NEAR))


def locate(
    photos: PhotoSource | Iterable[PhotoSource],
    model: ModelChoice = None,
    progress: Progress = silent,
) -> Iterator[Location]:
    """Find the noses in photos or folders; one result a photo, in order."""
    sources = list(enumerate(gather(photos)))
    model = open_model("locator", model)
    locator = NoseLocator.of(model, helpers_of(model).runner("occlusion"))

    def noses_in(pixels: Pixels) -> tuple[Nose, ...]:
        size = pixels.shape[1], pixels.shape[0]
        return tuple(locator.find(shrink(pixels, SEARCHED_SIDE), size))

    def in_frame(name: str, frame: Frame) -> Location:
        if not (noses := noses_in(frame.pixels)):
            return Location(name, reason=NO_NOSE)
        at = Reason("in_frame", "in the frame at {seconds:.2f} s", seconds=frame.seconds)
        return Location(name, noses, at, frame=frame.pixels)

    def search(numbered: tuple[int, PhotoSource]) -> Location:
        name = photo_name(numbered[1], numbered[0])
        try:
            if is_video(numbered[1]):
                return max((in_frame(name, f) for f in sharpest_frames(numbered[1])), key=_detail)
            noses = noses_in(read_photo(numbered[1]))
        except PhotoError as error:
            return Location(name, reason=str(error), failed=True)
        return Location(name, noses, "" if noses else NO_NOSE)

    return map_each(search, sources, "Finding noses", progress)
