"""From a photo to its features: the one path that enrolling and matching share."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from typing import Literal

from petid.errors import PhotoError
from petid.media.decode import (
    PhotoSource,
    Pixels,
    encode_jpeg,
    photo_digest,
    photo_name,
    read_photo,
    shrink,
)
from petid.media.video import Frame, is_video, sharpest_frames
from petid.models.catalog import ModelChoice, open_model
from petid.models.folder import Model
from petid.reasons import Reason
from petid.registry.capture import BEYOND_DOUBT, CROP_SIDE, Capture, Numbered
from petid.registry.choosing import NO_HINT, Hint, InView
from petid.registry.clips import joined
from petid.registry.glancing import glance
from petid.registry.keeping import scaled
from petid.registry.picking import best_frames
from petid.traits.boxes import Box, cut, widened
from petid.traits.looks.describe import LooksDescriber
from petid.traits.looks.find import PetFinder, Sighting
from petid.traits.looks.outline import Outline
from petid.traits.nose.describe import Describer
from petid.traits.nose.inset import find_inset
from petid.traits.nose.locate import NO_NOSE, SEARCHED_SIDE, Nose, NoseLocator
from petid.traits.nose.quality import FAINT, LEAST_SKIN, LEAST_WIDTH, Quality, assess

type LooksWork = Literal["describe", "find", "skip"]
"""After "find", `with_looks` describes the pets if they turn out to be needed."""

_FRAME_QUALITY = 97  # of the JPEG in which a video's frame is held
_HEAD_SPAN = 2.5  # nose widths that a head with its rim has at the least
_WORTH_A_SEARCH = 0.3  # the locator's confidence
_CLOSE_UP = 0.55  # of a photo's shorter side; around a wider nose there are no looks to speak of


class FeatureExtractor:
    """Decodes, finds the pets and their noses, and describes them."""

    def __init__(
        self, model: Model, locator: ModelChoice = None, looks: ModelChoice = None
    ) -> None:
        self.describer = Describer(model)
        self._locator_choice, self._looks_choice = locator, looks

    @property
    def fingerprint(self) -> str:
        """Of all that makes the nose prints. A gallery that has others is described anew."""
        return self.describer.fingerprint

    @property
    def looks_fingerprint(self) -> str:
        return self.looks_describer.fingerprint

    @cached_property
    def locator_model(self) -> Model:
        return open_model("locator", self._locator_choice, self.describer.model.device)

    @cached_property
    def looks_model(self) -> Model:
        return open_model("looks", self._looks_choice, self.describer.model.device)

    @cached_property
    def finder(self) -> PetFinder:
        return PetFinder(self.looks_model)

    @cached_property
    def looks_describer(self) -> LooksDescriber:
        return LooksDescriber(self.looks_model)

    @property
    def locator(self) -> NoseLocator:
        return NoseLocator.of(self.locator_model, self.describer.helpers.runner("occlusion"))

    def _may_have_a_dogs_nose(self, pet: Sighting, picture: Pixels, size: tuple[int, int]) -> bool:
        """A cat's head gets one quick look in place of the whole search, and none if it is too
        small to hold a usable nose.
        """
        if pet.species == "dog" or not pet.head:
            return True
        head = cut(picture, widened(pet.head, 0.25, picture))
        if max(head.shape[:2]) * max(size) / max(picture.shape[:2]) < _HEAD_SPAN * LEAST_WIDTH:
            return False
        found = NoseLocator.of(self.locator_model, distant=False).detect(head)
        return any(seen.confidence > _WORTH_A_SEARCH for seen in found)

    def _search(
        self, picture: Pixels, size: tuple[int, int], cropped: bool, hint: Hint, looks: LooksWork
    ) -> tuple[list[Nose], InView]:
        """The noses that may be the subject's, and the pets."""
        if cropped or looks == "skip":
            return self.locator.find(picture, size, cropped), InView()
        is_cat, found = hint.species == "cat", None
        if is_cat or not self.locator.may_be_close_up(picture):
            found = self.finder.find(picture)
        if found and hint.species != "dog":
            noses_to_find = (self._may_have_a_dogs_nose(pet, picture, size) for pet in found)
            if is_cat or not any(noses_to_find):
                return [], InView.of(found, hint)
        noses = self.locator.find(picture, size)
        boxes = [_in_picture(nose, size, picture) for nose in noses]
        if is_close_up(boxes, picture):
            return noses, InView()
        in_view = InView.of(self.finder.find(picture) if found is None else found, hint)
        if in_view.is_vouched_for or (len(noses) > 1 and in_view.ground):
            holders = map(in_view.holder_of, boxes)
            noses = [n for n, at in zip(noses, holders, strict=True) if at in in_view.subjects]
        return noses, in_view

    def _frame(
        self,
        name: str,
        source: PhotoSource,
        cropped: bool,
        always: bool,
        hint: Hint,
        looks: LooksWork,
    ) -> Capture:
        try:
            pixels, digest = read_photo(source), photo_digest(source)
        except PhotoError as error:
            return _unreadable(name, error)
        size = (pixels.shape[1], pixels.shape[0])
        whole, picture = Nose((0, 0, *size), 1.0), shrink(pixels, SEARCHED_SIDE)
        noses, in_view = self._search(picture, size, cropped, hint, looks)
        problem = None if noses else NO_NOSE
        if len(noses) > 1:
            sentence = "{count} dogs in view: photograph one at a time"
            problem = Reason("several_dogs", sentence, count=len(noses))
        capture = Capture(name, digest, size, tuple(noses), picture, problem=problem, source=source)
        capture = replace(capture, cropped=cropped, hint=hint, in_view=in_view)
        if problem and not always:
            return capture
        crop = cut(pixels, (noses[0] if noses else whole).box)
        return replace(capture, crop=shrink(crop, CROP_SIDE).copy())

    def _best_frames(self, video: PhotoSource, cropped: bool) -> list[Frame]:
        """No hint has a say, so that a pet that was picked in one of them is found there again."""

        def nose_quality(pixels: Pixels) -> Quality | None:
            return glance(pixels, self.locator_model, self.describer.helpers, cropped).quality

        def pets(picture: Pixels) -> list[Outline]:
            return [] if cropped else self.finder.outlines(picture)

        return best_frames(sharpest_frames(video), nose_quality, pets)

    def _frames(
        self, photo: Numbered, cropped: bool, always: bool, hint: Hint, looks: LooksWork
    ) -> list[Capture]:
        """A photo's one, or a video's best. The first has the file's digest."""
        index, source = photo
        if isinstance(source, Capture):
            return [self._reconsidered(frame, always, hint) for frame in source.frames]
        name = photo_name(source, index)
        if not is_video(source):
            return [self._frame(name, source, cropped, always, hint, looks)]
        try:
            frames, digest = self._best_frames(source, cropped), photo_digest(source)
        except PhotoError as error:
            return [_unreadable(name, error)]
        captures = []
        for frame in frames[:1] if looks == "skip" else frames:  # for a single print
            still = encode_jpeg(frame.pixels, _FRAME_QUALITY)
            capture = self._frame(name, still, cropped, always, hint, looks)
            captures.append(replace(capture, seconds=frame.seconds))
        return [replace(captures[0], sha256=digest), *captures[1:]]

    def _reconsidered(self, capture: Capture, always: bool, hint: Hint) -> Capture:
        """It is searched again only if the hint may point to another pet or nose."""
        if (hint := hint.over(capture.hint)) == capture.hint or capture.picture is None:
            return capture
        in_view = capture.in_view
        is_same_pet = hint.which == capture.hint.which and in_view.ground == "hint"
        lacks_nose_search = capture.species == "cat" and hint.species == "dog"
        lacks_cat_search = hint.species == "cat" and capture.species != "cat" and capture.noses
        is_settled = len(in_view.sightings) < 2 or is_same_pet
        if capture.cropped or (is_settled and not (lacks_nose_search or lacks_cat_search)):
            return replace(capture, hint=hint)
        source = capture.picture if capture.source is None else capture.source
        fresh = self._frame(capture.photo, source, False, always, hint, "find")
        return (
            fresh
            if fresh.failed
            else replace(fresh, sha256=capture.sha256, seconds=capture.seconds)
        )

    def capture(
        self,
        photos: Sequence[Numbered],
        cropped: bool,
        always: bool = False,
        hint: Hint = NO_HINT,
        looks: LooksWork = "describe",
    ) -> list[Capture]:
        """With `always`, a photo with no single nose gets a print too, and keeps its problem."""
        files = [self._frames(photo, cropped, always, hint, looks) for photo in photos]
        frames = map(_led_by_its_nose, self.with_prints(list(chain(*files)), small_too=always))
        described = map(self.with_looks, frames) if looks == "describe" else frames
        return [joined(list(islice(described, len(file)))) for file in files]

    def with_prints(self, captures: Sequence[Capture], small_too: bool = True) -> list[Capture]:
        """Unless `small_too`, a nose that is too small to use is passed over where looks serve."""
        crops = {
            place: each.crop
            for place, each in enumerate(captures)
            if each.crop is not None
            and each.made_by != self.fingerprint
            and (small_too or not each.in_view.subjects or min(each.crop.shape[:2]) >= LEAST_WIDTH)
        }
        views, captures = self.describer.views(list(crops.values())), list(captures)
        qualities = list(map(assess, views))
        prints = self.describer.describe(views, qualities)
        for place, quality, nose_print in zip(crops, qualities, prints, strict=True):
            captures[place] = replace(
                captures[place],
                quality=quality,
                print=nose_print,
                problem=captures[place].problem or (NO_NOSE if quality.skin < LEAST_SKIN else None),
                made_by=self.fingerprint,
            )
        return captures

    def with_looks(self, capture: Capture) -> Capture:
        picture, in_view = capture.picture, capture.in_view
        if picture is None or not in_view.subjects or capture.looks_by == self.looks_fingerprint:
            return capture
        describe = self.looks_describer.describe
        looks = tuple(describe(picture, in_view.sightings[at]) for at in in_view.subjects)
        return replace(capture, looks=looks, looks_by=self.looks_fingerprint)


