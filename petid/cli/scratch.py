"""A gallery that is gone when the command ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from petid.models.catalog import ModelChoice
from petid.registry.registry import Registry


@contextmanager
def scratch_registry(model: ModelChoice) -> Iterator[Registry]:
    with (
        TemporaryDirectory(prefix="petid-") as folder,
        Registry(Path(folder, "scratch.db"), model=model) as registry,
    ):
        yield registry
