import pytest

from petid import Registry


@pytest.fixture
def registry(quick_nose_model):
    with Registry(model=quick_nose_model) as opened:
        yield opened


@pytest.fixture
def office():
    """A registry for records alone, which must never need a model."""
    with Registry(model="no such model") as opened:
        yield opened
