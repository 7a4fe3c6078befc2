"""Open a command's gallery, or one that is gone when the command ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from petid.models.catalog import ModelChoice
    from petid.registry.registry import Registry


def open_registry(
    gallery: str | Path | None, create: bool = False, model: ModelChoice = None
) -> Registry:
    from petid.registry.registry import Registry

    return Registry(gallery, create=create, model=model)


@contextmanager
def scratch_registry(model: ModelChoice) -> Iterator[Registry]:
    with (
        TemporaryDirectory(prefix="petid-") as folder,
        open_registry(Path(folder, "scratch.db"), True, model) as registry,
    ):
        yield registry
