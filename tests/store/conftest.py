import pytest

from tests.store.samples import Gallery


@pytest.fixture
def gallery(tmp_path):
    with Gallery(tmp_path / "gallery.db", create=True) as opened:
        yield opened
