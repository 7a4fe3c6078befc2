"""Bring an archive's records, changes and photos into a gallery, all or none."""

import pickle
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from itertools import batched
from pathlib import Path

from sqlalchemy import bindparam, select

from petid.datasets.identifiers import ref_key
from petid.errors import GalleryError
from petid.progress import Progress, silent
from petid.reasons import Reason
from petid.store import dismissals, erasure, history, merges, rows, writes
from petid.store.archive_comparison import Differences, compare
from petid.store.archive_reader import ArchiveReader
from petid.store.archive_tables import PhotoRow, Tables
from petid.store.archive_writer import read_tables
from petid.store.database import Database
from petid.store.gallery import Gallery
from petid.store.records import (
    Clash,
    Derived,
    Images,
    ImportSummary,
    NewPhoto,
    Pet,
    caption,
    read_box,
)
from petid.store.schema import erasures, pets

type Derive = Callable[[Sequence[Images]], Sequence[Derived]]

_BATCH = 32
_WITH_REF = select(pets.c.id, pets.c.holder).where(pets.c.ref_key == bindparam("key"))


def import_archive(
    gallery: Gallery,
    source: Path,
    derive: Derive,
    progress: Progress = silent,
    transaction: Callable[[], AbstractContextManager[object]] | None = None,
    *,
    apply_removals: bool = False,
    restore_erased: bool = False,
) -> ImportSummary:
    """`derive` describes photos; `transaction` stands in for the gallery's own."""
    database = gallery.database
    with closing(ArchiveReader(source)) as archive:
        theirs = archive.tables
        with gallery.snapshot():
            needed = compare(read_tables(database), theirs, restore_erased).new_photos
        with (
            _staged(archive, needed, derive, progress, gallery.folder) as ready,
            (transaction or gallery.transaction)(),
        ):
            ours = read_tables(database)
            found = compare(ours, theirs, restore_erased)
            if not set(found.new_photos) <= set(needed):
                raise GalleryError("the gallery was changed during the import; run it again")
            _apply_records(database, found, ours)
            history.insert(database, found.events)
            _apply_photos(gallery, found, ready, progress)
            for pair in found.dismissed:
                dismissals.add(database, pair, *theirs.dismissed[pair])
            for pair in found.restored:
                dismissals.delete(database, pair)
            summary = _summary(gallery, found, ours, theirs, apply_removals)
            if apply_removals:
                _apply_removals(database, found)
            _pass_on_erasures(database, theirs)
    return summary


def _apply_records(database: Database, found: Differences, ours: Tables) -> None:
    new = found.new_records
    rows.insert_pets(database, ((each.id, each.values, each.enrolled) for each in new))
    regrouped = {merge.kept_id for merge in ours.merges if merge.pet_id in found.undone_merges}
    for pet_id in found.undone_merges:
        merges.delete(database, pet_id)
    for pet_id, key in found.cleared:  # before new merges, whose records it must not reach
        erasure.forget(database, pet_id, key, log=False)
    for merge in found.new_merges:
        merges.insert(database, merge)
    for pet_id in (*found.undone_merges, *regrouped, *(m.kept_id for m in found.new_merges)):
        merges.regroup(database, pet_id)
    for pet_id, changes in found.changes.items():
        rows.update_pet(database, rows.stored_pet(database, pet_id), changes)

    earlier = {record.id: record.values["ref"] for record in ours.records}
    for pet_id, values in ({record.id: record.values for record in new} | found.changes).items():
        key = ref_key(ref := values.get("ref", ""))
        if key and len({held or own for own, held in database.rows(_WITH_REF, key=key)}) > 1:
            kept = earlier.get(pet_id, "")
            rows.update_pet(database, rows.stored_pet(database, pet_id), {"ref": kept})
            found.clashes.append((pet_id, "ref", kept, ref))
            found.events = [e for e in found.events if (e.origin, e.fields) != (pet_id, ("ref",))]


def _apply_photos(
    gallery: Gallery,
    found: Differences,
    ready: Callable[[PhotoRow], NewPhoto],
    progress: Progress,
) -> None:
    database, told = gallery.database, {entry.origin for entry in found.events}
    for photo_id, origin in found.moved_photos.items():
        writes.refile_photo(database, gallery.photo(photo_id), origin)
    for done, row in enumerate(found.new_photos, start=1):
        rows.insert_photo(
            database,
            ready(row),
            pet_id=rows.holder(database, row.origin) or row.origin,
            origin=row.origin,
            added=row.added,
            wished_id=row.photo_id,
        )
        if row.origin not in told:  # else its own history came with it
            history.log(database, row.origin, "photo imported", row.source)
        progress("Storing photos", done, len(found.new_photos))


