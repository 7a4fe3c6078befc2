import os
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest

# Compiled networks are kept between runs, apart from the user's own cache.
os.environ.setdefault("PETID_CACHE", str(Path(tempfile.gettempdir(), "petid-test-cache")))

SAMPLES = Path(
    os.environ.get("PETID_SAMPLES") or Path(__file__).resolve().parents[2] / "shared" / "samples"
).absolute()


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    """No test sees or touches the user's gallery, kept models or working folder."""
    monkeypatch.setenv("PETID_GALLERY", str(tmp_path / "default-gallery.db"))
    monkeypatch.setenv("PETID_HOME", str(tmp_path / "petid-home"))
    monkeypatch.delenv("PETID_DEVICE", raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def samples():
    if not SAMPLES.is_dir():
        pytest.skip(
            "needs real dogs and cameras' files, which no package ships: put the sample photos in "
            "../shared/samples, or name their folder in PETID_SAMPLES"
        )
    return SAMPLES


@pytest.fixture(scope="session")
def real_photos():
    """The folder of photos that come with scikit-image; chelsea.png is a cat."""
    return Path(find_spec("skimage").origin).with_name("data")


@pytest.fixture(scope="session")
def things(real_photos):
    """Real photos with no pet in them."""
    names = ("astronaut.png", "coffee.png", "rocket.jpg", "motorcycle_left.png", "brick.png")
    return [real_photos / name for name in names]


@pytest.fixture(scope="session")
def nose_model():
    import petid

    return petid.open_model("nose", "bundled")


@pytest.fixture(scope="session")
def write_nose():
    from petid.datasets.drawn import draw_nose
    from petid.media.decode import encode_jpeg

    def write(path, dog, view=0):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encode_jpeg(draw_nose(dog, view)))
        return path

    return write


def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=3, help="kills of a process that is writing")


@pytest.fixture(scope="session")
def quick_nose_model(nose_model):
    """The bundled matcher with a small CNN in place of the transformer: real, and 10× quicker."""
    from dataclasses import replace

    import numpy as np

    from petid.datasets.drawn import draw_nose
    from petid.matching.adaptation import WithinClassWhitening
    from petid.models.card import NetworkSpec
    from petid.models.folder import Model, grouped
    from petid.traits.nose.describe import HELPERS, Describer

    networks = {name: nose_model.card.networks[name] for name in HELPERS}
    networks["layers"] = NetworkSpec("embedder", 96, "mobilenetv3_large_100.ra_in1k")
    card, arrays = replace(nose_model.card, networks=networks), {}
    for name in HELPERS:
        arrays |= grouped(name, nose_model.weights(name))
    views = [draw_nose(900 + dog, view) for dog in range(16) for view in range(2)]
    prior = WithinClassWhitening.fit(
        Describer(Model(card, arrays)).features(views), np.arange(32) // 2, 16
    )
    return Model(card, arrays | grouped("prior", vars(prior)))


@pytest.fixture(scope="session")
def quick_looks_model():
    """The bundled finder, and the small transformer at a small size to describe: 10× quicker."""
    from dataclasses import replace

    import petid
    from petid.models.card import NetworkSpec
    from petid.models.folder import Model, grouped

    bundled = petid.open_model("looks", "bundled")
    parts = bundled.card.networks["parts"]
    networks = {"parts": parts, "looks": NetworkSpec("pooled", 84, parts.backbone)}
    card = replace(bundled.card, networks=networks, thresholds={"alike": 0.8, "possible": 0.8})
    return Model(card, grouped("parts", bundled.weights("parts")))


@pytest.fixture(scope="session")
def missing_program():
    return pytest.fail if os.environ.get("PETID_TEST_EVERYTHING") else pytest.skip


@pytest.fixture(scope="session")
def postgres(missing_program):
    from benchmarks.postgres import INSTALL, programs, scratch_postgres

    if not programs():
        missing_program(f"{INSTALL} to run the tests on it too")
    with scratch_postgres(durable=False) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def either_database(request, monkeypatch):
    """Runs a test twice: with the default gallery in a file, and on a server."""
    if request.param == "postgresql":
        monkeypatch.setenv("PETID_GALLERY", request.getfixturevalue("postgres").blank_url())


@pytest.fixture(scope="session")
def album(samples, tmp_path_factory):
    from tests.album import Album

    return Album(samples, tmp_path_factory.mktemp("album"))
