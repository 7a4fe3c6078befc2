"""From the images that a gallery or an archive holds to their features, under any model."""

from collections.abc import Sequence
from dataclasses import replace

from petid.media.decode import Pixels, read_photo, shrink
from petid.registry.capture import derived
from petid.registry.choosing import NO_HINT, InView
from petid.registry.extracting import FeatureExtractor, is_close_up
from petid.registry.keeping import box_in, shares_of
from petid.store.records import Derived, Images, Looks
from petid.traits.looks.find import Sighting
from petid.traits.nose.locate import SEARCHED_SIDE


def derive_noses(extractor: FeatureExtractor, stored_crops: Sequence[bytes]) -> list[Derived]:
    """An empty crop gives empty features."""
    crops, describer = [read_photo(crop) for crop in stored_crops if crop], extractor.describer
    made = map(derived, describer.describe(describer.views(crops)), crops, strict=True)
    return [next(made) if crop else Derived() for crop in stored_crops]


def derive_looks(extractor: FeatureExtractor, stored: Images) -> Looks | None:
    if stored.picture is None:
        return None
    picture = shrink(read_photo(stored.picture), SEARCHED_SIDE)
    sighting: Sighting | None
    if box := stored.pet_box:
        sighting = extractor.finder.find_at(picture, box_in(box, picture))
    elif sighting := _owner_of_the_nose(extractor, picture):
        box = shares_of(sighting.box, picture)
    else:
        return None
    return Looks(box, extractor.looks_describer.describe(picture, sighting).tobytes())


def derive(extractor: FeatureExtractor, stored: Sequence[Images]) -> list[Derived]:
    noses = derive_noses(extractor, [each.crop for each in stored])
    return [
        replace(nose, looks=derive_looks(extractor, each))
        for nose, each in zip(noses, stored, strict=True)
    ]


def _owner_of_the_nose(extractor: FeatureExtractor, picture: Pixels) -> Sighting | None:
    """In a photo that was enrolled by its nose, whose stored box is of the larger original."""
    size = (picture.shape[1], picture.shape[0])
    boxes = [nose.box for nose in extractor.locator.find(picture, size)]
    if len(boxes) != 1 or is_close_up(boxes, picture):
        return None
    in_view = InView.of(extractor.finder.find(picture), NO_HINT)
    place = in_view.holder_of(boxes[0])
    return None if place is None else in_view.sightings[place]
