import os
from pathlib import Path

import pytest

from petid.datasets.drawn import draw_nose
from petid.media.decode import encode_jpeg, resize


def test_enrol_then_add_then_start_another(petid, refused, table, photos):
    petid("enroll Bella dogs/Bella --cropped --microchip 007 --owner Ana --notes shy")
    assert "Added 1 photo" in petid("enroll Bella new/1.jpg --cropped --force").stderr
    assert "--force" in refused("enroll Twin dogs/Bella --cropped")
    petid("enroll Bella dogs/Max --cropped --new --force")
    assert "--id" in refused("enroll Bella new/2.jpg --cropped")
    first, second = sorted(table(petid("gallery list --csv")), key=lambda row: not row["owner"])
    fields = [first[key] for key in ("photos", "microchip", "owner", "notes")]
    assert fields == ["2", "007", "Ana", "shy"]
    added = petid("enroll Bella new/2.jpg --cropped --force --id", second["dog_id"])
    assert f"({second['dog_id']}), who now has 2" in added.stderr


def test_a_photo_left_out_is_a_failed_input_with_advice(petid, photos):
    Path("small.jpg").write_bytes(encode_jpeg(resize(draw_nose(1), 48, 48)))
    said = petid("enroll Bella new/1.jpg small.jpg --cropped", code=1).stderr
    assert "Left out small.jpg: move closer" in said and "with 1 photo" in said


def test_from_a_folder_twice_adds_nothing(petid, photos):
    assert "3 dogs and 3 photos" in petid("enroll --from dogs --cropped").stderr
    Path("dogs/Max/empty.jpg").touch()
    again = petid("enroll --from dogs --cropped", code=1).stderr
    assert "0 dogs and 0 photos" in again and "empty.jpg" in again


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("enroll", "name and photos"),
        ("enroll new/1.jpg", "the pet's name"),
        ("enroll Bella --microchip 9.85112E+14", "rounded"),
        ("enroll '' new/1.jpg", "name is empty"),
        ("enroll Bella gone.jpg", "does not exist"),
        ("enroll Bella empty.jpg", "the file is empty"),
        ("enroll Bella new/1.jpg --id D1", "no gallery"),
        ("enroll Bella --from dogs", "--from"),
        ("enroll --from gone", "gone"),
        ("enroll --from dogs --model gone", "not a model folder"),
        ("gallery import empty.jpg", "empty.jpg"),
        ("gallery list", "no gallery"),
        ("match new", "no gallery"),
    ],
)
def test_a_failure_leaves_no_gallery_behind(refused, photos, line, cause):
    Path("empty.jpg").touch()
    assert cause in refused(line)
    assert not Path(os.environ["PETID_GALLERY"]).exists()


def test_a_dry_run_shows_each_row_and_leaves_no_gallery(petid):
    Path("intake.csv").write_text("Animal ID,Name,Breed\nA1,Rex,Pug\n")
    result = petid("enroll --from intake.csv --dry-run")
    assert result.stdout.splitlines()[-1].split()[:3] == ["2", "Rex", "add"]
    assert "Animal ID (ref), Name (name), Breed (detail)" in result.stderr
    assert not Path(os.environ["PETID_GALLERY"]).exists()
