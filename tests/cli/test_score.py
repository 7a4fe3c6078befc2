import os
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from petid.cli import main
from petid.models.catalog import open_model
from petid.species import cascade


def test_a_row_for_every_photo_in_natural_order(petid, table, photos):
    Path("new/4.jpg").touch()
    result = petid("score new/10.jpg new --csv", code=1)
    rows = table("scores.csv")
    assert list(rows[0]) == ["id", "label", "verdict", "photo", "reason"]
    assert [row["id"] for row in rows] == ["1", "2", "3", "4", "10"]
    assert list(rows.pop(3).values()) == ["4", "", "error", "new/4.jpg", "the file is empty"]
    assert all(0 < float(row["label"]) < 1 for row in rows)
    assert not result.stdout and "Using the catdog model" in result.stderr


def test_real_photos(petid, table, real_photos):
    rows = table(petid("score -o -", real_photos / "chelsea.png", real_photos / "coffee.png"))
    assert [row["verdict"] for row in rows] == ["cat", "neither"]


def test_kaggle_is_valid_or_leaves_the_earlier_file(petid, refused, table, photos):
    petid("score new/1.jpg --csv --kaggle")
    earlier = table("scores.csv")
    assert list(earlier[0]) == ["id", "label"]
    Path("new/4.jpg").touch()
    assert "new/4.jpg" in refused("score new/1.jpg new/4.jpg --csv --kaggle")
    assert "new/4.jpg" in refused("score new/1.jpg new/4.jpg -o - --kaggle")
    assert table("scores.csv") == earlier


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no such file names")
def test_names_stay_text(petid, table):
    Path("=[red]\x1b[2J.jpg").touch()
    assert "=[red]\\x1b[2J" in petid("score .", code=1).stdout
    assert table(petid("score . -o -", code=1))[0]["id"].startswith("'=")
    assert "\x1b" not in petid("score", "gone\x1b[2J", code=2).stderr


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("score gone", "does not exist"),
        ("score empty", "no photos"),
        ("score ''", "empty"),
        ("score new --model empty", "not a model folder"),
        ("score new -o new", "it is a folder"),
        ("score new -o new/1.jpg/scores.csv", "is a file"),
        ("score new -o new/../new/1.jpg", "one of the inputs"),
        ("score new/2.jpg -o new/1.jpg", "is a photo"),
    ],
)
def test_what_cannot_run_gets_one_line(refused, photos, line, cause):
    Path("empty").mkdir()
    before = Path("new/1.jpg").read_bytes()
    assert cause in refused(line)
    assert Path("new/1.jpg").read_bytes() == before


def test_a_read_only_output_is_left_whole(refused, photos, monkeypatch):
    earlier = Path("scores.csv")
    earlier.write_text("earlier")
    earlier.chmod(0o444)
    if os.access(earlier, os.W_OK):  # root may write anything, so answer as for a plain owner
        monkeypatch.setattr(os, "access", lambda path, mode: Path(path).stat().st_mode >> 6 & mode)
    assert "read-only" in refused("score new --csv")
    assert earlier.read_text() == "earlier"


def test_ctrl_c_leaves_the_earlier_table(petid, photos, monkeypatch):
    def interrupted(*_, **__):
        yield cascade.Score("1.jpg", "dog", 0.9)
        raise KeyboardInterrupt

    monkeypatch.setattr(cascade, "score", interrupted)
    Path("scores.csv").write_text("earlier")
    assert "petid: interrupted" in petid("score new --csv", code=130).stderr
    assert [path.read_text() for path in Path().glob("*.csv")] == ["earlier"]


def test_it_says_which_model_it_uses(petid, refused, photos):
    bundled, folder = open_model("catdog", "bundled"), Path("weights/catdog")
    bundled.save(folder)
    assert f"({folder})" in petid("score new/1.jpg").stderr
    bundled.with_card(replace(bundled.card, outdone="validated worse")).save(folder)
    said = petid("score new/1.jpg").stderr
    assert "bundled" in said and f"Passed over {folder}: it validated worse" in said
    (folder / "model.safetensors").write_text("damaged")
    assert "train it again" in refused("score new/1.jpg")


def test_windows_arguments_are_taken_as_typed(monkeypatch, capsys):
    windows = SimpleNamespace(**vars(os) | {"name": "nt"})
    monkeypatch.setattr("typer.core.os", windows)
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)  # Typer replaces it
    monkeypatch.setattr(sys, "argv", ["petid", "score", "a[1].jpg", "-o", "-"])
    Path("a[1].jpg").touch()
    Path("a1.jpg").touch()
    with pytest.raises(SystemExit, match="1"):
        main()
    assert "a[1].jpg" in capsys.readouterr().out
