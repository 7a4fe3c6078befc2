import math
import os
from pathlib import Path

import pytest

from petid import parallel


@pytest.mark.parametrize(
    ("files", "quota"),
    [
        ({}, math.inf),
        ({"cpu.max": "max 100000"}, math.inf),
        ({"cpu.max": "150000 100000"}, 1.5),
        ({"a/cpu.max": "200000 100000", "a/b/cpu.max": "max 100000"}, 2),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, math.inf),
        ({"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 0.5),
    ],
)
def test_threads_follow_the_containers_quota(tmp_path, monkeypatch, files, quota):
    for name, text in (files | {"own": "0::/a/b"}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(f"{text}\n")
    found = parallel._quota(tmp_path, tmp_path / "own")
    assert found == quota
    monkeypatch.setattr(parallel, "_quota", lambda: found)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 64)
    assert parallel.cores() == {math.inf: 64, 1.5: 2, 2: 2, 0.5: 1}[quota]
