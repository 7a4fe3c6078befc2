"""Describe a gallery's photos anew, as for another model: all or nothing."""

import pickle
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from petid.errors import GalleryError
from petid.parallel import map_chunks
from petid.progress import Progress
from petid.registry.context import GalleryContext
from petid.registry.deriving import derive_looks, derive_noses
from petid.store.records import Derived


def reindex(context: GalleryContext, progress: Progress, *, catching_up: bool = False) -> int:
    """`context` has the new models. Describing takes minutes, so others may write meanwhile.

    `catching_up` is unasked-for work: it is done for the outdated traits alone, and gives way to
    any reindexing that finishes first.
    """
    gallery, extractor, earlier = context.gallery, context.extractor, context.stored_fingerprints()
    noses = not catching_up or context.noses_outdated()
    looks = not catching_up or context.looks_outdated()
    photo_ids = gallery.derived.photo_ids if noses else gallery.looks.whole_photo_ids

    def derive(ids: Sequence[int]) -> list[tuple[int, Derived] | None]:
        with gallery.snapshot():
            present = {i: gallery.crop(i) if noses else b"" for i in ids if gallery.has_photo(i)}
        derived = dict(zip(present, derive_noses(extractor, list(present.values())), strict=True))
        for i in present if looks else ():
            with gallery.snapshot():
                images = gallery.images(i) if gallery.has_photo(i) else None
            if images:
                derived[i] = replace(derived[i], looks=derive_looks(extractor, images))
        return [(i, derived[i]) if i in derived else None for i in ids]

    ids = photo_ids()
    task = "Describing the photos anew" if catching_up else "Reindexing"
    try:
        with tempfile.TemporaryFile(dir=gallery.folder) as staged:
            for item in map_chunks(derive, ids, task, progress):
                pickle.dump(item, staged)
            staged.seek(0)
            with gallery.transaction():
                if catching_up and context.stored_fingerprints() != earlier:
                    return 0
                context.bind()
                late = derive(photo_ids(max(ids, default=0)))
                for i, made in filter(None, chain((pickle.load(staged) for _ in ids), late)):
                    if made.features:
                        gallery.derived.replace(i, made, extractor.fingerprint)
                    if made.looks:
                        gallery.looks.put(i, made.looks)
                if noses:
                    context.index_cache.settle(refit=True)
                return gallery.photo_count()
    except OSError as error:
        raise GalleryError(
            f"cannot reindex {gallery.name}: {error.strerror}; the gallery is as it was"
        ) from error
