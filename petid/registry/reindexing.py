"""Move a gallery to another model, or refresh its adaptation: all or nothing."""

import pickle
import tempfile
from collections.abc import Sequence
from itertools import chain

from petid.errors import GalleryError
from petid.parallel import map_chunks
from petid.progress import Progress
from petid.registry.context import GalleryContext
from petid.store.records import Derived


def reindex(context: GalleryContext, progress: Progress) -> int:
    """`context` has the new model. Describing takes minutes, so others may write meanwhile."""
    gallery = context.gallery

    def derive(ids: Sequence[int]) -> list[tuple[int, Derived] | None]:
        with gallery.snapshot():
            present = {
                i: (gallery.crop(i), gallery.picture(i)) for i in ids if gallery.has_photo(i)
            }
        derived = dict(zip(present, context.extractor.derive(list(present.values())), strict=True))
        return [(i, derived[i]) if i in derived else None for i in ids]

    ids = [member[0] for member in gallery.derived.members()]
    try:
        with tempfile.TemporaryFile(dir=gallery.path.parent) as staged:
            for item in map_chunks(derive, ids, "Reindexing", progress):
                pickle.dump(item, staged)
            staged.seek(0)
            with gallery.transaction():
                late = [member[0] for member in gallery.derived.members(max(ids, default=0))]
                for item in chain((pickle.load(staged) for _ in ids), derive(late)):
                    if item and gallery.has_photo(item[0]):
                        gallery.derived.replace(*item)
                context.bind()
                context.index_cache.settle(refit=True)
                return gallery.photo_count()
    except OSError as error:
        raise GalleryError(
            f"cannot reindex {gallery.path}: {error.strerror}; the gallery is as it was"
        ) from error
