import os
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest


def test_demo_says_drawn_and_keeps_to_itself(petid):
    result = petid("demo --seed 1 --out kept")
    assert "drawn" in result.stderr and "A drawn stranger" in result.stdout
    assert not Path(os.environ["PETID_GALLERY"]).exists()
    assert len(list(Path("kept/queries").iterdir())) == 4
    assert len(list(Path("kept/dogs").iterdir())) == 8
    assert "Drawn dog 1, new view" in Path("kept/report.html").read_text(encoding="utf-8")


def test_gradio_app_is_the_ui_command(petid, monkeypatch):
    calls = []

    def launch(gallery, port, lan, announce, model, meter):
        calls.append((gallery, port, lan, model))
        announce("a code\nof two lines")

    monkeypatch.setitem(sys.modules, "petid.server.launch", SimpleNamespace(launch=launch))
    assert petid("ui --lan --model bundled").stderr == "a code\nof two lines\n"
    monkeypatch.setattr(sys, "argv", ["gradio_app.py", "--gallery", "a.db", "--port", "7861"])
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)  # Typer replaces it
    with pytest.raises(SystemExit, match="0"):
        runpy.run_path(str(Path(__file__).parents[2] / "gradio_app.py"), run_name="__main__")
    assert calls == [(None, None, True, "bundled"), ("a.db", 7861, False, None)]
