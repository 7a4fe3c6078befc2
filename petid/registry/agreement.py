"""Do these photos show one dog, and is it the dog of this record?"""

from collections.abc import Sequence

from petid.matching.pooling import odd_ones
from petid.registry.capture import Capture, stored_prints
from petid.registry.context import GalleryContext
from petid.store.records import Pet

_MOST_OF_A_RECORD = 12  # photos, the latest


def odd_ones_out(context: GalleryContext, captures: Sequence[Capture]) -> list[str]:
    """The photos that seem to show another dog than most of them do."""
    prints = [capture.print for capture in captures if capture.print]
    return [captures[place].photo for place in odd_ones(context.space, prints)]


def unlike_record(context: GalleryContext, captures: Sequence[Capture], dog: Pet) -> bool:
    """Whether any of the photos seems to show another dog than the record's do."""
    with context.reading():
        latest = [photo.id for photo in context.gallery.photos(dog.id)][-_MOST_OF_A_RECORD:]
        known = stored_prints(context.gallery, latest)
    given = [capture.print for capture in captures if capture.print]
    return bool(known and odd_ones(context.space, known + given, len(known)))