def _apply_removals(database: Database, found: Differences) -> None:
    history.insert(database, found.removal_events)
    for photo in found.removed_photos:
        erasure.erase_photo(database, photo.photo_id, log=False)
    for pet_id in found.removed_pets:
        erasure.erase_pet(database, pet_id)


def _pass_on_erasures(database: Database, theirs: Tables) -> None:
    """Remember what either side erased, unless the gallery has it now."""
    here = {erasure.id_digest(pet_id) for (pet_id,) in database.rows(select(pets.c.id))}
    known = erasure.erased(database)
    for digest in here & set(known):
        database.run(erasures.delete().filter_by(id_digest=digest))
    new = theirs.erased.keys() - here - known.keys()
    database.run_each(erasures.insert(), [{"id_digest": k, "time": theirs.erased[k]} for k in new])


def _summary(
    gallery: Gallery, found: Differences, ours: Tables, theirs: Tables, removed: bool
) -> ImportSummary:
    def holder(pet_id: str) -> Pet:
        return gallery.pet(rows.holder(gallery.database, pet_id) or pet_id)

    def photo(code: str, row: PhotoRow) -> Reason:
        pet = holder(row.origin)
        return Reason(code, "{source} of {pet}", source=row.source, pet=pet.label, pet_id=pet.id)

    def record(code: str, name: str, pet_id: str) -> Reason:
        return Reason(code, "{pet}", pet=f"{name} ({pet_id})", pet_id=pet_id)

    standing = {pet_id for pet_id, held in theirs.holders().items() if pet_id == held}
    present = standing & {each.id for each in ours.records}
    clashes = [Clash(holder(i), caption(key), *sides) for i, key, *sides in found.clashes]
    for pet_id in standing & found.changes.keys():
        if (pet := holder(pet_id)).id != pet_id:  # we merged it away, so its changes do not show
            changes = found.changes[pet_id].items()
            sides = ((caption(key), pet.values.get(key, ""), text) for key, text in changes)
            clashes += [Clash(pet, *each) for each in sides if each[1] != each[2]]
    updated = {
        *(*found.changes, *found.undone_merges, *found.moved_photos.values()),
        *(merge.kept_id for merge in found.new_merges),
        *(row.origin for row in found.new_photos),
    }
    cats = {each.id for each in theirs.records if each.values["species"] == "cat"}
    added = standing & {each.id for each in found.new_records}
    return ImportSummary(
        dogs_added=len(added - cats),
        photos_added=len(found.new_photos),
        dogs_present=len(present - cats),
        dogs_updated=len(present & updated - cats),
        cats_added=len(added & cats),
        cats_present=len(present & cats),
        cats_updated=len(present & updated & cats),
        clashes=tuple(clashes),
        removals=(
            *(record("pet_removed", holder(i).name, i) for i in found.removed_pets),
            *(photo("photo_removed", row) for row in found.removed_photos),
        ),
        erased=(
            *(record("pet_erased", r.values["name"], r.id) for r in found.erased_records),
            *(photo("photo_erased", row) for row in found.erased_photos),
        ),
        removed=removed,
    )


@contextmanager
def _staged(
    archive: ArchiveReader,
    photos: Sequence[PhotoRow],
    derive: Derive,
    progress: Progress,
    folder: Path | None,
) -> Iterator[Callable[[PhotoRow], NewPhoto]]:
    """Do the slow deriving into a temporary file, so that it needs no lock and little memory."""
    offsets: dict[PhotoRow, int] = {}

    def images(row: PhotoRow) -> Images:
        picture = archive.read(row.picture) if row.picture else None
        return Images(archive.read(row.crop) if row.crop else b"", picture, read_box(row.pet_box))

    def read_back(row: PhotoRow) -> NewPhoto:
        spool.seek(offsets[row])
        box, kept, derived = (row.x0, row.y0, row.x1, row.y1), images(row), pickle.load(spool)
        return NewPhoto(row.sha256, row.source, box, kept.picture, kept.crop, derived, row.taken)

    try:
        with tempfile.TemporaryFile(dir=folder) as spool:  # the system's folder may be in memory
            for batch in batched(photos, _BATCH, strict=False):
                for row, derived in zip(batch, derive(list(map(images, batch))), strict=True):
                    offsets[row] = spool.tell()
                    pickle.dump(derived, spool)
                progress("Describing photos", len(offsets), len(photos))
            yield read_back
    except OSError as error:
        cause = error.strerror or error
        raise GalleryError(f"cannot import into {folder}: {cause}; check its free space") from error
