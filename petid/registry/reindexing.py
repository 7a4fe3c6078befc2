"""Describe a gallery's photos anew, as for another model: all or nothing."""

import pickle
import tempfile
from collections.abc import Sequence
from itertools import chain

from petid.errors import GalleryError
from petid.parallel import map_chunks
from petid.progress import Progress
from petid.registry.context import GalleryContext, bound_model
from petid.store.records import Derived


def reindex(context: GalleryContext, progress: Progress, *, catching_up: bool = False) -> int:
    """`context` has the new model. Describing takes minutes, so others may write meanwhile.

    `catching_up` is unasked-for work, which gives way to any reindexing that finishes first.
    """
    gallery, earlier = context.gallery, bound_model(context.gallery)

    def derive(ids: Sequence[int]) -> list[tuple[int, Derived] | None]:
        with gallery.snapshot():
            present = {i: gallery.crop(i) for i in ids if gallery.has_photo(i)}
        derived = dict(zip(present, context.extractor.derive(list(present.values())), strict=True))
        return [(i, derived[i]) if i in derived else None for i in ids]

    ids = gallery.derived.photo_ids()
    task = "Describing the photos anew" if catching_up else "Reindexing"
    try:
        with tempfile.TemporaryFile(dir=gallery.folder) as staged:
            for item in map_chunks(derive, ids, task, progress):
                pickle.dump(item, staged)
            staged.seek(0)
            with gallery.transaction():
                now = bound_model(gallery)
                if catching_up and not (now and earlier and now.fingerprint == earlier.fingerprint):
                    return 0
                late = gallery.derived.photo_ids(max(ids, default=0))
                for item in filter(None, chain((pickle.load(staged) for _ in ids), derive(late))):
                    gallery.derived.replace(item[0], item[1], context.extractor.fingerprint)
                context.bind()
                context.index_cache.settle(refit=True)
                return gallery.photo_count()
    except OSError as error:
        raise GalleryError(
            f"cannot reindex {gallery.name}: {error.strerror}; the gallery is as it was"
        ) from error
