"""Checks of claims in a gallery's archive: a line of JSON each, and their two pictures."""

import json
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import msgspec
import numpy as np

from petid.media.decode import read_photo
from petid.parallel import map_chunks
from petid.progress import Progress
from petid.registry.claim_results import Recorded
from petid.registry.claims import claim_vector
from petid.registry.context import GalleryContext
from petid.registry.deriving import derive_noses
from petid.store import claims, erasure, rows
from petid.store.archive_reader import ArchiveReader
from petid.store.claims import ClaimImages, StoredClaim
from petid.store.database import Database

_LIST = "claims.jsonl"
type _Described = tuple[StoredClaim, bytes, bytes]  # with its signature and vector


def _entries(claim: StoredClaim) -> tuple[str, str]:
    return f"claims/{claim.id}.jpg", f"claims/{claim.id}-nose.png"


def write_claims(database: Database, archive: zipfile.ZipFile) -> None:
    if found := claims.read(database, ()):
        archive.writestr(_LIST, "".join(f"{json.dumps(vars(claim))}\n" for claim in found))
    for claim in found:
        for name, image in zip(_entries(claim), claims.images(database, claim.id), strict=True):
            archive.writestr(name, image)


def _read(archive: ArchiveReader) -> list[StoredClaim]:
    with archive.explaining():
        lines = archive.read(_LIST).splitlines() if archive.has(_LIST) else []
        found = [msgspec.convert(json.loads(line), StoredClaim) for line in lines]
        for claim in found:
            msgspec.convert(claim.finding, Recorded)
        return found


class ArchivedClaims:
    """Those that the gallery lacks. They are described first, so that adding them is quick."""

    def __init__(
        self,
        context: GalleryContext,
        archive: ArchiveReader,
        restore_erased: bool,
        progress: Progress,
    ) -> None:
        self._context, self._archive, self._database = context, archive, context.gallery.database
        held, gone = self._held(), {} if restore_erased else erasure.erased(self._database)
        new = [
            c for c in _read(archive) if c.key not in held and erasure.id_digest(c.key) not in gone
        ]
        self._described = list(map_chunks(self._describe, new, "Describing claims", progress))

    def _held(self) -> set[str]:
        return {claim.key for claim in claims.read(self._database, ())}

    def _images(self, claim: StoredClaim) -> list[bytes]:
        return list(map(self._archive.read, _entries(claim)))

    def _describe(self, some: Sequence[StoredClaim]) -> list[_Described]:
        context = self._context
        images = list(map(self._images, some))
        for picture, _ in images:
            read_photo(picture, at_least=1)  # only to check that it is one
        derived = derive_noses(context.extractor, [crop for _, crop in images])
        vectors = (claim_vector(context, np.frombuffer(d.features, np.float16)) for d in derived)
        return list(zip(some, (each.signature for each in derived), vectors, strict=True))

    @contextmanager
    def adding(self) -> Iterator[None]:
        """The import's transaction, at the end of which each check whose pet is here is added."""
        with self._context.adding():
            yield
            held, made_by = self._held(), self._context.extractor.fingerprint
            for claim, signature, vector in self._described:
                if claim.key not in held and rows.holder(self._database, claim.origin):
                    picture, crop = self._images(claim)
                    images = ClaimImages(picture, crop, signature, vector, made_by)
                    claims.save(self._database, replace(claim, id=0), images)
