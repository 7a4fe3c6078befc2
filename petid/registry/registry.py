"""The registry: a gallery that can be enrolled into, searched and audited."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, suppress
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import Self

from petid.errors import InputError
from petid.matching.verdict import FALSE_MATCH_RATE
from petid.media.decode import read_photo
from petid.models.catalog import ModelChoice, open_model
from petid.models.folder import Model
from petid.parallel import map_chunks
from petid.progress import Progress, silent
from petid.reasons import Reason
from petid.registry import (
    auditing,
    bulk_enrolling,
    claiming,
    doubts,
    enrolling,
    findings,
    looks_auditing,
    lost_and_found,
    matching,
    reindexing,
)
from petid.registry.accounts import Accounts
from petid.registry.capture import Capture, Photos, numbered
from petid.registry.checks import chip_doubts
from petid.registry.choosing import NO_HINT, Hint
from petid.registry.claim_archive import ArchivedClaims, write_claims
from petid.registry.claim_results import Check, Claim
from petid.registry.claims import Claims
from petid.registry.clips import as_photos
from petid.registry.context import ContextLoader, GalleryContext, ModelMovedError
from petid.registry.deriving import derive
from petid.registry.editing import EditableGallery
from petid.registry.evidence import ridge_evidence
from petid.registry.outcomes import BulkEnrolled, Enrolled, ModelInUse, Preview
from petid.registry.results import Candidate, Evidence, Finding, Match, OpenPair
from petid.registry.settling import settled
from petid.store import history
from petid.store.archive_import import import_archive
from petid.store.archive_reader import ArchiveReader
from petid.store.archive_writer import export_archive
from petid.store.gallery import Place
from petid.store.records import SPECIES, ImportSummary, Record

type AnyPath = str | os.PathLike[str]


class Registry:
    """Keep one open: it loads its model once and follows changes that others make.

    Records are read and edited through `gallery`. It is safe to share among threads.
    """

    def __init__(
        self,
        gallery: Place = None,
        *,
        create: bool = True,
        model: ModelChoice = None,
        locator: ModelChoice = None,
        looks: ModelChoice = None,
    ) -> None:
        self.gallery = EditableGallery(gallery, create=create)
        self.accounts = Accounts(self.gallery.database)
        self.claims = Claims(self.gallery)
        self._context = ContextLoader(self.gallery, model, locator, looks)
        self._catching_up = threading.Lock()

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

    @property
    def looks_model(self) -> Model:
        return self._context().extractor.looks_model

    def acting_as(self, name: str) -> AbstractContextManager[None]:
        """Have the history name this person for the changes that this thread or task makes."""
        return history.acting_as(name)

    def model_in_use(self) -> ModelInUse:
        return self._context.in_use()

    def prepare(self, progress: Progress = silent) -> None:
        """Describe outdated photos anew now. Whatever needs their features does so by itself."""
        self._ready(progress)

    def capture(
        self,
        photos: Photos,
        *,
        cropped: bool = False,
        always: bool = False,
        species: str = "",
        which: int = 0,
        progress: Progress = silent,
    ) -> list[Capture]:
        """Find and describe pets and noses. Every method that takes photos takes these too.

        With `always`, a photo with no single nose is described as well, as `verify` does it.
        `species` corrects the recogniser; `which` picks one of several pets, from 1 on the left.
        """
        return _capture(self._context(), photos, cropped, progress, Hint(which, species), always)

    def doubts(
        self,
        photos: Photos,
        *,
        pet_id: str | None = None,
        dog_id: str | None = None,
        microchip: str = "",
        cropped: bool = False,
    ) -> list[Reason]:
        """What `enroll` would stop for, were these photos added to this pet or to a new one."""
        pet_id = pet_id or dog_id
        pet, context = self.gallery.pet(pet_id) if pet_id else None, self._ready(silent)
        hint = Hint(species=pet.species if pet else "")
        captures = as_photos(_capture(context, photos, cropped, silent, hint))
        usable = [each for each in settled(context, captures, pet) if each.usable]
        return [
            *chip_doubts(self.gallery, microchip, pet),
            *doubts.lookalikes(context, usable, pet)[0],
            *(doubts.record_doubts(context, usable, pet) if pet else ()),
            *doubts.mixture_doubts(context, usable),
        ]

    def enroll(
        self,
        record: str | Record,
        photos: Photos = (),
        *,
        cropped: bool = False,
        pet_id: str | None = None,
        dog_id: str | None = None,
        which: int = 0,
        new: bool = False,
        force: bool = False,
        consent: str = "",
        ask_likely: bool = False,
        progress: Progress = silent,
    ) -> Enrolled:
        """Add to the one pet of this ID, ref or name, or start a record (always, with `new`).

        Doubts raise a DoubtError, with nothing saved, short of `force` or that error's `consent`.
        With `ask_likely`, dogs that `match` would give for review count as doubts.
        """
        record = record if isinstance(record, Record) else Record(record)
        request = enrolling.Request(record, pet_id or dog_id, new, force, consent, ask_likely)
        if isinstance(photos, Iterator):
            photos = list(photos)

        def attempt() -> Enrolled:
            if isinstance(photos, list | tuple) and not photos:
                return enrolling.enroll_pet(self.gallery, None, request, [])
            hint = Hint(which, enrolling.species_hint(self.gallery, request))
            context = self._ready(progress)
            captures = as_photos(_capture(context, photos, cropped, progress, hint))
            return enrolling.enroll_pet(self.gallery, context, request, captures)

        done = _under_one_model(attempt)
        if done.pet.photos and done.pet.status in ("lost", "found"):
            return replace(done, pairs=tuple(self.lost_and_found(done.pet.id)))
        return done

    def preview(self, source: AnyPath, *, within: AnyPath | None = None) -> Preview:
        """What `enroll_from` would do, as far as that can be told without looking at the photos."""
        return bulk_enrolling.preview(self.gallery, Path(source), Path(within) if within else None)

    def enroll_from(
        self,
        source: AnyPath,
        *,
        cropped: bool = False,
        within: AnyPath | None = None,
        progress: Progress = silent,
    ) -> BulkEnrolled:
        """Enrol a folder of pets' folders, or a table. Running it again adds nothing.

        With `within`, no photo outside that folder is opened.
        """
        where, tally = (Path(source), Path(within) if within else None), bulk_enrolling.Tally()
        return _under_one_model(
            lambda: bulk_enrolling.enroll_many(
                self.gallery, lambda: self._ready(progress), *where, cropped, progress, tally
            )
        )

    def match(
        self,
        photos: Photos,
        *,
        cropped: bool = False,
        together: bool = False,
        false_match_rate: float = FALSE_MATCH_RATE,
        top: int = 5,
        species: str = "",
        which: int = 0,
        progress: Progress = silent,
    ) -> Iterator[Match]:
        """One result a photo, in order. With `together` they are said to show one pet."""
        work, hint = numbered(photos), Hint(which, species)
        return matching.match_photos(
            self._ready(progress), work, cropped, together, false_match_rate, top, progress, hint
        )

    def claim(
        self,
        photos: Photos,
        pet: str,
        case: str = "",
        *,
        cropped: bool = False,
        false_match_rate: float = FALSE_MATCH_RATE,
    ) -> list[Check]:
        """Check each photo against the pet of this ref, microchip, name or ID, and record that."""
        pet_id = self.gallery.find(pet).id
        claims = [Claim(photo, pet_id, case) for _, photo in numbered(photos)]
        return list(self.check_claims(claims, cropped=cropped, false_match_rate=false_match_rate))

    def check_claims(
        self,
        claims: Sequence[Claim],
        *,
        cropped: bool = False,
        false_match_rate: float = FALSE_MATCH_RATE,
        progress: Progress = silent,
    ) -> Iterator[Check]:
        """As `claim`, for many in order. A pet that is not found gives an `error`."""
        context = self._ready(progress)
        return claiming.check_claims(
            context, self.claims, claims, cropped, false_match_rate, progress
        )

    def evidence(self, case: Candidate | Finding) -> Evidence:
        """The two noses behind a candidate or a finding, with the ridge points that agree."""
        by_nose = case.basis == "nose" if isinstance(case, Candidate) else case.by_nose
        if not by_nose:
            raise InputError("this rests on no nose print, so there are no ridge points to show")
        if isinstance(case, Finding):
            first, second = (read_photo(self.gallery.crop(photo.id)) for photo in case.photos)
            return ridge_evidence(first, second, self.model)
        assert case.query.crop is not None
        enrolled = read_photo(self.gallery.crop(case.photo_id))
        return ridge_evidence(case.query.crop, enrolled, self.model, case.agreement)

    def audit(
        self,
        *,
        species: str | None = "dog",
        false_match_rate: float = FALSE_MATCH_RATE,
        dismissed: bool = False,
        progress: Progress = silent,
    ) -> list[Finding]:
        """Of the dogs, the cats, or with None all. A finding on a cat and a dog is the cats'.

        With `dismissed`, also the findings that someone has dismissed.
        """
        kinds = [Hint(species=species).species] if species else SPECIES

        def attempt() -> list[Finding]:
            context = self._ready(progress)
            found = auditing.audit(context, false_match_rate, progress) if "dog" in kinds else []
            return found + [f for k in kinds for f in looks_auditing.audit(context, k, progress)]

        found = findings.in_order(
            _under_one_model(attempt) + findings.shared_microchips(self.gallery)
        )
        found = [each for each in found if ("dog" if each.dogs == each.pets else "cat") in kinds]
        return findings.standing(self.gallery, found, dismissed)

    def dismiss(self, finding: Finding, *, undo: bool = False) -> None:
        """Keep a finding out of every later audit."""
        findings.dismiss(self.gallery, finding, undo)

    def lost_and_found(
        self, pet: str | None = None, *, dismissed: bool = False, progress: Progress = silent
    ) -> list[OpenPair]:
        """The lost and found pets that resemble each other, the surest first: all, or one pet's."""
        pet_id = self.gallery.find(pet).id if pet else None
        return _under_one_model(
            lambda: lost_and_found.open_pairs(self._ready(progress), pet_id, dismissed)
        )

    def dismiss_pair(self, first: str, second: str, *, undo: bool = False) -> None:
        """Say that a lost pet and a found one are two pets."""
        lost_and_found.dismiss(self.gallery, first, second, undo)

    def reunite(self, first: str, second: str) -> None:
        """Say that they are one: both records are `reunited` as of today."""
        lost_and_found.reunite(self.gallery, first, second, date.today().isoformat())

    def reindex(
        self, model: ModelChoice = None, *, looks: ModelChoice = None, progress: Progress = silent
    ) -> int:
        """Describe every photo anew with these models, or those in use; gives their number."""
        looks = open_model("looks", looks or self._context.looks_asked_for)
        model, locator = open_model("nose", model), self._context.locator
        context = GalleryContext.of(self.gallery, model, locator, looks)
        count = reindexing.reindex(context, progress)
        self._context.adopt(context)
        return count

    def export_to(self, archive: AnyPath, *, progress: Progress = silent) -> int:
        """Write a zip of plain photos and tables; gives the number of dogs."""
        return export_archive(
            self.gallery, Path(archive), progress, partial(write_claims, self.gallery.database)
        )

    def import_from(
        self,
        archive: AnyPath,
        *,
        apply_removals: bool = False,
        restore_erased: bool = False,
        progress: Progress = silent,
    ) -> ImportSummary:
        """Bring in an archive's pets and changes. Erasures on either side are only listed."""

        def attempt() -> ImportSummary:
            context = self._ready(progress)
            with closing(ArchiveReader(Path(archive))) as reader:
                return import_archive(
                    self.gallery,
                    Path(archive),
                    lambda stored: list(map_chunks(partial(derive, context.extractor), stored)),
                    progress,
                    ArchivedClaims(context, reader, restore_erased, progress).adding,
                    apply_removals=apply_removals,
                    restore_erased=restore_erased,
                )

        return _under_one_model(attempt)

    def _ready(self, progress: Progress) -> GalleryContext:
        """The context, once the stored features are its extractor's."""
        while (context := self._context()).is_outdated():
            with self._catching_up:
                if context is self._context() and context.is_outdated():
                    reindexing.reindex(context, progress, catching_up=True)
        return context


def _capture(
    context: GalleryContext,
    photos: Photos,
    cropped: bool,
    progress: Progress,
    hint: Hint = NO_HINT,
    always: bool = False,
) -> list[Capture]:
    work, extractor = numbered(photos), context.extractor
    return list(
        map_chunks(lambda c: extractor.capture(c, cropped, always, hint), work, "Reading", progress)
    )


def _under_one_model[Result](attempt: Callable[[], Result]) -> Result:
    """Start again if the gallery was reindexed while the photos were being described."""
    while True:
        with suppress(ModelMovedError):
            return attempt()
