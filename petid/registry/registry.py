"""The registry: a gallery that can be enrolled into, searched and audited."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from petid.matching.verdict import FALSE_MATCH_RATE
from petid.media.decode import read_photo
from petid.models.catalog import ModelChoice, open_model
from petid.models.folder import Model
from petid.parallel import map_chunks
from petid.progress import Progress, silent
from petid.registry import auditing, enrolling, matching, reindexing
from petid.registry.capture import Capture, Photos, numbered
from petid.registry.comparing import ridge_evidence
from petid.registry.context import ContextLoader, GalleryContext
from petid.registry.results import BulkEnrolled, Candidate, Enrolled, Evidence, Finding, Match
from petid.store.archive import export_archive, import_archive
from petid.store.gallery import Gallery
from petid.store.records import ImportSummary, Record

type AnyPath = str | os.PathLike[str]


class Registry:
    """Keep one open: it loads its model once and follows changes that others make to the file.

    Records are read and edited through `gallery`. It is safe to share among threads.
    """

    def __init__(
        self,
        gallery: AnyPath | None = None,
        *,
        create: bool = True,
        model: ModelChoice = None,
        locator: ModelChoice = None,
    ) -> None:
        self.gallery = Gallery(gallery, create=create)
        self._context = ContextLoader(self.gallery, model, locator)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.gallery.close()

    @property
    def model(self) -> Model:
        return self._context().model

    @property
    def locator(self) -> Model:
        return self._context().extractor.locator_model

    def capture(
        self, photos: Photos, *, cropped: bool = False, progress: Progress = silent
    ) -> list[Capture]:
        """Find and describe the noses. Every method that takes photos takes these too."""
        extractor = self._context().extractor
        work = numbered(photos)
        return list(map_chunks(lambda c: extractor.capture(c, cropped), work, "Reading", progress))

    def doubts(
        self,
        photos: Photos,
        *,
        dog_id: str | None = None,
        microchip: str = "",
        cropped: bool = False,
    ) -> list[str]:
        """What `enroll` would stop for, were these photos added to this dog or to a new one."""
        dog = self.gallery.dog(dog_id) if dog_id else None
        return enrolling.doubts(
            self._context(), self.capture(photos, cropped=cropped), dog, microchip
        )

    def enroll(
        self,
        record: str | Record,
        photos: Photos,
        *,
        cropped: bool = False,
        dog_id: str | None = None,
        new: bool = False,
        force: bool = False,
        progress: Progress = silent,
    ) -> Enrolled:
        """Add photos to the one dog of this name or ID, or start a record (always, with `new`).

        Raises EnrolmentError, with nothing saved, if there are `doubts` and no `force`.
        """
        record = record if isinstance(record, Record) else Record(record)
        captures = self.capture(photos, cropped=cropped, progress=progress)
        return enrolling.enroll_dog(self._context(), record, captures, dog_id, new, force)

    def enroll_from(
        self, source: AnyPath, *, cropped: bool = False, progress: Progress = silent
    ) -> BulkEnrolled:
        """Enrol a folder of dogs' folders, or a table. Running it again adds nothing."""
        return enrolling.enroll_many(self._context(), Path(source), cropped, progress)

    def match(
        self,
        photos: Photos,
        *,
        cropped: bool = False,
        together: bool = False,
        false_match_rate: float = FALSE_MATCH_RATE,
        top: int = 5,
        progress: Progress = silent,
    ) -> Iterator[Match]:
        """One result a photo, in order. With `together` they show one dog and share a verdict."""
        return matching.match_photos(
            self._context(), numbered(photos), cropped, together, false_match_rate, top, progress
        )

    def evidence(self, case: Candidate | Finding) -> Evidence:
        """The two noses behind a candidate or a finding, with the ridge points that agree."""
        if isinstance(case, Finding):
            first, second = (read_photo(self.gallery.crop(photo.id)) for photo in case.photos)
            return ridge_evidence(first, second, self.model)
        assert case.query.crop is not None
        enrolled = read_photo(self.gallery.crop(case.photo_id))
        return ridge_evidence(case.query.crop, enrolled, self.model)

    def audit(
        self, *, false_match_rate: float = FALSE_MATCH_RATE, progress: Progress = silent
    ) -> list[Finding]:
        return auditing.audit(self._context(), false_match_rate, progress)

    def reindex(self, model: ModelChoice = None, *, progress: Progress = silent) -> int:
        """Describe every photo anew with `model`, or the model in use; gives their number."""
        context = GalleryContext.of(self.gallery, open_model("nose", model), self._context.locator)
        count = reindexing.reindex(context, progress)
        self._context.adopt(context)
        return count

    def export_to(self, archive: AnyPath, *, progress: Progress = silent) -> int:
        """Write a zip of plain photos and tables; gives the number of dogs."""
        return export_archive(self.gallery, Path(archive), progress)

    def import_from(self, archive: AnyPath, *, progress: Progress = silent) -> ImportSummary:
        context = self._context()
        return import_archive(
            self.gallery,
            Path(archive),
            lambda stored: list(map_chunks(context.extractor.derive, stored)),
            progress,
            context.adding,
        )
