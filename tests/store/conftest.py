import pytest

from tests.store.samples import Gallery


@pytest.fixture
def gallery_file(tmp_path):
    with Gallery(tmp_path / "gallery.db", create=True) as opened:
        yield opened


@pytest.fixture
def gallery(either_database):
    with Gallery(create=True) as opened:
        yield opened
