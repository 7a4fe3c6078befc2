import os
import tempfile
from pathlib import Path

import pytest

# Compiled networks are kept between runs, apart from the user's own cache.
os.environ.setdefault("PETID_CACHE", str(Path(tempfile.gettempdir(), "petid-test-cache")))

SAMPLES = Path(__file__).resolve().parents[2] / "shared" / "samples"


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    """No test sees or touches the user's gallery, kept models or working folder."""
    monkeypatch.setenv("PETID_GALLERY", str(tmp_path / "default-gallery.db"))
    monkeypatch.setenv("PETID_HOME", str(tmp_path / "petid-home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def samples():
    if not SAMPLES.is_dir():
        pytest.skip("the real sample photos are not beside this checkout")
    return SAMPLES


@pytest.fixture(scope="session")
def nose_model():
    import petid

    return petid.open_model("nose", "bundled")


@pytest.fixture(scope="session")
def write_nose():
    from petid.photos.decode import encode_jpeg
    from petid.photos.drawn import draw_nose

    def write(path, dog, view=0):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encode_jpeg(draw_nose(dog, view)))
        return path

    return write
