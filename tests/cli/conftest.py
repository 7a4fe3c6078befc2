import csv
import io
import os
import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from petid.cli import app
from petid.registry.registry import Registry


@pytest.fixture
def petid():
    """Run a command line and check its exit code. Any other exception fails the test."""

    def run(line, *more, code=0, input=None):
        arguments = [*shlex.split(line), *map(str, more)]
        result = CliRunner().invoke(app, arguments, input=input, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run


@pytest.fixture
def refused(petid):
    """Run a command that cannot run, and give the one line that says why."""

    def run(line, *more):
        result = petid(line, *more, code=2)
        lines = [each for each in result.stderr.splitlines() if not each.startswith("Using the")]
        assert len(lines) == 1 and lines[0].startswith("petid: ") and not result.stdout
        return lines[0]

    return run


@pytest.fixture
def table():
    """The rows of a CSV file, or of a command's standard output."""

    def read(source):
        text = Path(source).read_text("utf-8-sig") if isinstance(source, str) else source.stdout
        return list(csv.DictReader(io.StringIO(text)))

    return read


@pytest.fixture(scope="session")
def _kennel(tmp_path_factory, write_nose, nose_model):
    folder = tmp_path_factory.mktemp("kennel")
    for dog, name in enumerate(("Bella", "Max", "Luna"), start=1):
        write_nose(folder / "dogs" / name / f"{name}.jpg", dog)
        write_nose(folder / "new" / f"{dog}.jpg", dog, view=1)
    write_nose(folder / "new" / "10.jpg", dog=10)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PETID_HOME", str(tmp_path_factory.mktemp("home")))
        with Registry(folder / "enrolled.db", model=nose_model) as registry:
            registry.enroll_from(folder / "dogs", cropped=True)
    return folder


@pytest.fixture
def photos(_kennel):
    """dogs/ has Bella, Max and Luna; new/ has another view of each, and a stranger."""
    for folder in ("dogs", "new"):
        shutil.copytree(_kennel / folder, folder)


@pytest.fixture
def gallery(_kennel, photos):
    """The default gallery, with dogs/ enrolled."""
    return Path(shutil.copy(_kennel / "enrolled.db", os.environ["PETID_GALLERY"]))


@pytest.fixture
def pets(write_nose):
    """Labelled as cats and dogs, though all are drawn noses."""
    for number in range(10):
        write_nose(Path("pets", f"{('cat', 'dog')[number % 2]}.{number}.jpg"), number)
    return Path("pets")