def _unreadable(name: str, error: PhotoError) -> Capture:
    return Capture(name, problem=Reason("unreadable", str(error)))


def _in_picture(nose: Nose, size: tuple[int, int], picture: Pixels) -> Box:
    return scaled(nose.box, max(picture.shape[:2]) / max(size))


def is_close_up(noses: Sequence[Box], picture: Pixels) -> bool:
    if len(noses) != 1:
        return False
    width = noses[0][2] - noses[0][0]
    if width >= _CLOSE_UP * min(picture.shape[:2]):
        return True
    return width >= _CLOSE_UP * min(cut(picture, find_inset(picture)).shape[:2])


def _is_a_cats_nose(capture: Capture, holder: Sighting) -> bool:
    """It shows no ridges, and sits on what is beyond doubt a cat."""
    is_smooth = capture.quality is not None and capture.quality.score < FAINT
    is_cat = holder.species == "cat" and holder.certainty >= BEYOND_DOUBT
    return is_smooth and is_cat and capture.hint.species != "dog"


def _led_by_its_nose(capture: Capture) -> Capture:
    """A photo with one usable nose is about that dog, so no other pet's looks go with it."""
    in_view = capture.in_view
    if not (capture.nose_usable and in_view.sightings) or in_view.is_vouched_for:
        return capture
    assert capture.picture is not None
    place = in_view.holder_of(_in_picture(capture.noses[0], capture.size, capture.picture))
    if place is not None and _is_a_cats_nose(capture, in_view.sightings[place]):
        return replace(capture, problem=NO_NOSE)
    if place is not None and place == in_view.chosen:
        return capture
    return replace(capture, in_view=in_view.narrowed(place, "nose"), looks=(), looks_by="")
