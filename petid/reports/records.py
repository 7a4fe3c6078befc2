"""The columns of a gallery's list, photos and history."""

from collections.abc import Sequence

from petid.datasets.layouts.enrolments import detail_heading
from petid.reports.rows import Row
from petid.store.records import Event, Pet, Photo

_MORE = ("microchip", "owner", "notes", "enrolled")
_LATER = ("ref", "species", "status", "status_date", "status_place")
PHOTO_COLUMNS = ("photo_id", "file", "added", "sha256", "taken")
HISTORY_COLUMNS = ("when", "action", "detail", "by")


def gallery_table(pets: Sequence[Pet], species: str = "") -> tuple[tuple[str, ...], list[Row]]:
    """A row a pet, with a column for each detail that any of them has."""
    kinds = {pet.species for pet in pets}
    noun = species or ("pet" if len(kinds) > 1 else next(iter(kinds), "dog"))
    own = (noun, "photos", f"{noun}_id", *_MORE, *_LATER)
    headings = list(dict.fromkeys(heading for pet in pets for heading in pet.details))
    columns = (*own, *(detail_heading(each, (*own, *PHOTO_COLUMNS)) for each in headings))
    return columns, [
        (
            *(pet.name, pet.photos, pet.id),
            *(getattr(pet, field) for field in (*_MORE, *_LATER)),
            *(pet.details.get(heading, "") for heading in headings),
        )
        for pet in pets
    ]


def record_table(pet: Pet, photos: Sequence[Photo]) -> tuple[tuple[str, ...], list[Row]]:
    """A row a photo, or one without; the photo's columns keep their place after `enrolled`."""
    columns, [record] = gallery_table([pet])
    at = columns.index("enrolled") + 1
    rows = list(map(photo_row, photos)) or [(None,) * len(PHOTO_COLUMNS)]
    return (
        (*columns[:at], *PHOTO_COLUMNS, *columns[at:]),
        [(*record[:at], *photo, *record[at:]) for photo in rows],
    )


def photo_row(photo: Photo) -> Row:
    return photo.id, photo.source, photo.added, photo.sha256, photo.taken


def history_row(event: Event) -> Row:
    return event.when, event.action, event.detail, event.actor
