import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from petid import Registry, draw_nose
from petid.models.folder import Model, grouped
from petid.traits.nose.describe import HELPERS

WRITER = Path(__file__).with_name("writer.py")


def test_a_killed_writer_loses_nothing_that_it_acknowledged(request, quick_nose_model, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(WRITER.parents[2]))
    card, arrays = quick_nose_model.card, {}
    for group in HELPERS:
        arrays |= grouped(group, quick_nose_model.weights(group))
    # Its features differ, so that a reindex left half done would show.
    networks = card.networks | {"layers": replace(card.networks["layers"], size=64)}
    quick_nose_model.save(Path("a"))
    Model(replace(card, networks=networks), arrays).save(Path("b"))
    rng = random.Random(0)
    for attempt in range(request.config.getoption("--kills")):
        gallery = f"{attempt // 4}.db"
        with Registry(gallery, model=None if attempt % 4 else "a") as registry:
            registry.enroll("first", draw_nose(0, attempt), cropped=True, force=True)
        command = [sys.executable, WRITER, gallery, str(100 * attempt + 100), "b", "a"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as writer:
            lines = [writer.stdout.readline() for _ in range(1 + (attempt + 1) % 5)]
            time.sleep(rng.uniform(0, 0.08) * rng.random())
            writer.kill()
            lines += writer.stdout.readlines()
        assert all(lines)
        acknowledged = [line.split() for line in lines if line.endswith("\n")]

        with closing(sqlite3.connect(gallery)) as file:
            assert file.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            origins = [origin for (origin,) in file.execute("SELECT origin FROM photos")]
        with Registry(gallery, create=False) as registry:
            standing = {dog.id: dog for dog in registry.gallery.dogs()}
            for change, dog_id in acknowledged:
                assert change != "enrolled" or origins.count(dog_id) == 2
                assert change != "merged" or dog_id not in standing
            assert all(dog.photos in (2, 4) for dog in standing.values() if dog.name != "first")
            ids = [member[0] for member in registry.gallery.derived.members()]
            fresh = registry.capture([registry.gallery.crop(i) for i in ids], cropped=True)
            stored = registry.gallery.derived.features(ids)
            assert stored == [capture.print.features.tobytes() for capture in fresh]
