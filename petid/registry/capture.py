"""From a user's photo to a nose print: the one path that enrolling and matching share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePosixPath

import numpy as np

from petid.errors import PhotoError
from petid.matching.copies import signature
from petid.media.decode import (
    PhotoSource,
    Pixels,
    encode_jpeg,
    encode_png,
    photo_digest,
    photo_name,
    read_photo,
    shrink,
)
from petid.media.find import gather
from petid.models.catalog import ModelChoice, open_model
from petid.models.folder import Model
from petid.reasons import Reason
from petid.registry.keeping import kept_pixels, time_taken
from petid.store.gallery import Gallery
from petid.store.records import Derived, NewPhoto
from petid.traits.boxes import cut
from petid.traits.nose.describe import Describer, Print
from petid.traits.nose.locate import NO_NOSE, SEARCHED_SIDE, Nose, NoseLocator
from petid.traits.nose.quality import LEAST_SKIN, Quality, assess

_CROP_SIDE = 640  # px of a nose that are kept at most


@dataclass(frozen=True, eq=False)
class Capture:
    """One photo, looked at. Without a `print`, `problem` says why."""

    photo: str
    sha256: str = ""
    size: tuple[int, int] = (0, 0)  # of the upright photo, in which the boxes are measured
    noses: tuple[Nose, ...] = ()
    picture: Pixels | None = field(default=None, repr=False)  # the whole photo, reduced
    crop: Pixels | None = field(default=None, repr=False)
    quality: Quality | None = None
    print: Print | None = field(default=None, repr=False)
    problem: Reason | None = None
    source: PhotoSource | None = field(default=None, repr=False)
    made_by: str = ""  # the fingerprint of the extractor that made the print

    @property
    def failed(self) -> bool:
        """The file could not be read."""
        return self.picture is None

    @property
    def usable(self) -> bool:
        """Good enough to enrol, or to name a dog by."""
        return not self.problem and self.quality is not None and not self.quality.too_small

    @property
    def advice(self) -> tuple[Reason, ...]:
        return (self.problem,) if self.problem else self.quality.advice if self.quality else ()

    def to_store(self) -> NewPhoto:
        assert self.print and self.crop is not None and self.picture is not None
        box = self.noses[0].box
        is_crop = box == (0, 0, *self.size) and max(self.size) <= _CROP_SIDE
        kept = kept_pixels(self.source, self.sha256, self.size, self.picture)
        return NewPhoto(
            self.sha256,
            PurePosixPath(self.photo).name,
            box,
            None if is_crop else encode_jpeg(kept),
            encode_png(self.crop),
            derived(self.print, self.crop),
            time_taken(self.source),
        )


type Photos = PhotoSource | Capture | Iterable[PhotoSource | Capture]
type Numbered = tuple[int, PhotoSource | Capture]


def derived(nose_print: Print, crop: Pixels) -> Derived:
    return Derived(nose_print.features.tobytes(), nose_print.ridges.tobytes(), signature(crop))


def stored_prints(gallery: Gallery, photo_ids: Sequence[int]) -> list[Print]:
    blobs = zip(gallery.derived.features(photo_ids), gallery.derived.ridges(photo_ids), strict=True)
    return [Print(np.frombuffer(a, np.float16), np.frombuffer(b, np.int8)) for a, b in blobs]


def numbered(photos: Photos) -> list[Numbered]:
    """Expand folders. Captures pass through, so that a photo is never looked at twice."""
    if isinstance(photos, Capture):
        return [(0, photos)]
    if isinstance(photos, Iterable) and not isinstance(photos, str | bytes | np.ndarray):
        photos = list(photos)
        if photos and all(isinstance(photo, Capture) for photo in photos):
            return list(enumerate(photos))
    return list(enumerate(gather(photos)))  # type: ignore[arg-type]


class FeatureExtractor:
    """Decodes, locates, cuts and describes."""

    def __init__(self, model: Model, locator: ModelChoice = None) -> None:
        self.describer = Describer(model)
        self._locator_choice = locator

    @property
    def fingerprint(self) -> str:
        """Of all that makes the features. A gallery that has others is described anew."""
        return self.describer.fingerprint

    @cached_property
    def locator_model(self) -> Model:
        return open_model("locator", self._locator_choice, self.describer.model.device)

    def _frame(self, index: int, source: PhotoSource, cropped: bool, always: bool) -> Capture:
        name = photo_name(source, index)
        try:
            pixels, digest = read_photo(source), photo_digest(source)
        except PhotoError as error:
            return Capture(name, problem=Reason("unreadable", str(error)))
        size = (pixels.shape[1], pixels.shape[0])
        whole, picture = Nose((0, 0, *size), 1.0), shrink(pixels, SEARCHED_SIDE)
        locator = NoseLocator.of(self.locator_model, self.describer.helpers.runner("occlusion"))
        noses = locator.find(picture, size, cropped)
        problem = None if noses else NO_NOSE
        if len(noses) > 1:
            sentence = "{count} dogs in view: photograph one at a time"
            problem = Reason("several_dogs", sentence, count=len(noses))
        capture = Capture(name, digest, size, tuple(noses), picture, problem=problem, source=source)
        if problem and not always:
            return capture
        crop = cut(pixels, (noses[0] if noses else whole).box)
        return replace(capture, crop=shrink(crop, _CROP_SIDE).copy())

    def capture(
        self, photos: Sequence[Numbered], cropped: bool, always: bool = False
    ) -> list[Capture]:
        """With `always`, a photo with no single nose gets a print too, and keeps its problem."""
        captures = [
            photo if isinstance(photo, Capture) else self._frame(index, photo, cropped, always)
            for index, photo in photos
        ]
        views = {
            place: self.describer.view(capture.crop)
            for place, capture in enumerate(captures)
            if capture.crop is not None and capture.made_by != self.fingerprint
        }
        prints = self.describer.describe(list(views.values()))
        for (place, view), nose_print in zip(views.items(), prints, strict=True):
            quality = assess(view)
            captures[place] = replace(
                captures[place],
                quality=quality,
                print=nose_print,
                problem=captures[place].problem or (NO_NOSE if quality.skin < LEAST_SKIN else None),
                made_by=self.fingerprint,
            )
        return captures

    def derive(self, stored_crops: Sequence[bytes]) -> list[Derived]:
        crops = list(map(read_photo, stored_crops))
        prints = self.describer.describe(list(map(self.describer.view, crops)))
        return list(map(derived, prints, crops, strict=True))

    def derive_imported(self, pairs: Sequence[tuple[bytes, bytes]]) -> list[Derived]:
        """From an archive's (crop, picture) pairs. The pictures are only checked to be photos."""
        for _, picture in pairs:
            read_photo(picture, at_least=1)
        return self.derive([crop for crop, _ in pairs])
