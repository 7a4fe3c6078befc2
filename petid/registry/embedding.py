"""Nose vectors for use elsewhere, made as `match` makes them before it adapts to a gallery."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from petid.matching.index import EmbeddingSpace
from petid.models.catalog import ModelChoice, open_model
from petid.models.projection import Vectors
from petid.parallel import map_chunks
from petid.progress import Progress, silent
from petid.registry.capture import Numbered, Photos, numbered
from petid.registry.extracting import FeatureExtractor


@dataclass(frozen=True, eq=False)
class Embedding:
    photo: str
    vector: Vectors | None = field(repr=False)  # of unit length; without one, `reason` says why
    reason: str = ""
    failed: bool = False  # the photo could not be read


def embed(
    photos: Photos,
    model: ModelChoice = None,
    progress: Progress = silent,
    *,
    cropped: bool = False,
    locator: ModelChoice = None,
) -> Iterator[Embedding]:
    """One result a photo, in order."""
    model = open_model("nose", model)
    extractor, space = FeatureExtractor(model, locator), EmbeddingSpace(model)

    def work(chunk: Sequence[Numbered]) -> list[Embedding]:
        return [
            Embedding(
                each.photo,
                space.plain(each.print.features[None])[0] if each.print else None,
                each.problem or "",
                each.failed,
            )
            for each in extractor.capture(chunk, cropped, looks="skip")
        ]

    return map_chunks(work, numbered(photos), "Describing noses", progress)
