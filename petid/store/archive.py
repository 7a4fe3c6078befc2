"""Carry a whole gallery out to a zip of plain photos and CSV, and back in."""

import json
import struct
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import astuple
from pathlib import Path

from petid.atomic import replacing
from petid.errors import GalleryError, OutputError
from petid.progress import Progress, silent
from petid.store import archive_tables, history, merges, rows
from petid.store.archive_reader import FORMAT_VERSION, MANIFEST, ArchiveReader
from petid.store.archive_tables import DogRow, EventRow, PhotoRow, Tables
from petid.store.gallery import Gallery
from petid.store.records import Derived, Event, ImportSummary, NewPhoto

type Derive = Callable[[Sequence[tuple[bytes, bytes]]], Sequence[Derived]]

_BATCH = 32
_LENGTHS = struct.Struct("3Q")


def export_archive(gallery: Gallery, target: Path, progress: Progress = silent) -> int:
    """Write the gallery as it is at one moment, and return the number of dogs."""
    _refuse_own_file(gallery, target)
    database = gallery.database
    with replacing(target) as draft, zipfile.ZipFile(draft, "w") as archive, gallery.snapshot():
        archive.writestr(MANIFEST, json.dumps({"format_version": FORMAT_VERSION}))
        stored = database.rows(
            "SELECT id, dog_id, origin, sha256, source, x0, y0, x1, y1, added"
            " FROM photos ORDER BY id"
        )
        photos = []
        for photo_id, dog_id, *details in stored:
            sql = "SELECT crop, picture FROM images WHERE photo_id = ?"
            crop, picture = rows.photo_row(database, sql, photo_id)
            stem = f"photos/{dog_id}/{photo_id}"
            details += (
                _write_image(archive, f"{stem}-nose", crop),
                _write_image(archive, stem, picture),
            )
            photos.append(PhotoRow(photo_id, dog_id, *details))
            progress("Exporting photos", len(photos), len(stored))
        dogs = [
            DogRow(dog.id, dog.name, dog.microchip, dog.owner, dog.notes, dog.enrolled)
            for dog in gallery.dogs()
        ]
        events = database.rows("SELECT origin, time, action, detail FROM events ORDER BY id")
        tables = Tables(dogs, photos, [EventRow(*row) for row in events], merges.every(database))
        for name, data in archive_tables.encode(tables).items():
            archive.writestr(name, data)
    return len(dogs)


def import_archive(
    gallery: Gallery,
    source: Path,
    derive: Derive,
    progress: Progress = silent,
    transaction: Callable[[], AbstractContextManager[None]] | None = None,
) -> ImportSummary:
    """Add the dogs and photos that the gallery lacks, all or none.

    `derive` describes (crop, picture) pairs; `transaction` stands in for the gallery's own.
    """
    with closing(ArchiveReader(source)) as archive:
        tables = archive.tables
        with gallery.snapshot():
            new_ids, photos = _lacking(gallery, tables)
        with (
            _staged(archive, photos, derive, gallery.path.parent, progress) as ready,
            (transaction or gallery.transaction)(),
        ):
            if _lacking(gallery, tables) != (new_ids, photos):
                raise GalleryError("the gallery was changed during the import; run it again")
            _insert_records(gallery, tables, new_ids)
            for done, (row, photo) in enumerate(zip(photos, ready, strict=True), start=1):
                rows.insert_photo(
                    gallery.database,
                    photo,
                    dog_id=row.dog_id,
                    origin=row.origin,
                    added=row.added,
                    wished_id=row.photo_id,
                )
                if row.dog_id not in new_ids:  # a new dog's own history came with it
                    history.log(gallery.database, row.origin, "photo imported", row.source)
                progress("Storing photos", done, len(photos))
    added = sum(dog.dog_id in new_ids for dog in tables.dogs)
    return ImportSummary(added, len(photos), len(tables.dogs) - added)


