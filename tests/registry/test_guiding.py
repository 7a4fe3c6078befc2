import numpy as np
import pytest

from petid import open_model
from petid.registry.guiding import guide
from tests.filming import blurred, scene


@pytest.fixture(scope="module")
def locator():
    return open_model("locator")


@pytest.mark.parametrize(
    ("frame", "advice"),
    [
        (scene(1, 2), "ready"),
        (scene(1, 2, side=100), "closer"),
        (blurred(scene(1, 2)), "steadier"),
        (scene(1, 2) // 8, "more_light"),
        (np.full((480, 640, 3), 8, np.uint8), "more_light"),
        (np.full((480, 640, 3), 128, np.uint8), "aim"),
    ],
)
def test_each_fault_has_its_advice(frame, advice, nose_model, locator):
    said = guide(frame, nose_model, locator)
    assert (said.advice.code, said.ready) == (advice, advice == "ready")
