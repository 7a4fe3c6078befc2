from functools import cache

import pytest

from petid import Registry
from petid.registry.extracting import FeatureExtractor


@pytest.fixture
def registry(either_database, quick_nose_model):
    with Registry(model=quick_nose_model) as opened:
        yield opened


@pytest.fixture
def office(either_database):
    """A registry for records alone, which must never need a model."""
    with Registry(model="no such model") as opened:
        yield opened


@pytest.fixture
def shelter(quick_nose_model, quick_looks_model):
    with Registry(model=quick_nose_model, looks=quick_looks_model) as opened:
        yield opened


@pytest.fixture(scope="package")
def seen(album, quick_nose_model, quick_looks_model):
    """The capture of a file, or of a view of one of the album's pets; each is made once."""
    extractor = FeatureExtractor(quick_nose_model, looks=quick_looks_model)
    capture = cache(lambda path: extractor.capture([(0, path)], False)[0])
    return lambda pet, view=0: capture(album.photo(pet, view) if isinstance(pet, str) else pet)
