import subprocess
import sys
from pathlib import Path

import torch

from tests.training import toy

SCRIPT = """
import torch
from petid.training import batches
from tests.training import toy

print("started")
batches.worker_count = lambda device: 2
torch.save(toy.train("fed")[0], "weights.pt")
"""


def test_workers_serve_a_script_with_no_main_guard_and_change_no_weight(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(toy.__file__).parents[2]))
    Path("script.py").write_text(SCRIPT)
    result = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "started\n"), result.stderr
    assert torch.equal(torch.load("weights.pt"), toy.train("alone")[0])
