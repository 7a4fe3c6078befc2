import pytest

from petid import Registry


@pytest.fixture
def registry(either_database, quick_nose_model):
    with Registry(model=quick_nose_model) as opened:
        yield opened


@pytest.fixture
def office(either_database):
    """A registry for records alone, which must never need a model."""
    with Registry(model="no such model") as opened:
        yield opened
