"""`evaluate` on a gallery and queries, and `embed`."""

import shutil
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def track(photos, quick_nose_model):
    quick_nose_model.save(Path("quick"))
    for photo, dog in {"1": "Bella", "2": "max", "10": "Stray"}.items():
        Path("later", dog).mkdir(parents=True)
        shutil.copy(f"new/{photo}.jpg", f"later/{dog}")
    Path("later/Luna").mkdir()
    Path("later/Luna/empty.jpg").touch()


def figures(rows):
    return {row["figure"]: (float(row["value"]), int(row["cases"])) for row in rows}


def test_the_figures_are_those_of_enroll_and_match(petid, table, track):
    options = "--model quick --cropped"
    result = petid(f"evaluate nose --gallery dogs --queries later {options} --csv")
    assert "queries of them: 3; of strangers: 1" in result.stderr
    measured = figures(table(result))
    petid(f"enroll --from dogs --gallery own.db {options}")
    rows = table(petid("match later --gallery own.db --cropped -o -", code=1))
    dogs = [Path(row["photo"]).parent.name.title() for row in rows]
    for figure, column in (("rank1", "top1"), ("named_right", "dog")):
        right = sum(row[column] == dog for row, dog in zip(rows, dogs, strict=True))
        assert measured[figure] == (round(right / 3, 4), 3)
    assert measured["rank5"] == (0.6667, 3) and measured["unanswered"] == (0.25, 4)
    from_file = petid("evaluate nose --gallery own.db --queries later --cropped --csv")
    assert figures(table(from_file)) == measured


def test_a_track_with_a_table_of_truths(petid, table, track):
    Path("dogs").rename("gallery")
    Path("new").rename("queries")
    Path("truth.csv").write_text("photo,dog\n1.jpg,Bella\n3.jpg,Luna\n10.jpg,\n")
    measured = figures(table(petid("evaluate nose --data . --model quick --cropped --csv")))
    assert (measured["rank5"], measured["strangers_named"][1]) == ((1, 2), 1)


def test_what_cannot_be_measured_gets_one_line(refused, track):
    assert "both --gallery and --queries" in refused("evaluate nose --gallery dogs")
    assert "for nose and looks" in refused("evaluate catdog --gallery dogs --queries later")
    shutil.copytree("later/Stray", "others/Stray")
    line = "evaluate nose --gallery dogs --queries others --model quick --cropped"
    assert "same names" in refused(line)


def test_embed_writes_vectors_that_tell_the_dogs_apart(petid, refused, track):
    line = "embed dogs later --model quick --cropped -o"
    assert "Left out later/Luna/empty.jpg" in petid(f"{line} all.npz", code=1).stderr
    with np.load("all.npz", allow_pickle=False) as file:
        vectors = dict(zip(file["paths"].tolist(), file["vectors"], strict=True))
    bella = vectors["later/Bella/1.jpg"]
    assert len(vectors) == 6 and bella @ bella == pytest.approx(1, abs=1e-4)
    assert bella @ vectors["dogs/Bella/Bella.jpg"] > bella @ vectors["dogs/Max/Max.jpg"]
    petid("embed later/Bella --model quick --cropped -o one.npz")
    with np.load("one.npz") as file:
        assert np.array_equal(file["vectors"], [bella])
    assert ".npz" in refused(f"{line} later/Bella/1.jpg")