def _refuse_own_file(gallery: Gallery, target: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        with suppress(OSError):  # a file that does not exist is not the gallery
            if target.samefile(f"{gallery.path.resolve()}{suffix}"):
                raise OutputError(f"{target} is the gallery itself; export to another file")


def _write_image(archive: zipfile.ZipFile, stem: str, image: bytes | None) -> str:
    if image is None:
        return ""
    name = stem + (".png" if image.startswith(b"\x89PNG") else ".jpg")
    archive.writestr(name, image)
    return name


def _lacking(gallery: Gallery, tables: Tables) -> tuple[set[str], list[PhotoRow]]:
    """The records (by ID) and photos to add. Refuses records that the gallery has otherwise."""
    families = defaultdict(set)
    for member, holder in tables.holders().items():
        families[holder].add(member)
    new_ids: set[str] = set()
    held: set[tuple[str, str]] = set()
    differing = []
    for dog in tables.dogs:
        family = families[dog.dog_id]
        if not any(rows.is_taken(gallery.database, member) for member in family):
            new_ids |= family
        elif _has_alike(gallery, dog, family):
            held.update((dog.dog_id, photo.sha256) for photo in gallery.photos(dog.dog_id))
        else:
            differing.append(dog.dog_id)
    if differing:
        listed = ", ".join(differing[:5]) + (" and more" if differing[5:] else "")
        raise GalleryError(
            f"nothing was imported: the gallery and the archive differ on {listed};"
            " edit or remove these in the gallery, or import into a new one"
        )
    return new_ids, [row for row in tables.photos if (row.dog_id, row.sha256) not in held]


def _has_alike(gallery: Gallery, dog: DogRow, family: set[str]) -> bool:
    sql = "SELECT name, microchip, owner, notes FROM dogs WHERE id = ?"
    same_fields = gallery.database.rows(sql, dog.dog_id) == [astuple(dog.record)]
    return same_fields and set(merges.family(gallery.database, dog.dog_id)) == family


def _insert_records(gallery: Gallery, tables: Tables, new_ids: set[str]) -> None:
    for dog in tables.dogs:
        if dog.dog_id in new_ids:
            rows.insert_dog(gallery.database, dog.dog_id, dog.record, dog.enrolled)
    for merge in tables.merges:
        if merge.dog_id in new_ids:
            merges.insert(gallery.database, merge)
    for row in tables.history:
        if row.origin in new_ids:
            history.insert(gallery.database, row.origin, Event(row.when, row.action, row.detail))


@contextmanager
def _staged(
    archive: ArchiveReader,
    photos: Sequence[PhotoRow],
    derive: Derive,
    folder: Path,
    progress: Progress,
) -> Iterator[Iterator[NewPhoto]]:
    """Do the slow deriving into a temporary file, so that it needs no lock and little memory."""

    def read_back(row: PhotoRow) -> NewPhoto:
        derived = Derived(*map(spool.read, _LENGTHS.unpack(spool.read(_LENGTHS.size))))
        picture = archive.read(row.picture) if row.picture else None
        box = row.x0, row.y0, row.x1, row.y1
        return NewPhoto(row.sha256, row.source, box, picture, archive.read(row.crop), derived)

    try:
        with tempfile.TemporaryFile(dir=folder) as spool:  # the system's folder may be in memory
            for start in range(0, len(photos), _BATCH):
                images = [
                    (archive.read(row.crop), archive.read(row.picture or row.crop))
                    for row in photos[start : start + _BATCH]
                ]
                for _, derived in zip(images, derive(images), strict=True):
                    parts = astuple(derived)
                    spool.writelines([_LENGTHS.pack(*map(len, parts)), *parts])
                progress("Describing noses", start + len(images), len(photos))
            spool.seek(0)
            yield map(read_back, photos)
    except OSError as error:
        cause = error.strerror or error
        raise GalleryError(f"cannot import into {folder}: {cause}; check its free space") from error
