"""Write a whole gallery as a zip of plain photos and CSV."""

import json
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from sqlalchemy import select

from petid.atomic import writing_privately
from petid.errors import OutputError
from petid.progress import Progress, silent
from petid.store import archive_tables, dismissals, erasure, history, merges, rows
from petid.store.archive_reader import FORMAT_VERSION, MANIFEST
from petid.store.archive_tables import PhotoRow, RecordRow, Tables
from petid.store.database import Database
from petid.store.gallery import Gallery
from petid.store.schema import pets, photos

_PHOTOS = select(
    *photos.c["id", "pet_id", "taken", "pet_box"],
    *photos.c["origin", "sha256", "source", "x0", "y0", "x1", "y1", "added"],
).order_by(photos.c.id)


def read_tables(
    database: Database, entry_names: Callable[[int, str], tuple[str, str]] = lambda *_: ("", "")
) -> Tables:
    """A gallery as an archive holds it. `entry_names` takes a photo's ID and its pet's."""
    found = rows.read_pets(database, rows.select_pets().order_by(pets.c.name_key, pets.c.id))
    return Tables(
        records=[RecordRow(pet.id, pet.values, pet.enrolled) for pet in found],
        photos=[
            PhotoRow(photo_id, *cells, *entry_names(photo_id, pet_id), taken, box)  # type: ignore[call-arg]
            for photo_id, pet_id, taken, box, *cells in database.rows(_PHOTOS)
        ],
        history=history.read(database),
        merges=merges.every(database),
        erased=erasure.erased(database),
        dismissed=dismissals.every(database),
    )


def export_archive(
    gallery: Gallery,
    target: Path,
    progress: Progress = silent,
    write_more: Callable[[zipfile.ZipFile], None] = lambda _: None,
) -> int:
    """Write the gallery as it is at one moment, and return the number of dogs."""
    with gallery.snapshot():
        _check_target(gallery, target)
        with writing_privately(target) as file, zipfile.ZipFile(file, "w") as archive:
            archive.writestr(MANIFEST, json.dumps({"format_version": FORMAT_VERSION}))
            done, total = 0, gallery.photo_count()

            def write_photo(photo_id: int, pet_id: str) -> tuple[str, str]:
                nonlocal done
                images = gallery.images(photo_id)
                progress("Exporting photos", done := done + 1, total)
                stem = f"photos/{pet_id}/{photo_id}"
                crop = _write(archive, f"{stem}-nose", images.crop)
                return crop, _write(archive, stem, images.picture)

            for name, data in archive_tables.encode(
                read_tables(gallery.database, write_photo)
            ).items():
                archive.writestr(name, data)
            write_more(archive)
        return gallery.count()


def _check_target(gallery: Gallery, target: Path) -> None:
    """An archive may replace an earlier one of the same gallery, and nothing else."""
    for suffix in ("", "-wal", "-shm"):
        with suppress(OSError):  # a file that does not exist is not the gallery
            if gallery.path and target.samefile(f"{gallery.path.resolve()}{suffix}"):
                raise OutputError(f"{target} is the gallery itself; export to another file")
    if not (target.is_file() and target.stat().st_size):
        return
    try:
        with zipfile.ZipFile(target) as old:
            version = json.loads(old.read(MANIFEST))["format_version"]
            held = [record.id for record in archive_tables.decode(old.read, version).records]
    except (OSError, ValueError, LookupError, TypeError, zipfile.BadZipFile) as error:
        raise OutputError(
            f"{target} exists and is not an archive of a gallery; export to another file"
        ) from error
    erased = erasure.erased(gallery.database)
    known = (rows.holder(gallery.database, i) or erasure.id_digest(i) in erased for i in held)
    if held and not (gallery.count(species=None) and any(known)):
        raise OutputError(
            f"{target} holds {len(held)} records, and this gallery has none of them;"
            " export to another file, or delete that one first"
        )


def _write(archive: zipfile.ZipFile, stem: str, image: bytes | None) -> str:
    if not image:
        return ""
    name = stem + (".png" if image.startswith(b"\x89PNG") else ".jpg")
    archive.writestr(name, image)
    return name
