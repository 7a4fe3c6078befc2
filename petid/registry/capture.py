"""A user's photo once it has been looked at: its nose print, its pet's looks, and its faults."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

import numpy as np
from numpy.typing import NDArray

from petid.matching.copies import signature
from petid.media.decode import PhotoSource, Pixels, encode_jpeg, encode_png
from petid.media.find import gather
from petid.reasons import Reason
from petid.registry.choosing import NO_HINT, Hint, InView
from petid.registry.keeping import kept_pixels, scaled, shares_of, time_taken
from petid.store.gallery import Gallery
from petid.store.records import NO_NOSE_BOX, Derived, Looks, NewPhoto
from petid.traits.boxes import Box
from petid.traits.looks.find import Sighting
from petid.traits.nose.describe import Print
from petid.traits.nose.locate import NO_NOSE, SEARCHED_SIDE, Nose
from petid.traits.nose.quality import Quality

type LooksVector = NDArray[np.float16]

CROP_SIDE = 640  # px of a nose that are kept at most
BEYOND_DOUBT = 0.99  # the recogniser's certainty of a species
NO_PET = Reason(
    "no_nose", "no dog's nose found, and no cat or dog: photograph it from the front, and closer"
)
LOOKS_ONLY = Reason(
    "looks_only", "only its looks can be used: a nose print needs a close-up of the nose"
)


@dataclass(frozen=True, eq=False)
class Capture:
    """One photo or video, looked at. `problem` says why it gives no nose print."""

    photo: str
    sha256: str = ""
    size: tuple[int, int] = (0, 0)  # of the upright photo, in which the noses are measured
    noses: tuple[Nose, ...] = ()
    picture: Pixels | None = field(default=None, repr=False)  # the whole photo, reduced
    crop: Pixels | None = field(default=None, repr=False)
    quality: Quality | None = None
    print: Print | None = field(default=None, repr=False)
    problem: Reason | None = None
    source: PhotoSource | None = field(default=None, repr=False)
    made_by: str = ""  # the fingerprint of the extractor that made the print
    cropped: bool = False  # it was given as a crop of the nose
    hint: Hint = NO_HINT
    in_view: InView = field(default_factory=InView)  # measured in `picture`; empty for a close-up
    looks: tuple[LooksVector, ...] = field(default=(), repr=False)  # of each of its subjects
    looks_by: str = ""  # the fingerprint of what made them
    seconds: float | None = None  # for a video, the time of this, its best frame
    other_frames: tuple[Capture, ...] = field(default=(), repr=False)
    video: str = ""  # the digest of the video, for a frame that stands as a photo

    @property
    def frames(self) -> tuple[Capture, ...]:
        """Each on its own. A photo is its only frame."""
        return (
            (replace(self, other_frames=()), *self.other_frames) if self.other_frames else (self,)
        )

    @property
    def failed(self) -> bool:
        """The file could not be read."""
        return self.picture is None

    @property
    def nose_usable(self) -> bool:
        """Its nose is good enough to enrol, or to name a dog by."""
        return not self.problem and self.quality is not None and not self.quality.too_small

    @property
    def usable(self) -> bool:
        """Good enough to enrol, by its nose or by its looks."""
        return self.nose_usable or self.sighting is not None

    @property
    def sighting(self) -> Sighting | None:
        """The pet that it is about, if that is settled."""
        chosen = self.in_view.chosen
        return None if chosen is None else self.in_view.sightings[chosen]

    @property
    def pet_boxes(self) -> list[Box]:
        """Of the pets in view from left to right, in px of the upright photo."""
        scale = max(1, max(self.size) / SEARCHED_SIDE)
        return [scaled(each.box, scale) for each in self.in_view.sightings]

    @property
    def recognised(self) -> str:
        """The species that it shows, or "". A usable dog's nose outweighs the recogniser."""
        return "dog" if self.nose_usable else self.sighting.species if self.sighting else ""

    @property
    def is_disputed(self) -> bool:
        """It has a usable nose on what looks like a cat: the locator takes the odd cat's too."""
        return self.nose_usable and self.sighting is not None and self.sighting.species == "cat"

    @property
    def species(self) -> str:
        return self.hint.species or self.recognised

    def surely_shows(self, species: str) -> bool:
        """By a person's word, a dog's nose, or a recognition that is beyond doubt."""
        is_certain = self.sighting is not None and self.sighting.certainty >= BEYOND_DOUBT
        return self.species == species and bool(self.hint.species or self.nose_usable or is_certain)

    @property
    def nose_advice(self) -> tuple[Reason, ...]:
        if self.problem and self.problem.code == "several_dogs" and self.in_view.remarks:
            return self.in_view.remarks
        return (self.problem,) if self.problem else self.quality.advice if self.quality else ()

    @property
    def advice(self) -> tuple[Reason, ...]:
        remarks = self.in_view.remarks
        if not self.in_view.sightings and self.problem == NO_NOSE:
            return (NO_PET,)
        if self.nose_usable or not self.in_view.sightings:
            return (*remarks, *self.nose_advice)
        if self.problem and self.problem.code == "several_dogs" and not remarks:
            return (self.problem,)
        return remarks + (LOOKS_ONLY,) * (self.sighting is not None and self.species == "dog")

    def to_store(self) -> NewPhoto:
        assert self.usable and self.picture is not None
        looks = None
        if sighting := self.sighting:
            looks = Looks(shares_of(sighting.box, self.picture), self.looks[0].tobytes())
        box, crop, made = NO_NOSE_BOX, b"", Derived(looks=looks)
        if self.nose_usable:
            assert self.print and self.crop is not None
            box, crop = self.noses[0].box, encode_png(self.crop)
            made = derived(self.print, self.crop, looks)
        is_crop = box == (0, 0, *self.size) and max(self.size) <= CROP_SIDE and not looks
        kept = kept_pixels(self.source, self.sha256, self.size, self.picture)
        return NewPhoto(
            self.sha256,
            PurePosixPath(self.photo).name,
            box,
            None if is_crop else encode_jpeg(kept),
            crop,
            made,
            time_taken(self.source),
        )


type Photos = PhotoSource | Capture | Iterable[PhotoSource | Capture]
type Numbered = tuple[int, PhotoSource | Capture]


def derived(nose_print: Print, crop: Pixels, looks: Looks | None = None) -> Derived:
    features, ridges = nose_print.features.tobytes(), nose_print.ridges.tobytes()
    return Derived(features, ridges, signature(crop), looks)


def stored_prints(gallery: Gallery, photo_ids: Sequence[int]) -> list[Print]:
    blobs = zip(gallery.derived.features(photo_ids), gallery.derived.ridges(photo_ids), strict=True)
    return [Print(np.frombuffer(a, np.float16), np.frombuffer(b, np.int8)) for a, b in blobs]


def stored_looks(gallery: Gallery, photo_ids: Sequence[int]) -> list[LooksVector]:
    return [np.frombuffer(blob, np.float16) for blob in gallery.looks.features(photo_ids)]


def numbered(photos: Photos) -> list[Numbered]:
    """Expand folders. Captures pass through, so that a photo is never looked at twice."""
    if isinstance(photos, Capture):
        return [(0, photos)]
    if isinstance(photos, Iterable) and not isinstance(photos, str | bytes | np.ndarray):
        photos = list(photos)
        if photos and all(isinstance(photo, Capture) for photo in photos):
            return list(enumerate(photos))
    return list(enumerate(gather(photos)))  # type: ignore[arg-type]
