import shutil
from pathlib import Path

import numpy as np
import pytest

from petid.media.decode import encode_jpeg

COLUMNS = "photo,verdict,dog,score,top1,top2,top3,top4,top5,reason,dog_id,ref,species,basis,reused"


def test_the_table(petid, table, gallery):
    Path("new/4.jpg").touch()
    petid("match new dogs/Max --cropped --csv --report report.html", code=1)
    copy, *known, broken, stranger = rows = table("matches.csv")
    assert ",".join(copy) == COLUMNS
    assert [row["top1"] for row in known] == ["Bella", "Max", "Luna"]
    assert (copy["verdict"], copy["dog"]) == ("match", "Max") and "reused" in copy["reason"]
    assert (broken["verdict"], broken["top1"], broken["score"]) == ("error", "", "")
    assert stranger["verdict"] != "match" and stranger["top3"] and not stranger["top4"]
    for row in rows:
        assert bool(row["dog"]) == bool(row["dog_id"]) == (row["verdict"] == "match")
        assert row["photo"] in Path("report.html").read_text(encoding="utf-8")


def test_no_nose_means_retake_which_is_no_failure(petid, table, gallery):
    Path("wall.jpg").write_bytes(encode_jpeg(np.full((300, 400, 3), 200, np.uint8)))
    (row,) = table(petid("match wall.jpg -o -"))
    assert (row["verdict"], row["top1"]) == ("retake", "")


@pytest.mark.parametrize(("top", "listed"), [(1, 1), (1000, 3)])
def test_top(petid, table, gallery, top, listed):
    (row,) = table(petid("match new/1.jpg --cropped -o - --top", top))
    assert ",".join(row) == COLUMNS
    assert sum(bool(row[f"top{rank}"]) for rank in range(1, 6)) == listed


def test_together_names_only_the_photos_that_agree(petid, table, gallery):
    first, second = table(petid("match new/1.jpg dogs/Bella --together --cropped -o -"))
    assert first["dog"] == second["dog"] == "Bella"
    stranger, bella = table(petid("match new/10.jpg dogs/Bella --together --cropped -o -"))[::-1]
    assert (stranger["photo"], stranger["dog"], bella["dog"]) == ("new/10.jpg", "", "Bella")


def test_the_screen_shows_candidates(petid, gallery):
    assert "Bella: " in petid("match new/1.jpg --cropped").stdout
    assert not Path("matches.csv").exists()


def test_refusals(refused, gallery):
    before = gallery.read_bytes()
    Path("labels.csv").write_text("mine")
    assert "a gallery" in refused("match new --cropped -o", gallery)
    assert "a gallery" in refused("match new --cropped --report", gallery)
    assert "not a page" in refused("match new --cropped --report labels.csv")
    assert "both" in refused("match new --cropped -o a.html --report a.html")
    assert "false match rate" in refused("match new --cropped -o - --false-match-rate 5")
    assert gallery.read_bytes() == before


def test_verify_two_photos(petid, refused, table, photos):
    assert " same " in petid("verify new/1.jpg new/1.jpg --cropped --report pair.html").stdout
    assert "SHA-256" in Path("pair.html").read_text(encoding="utf-8")
    result = petid("verify new/1.jpg new/2.jpg --cropped -o -")
    assert list(table(result)[0]) == ["imageA", "imageB", "prediction"]
    assert "Verdict: " in result.stderr
    assert "two photos" in refused("verify new/1.jpg")
    assert "gone.jpg" in refused("verify new/1.jpg gone.jpg")


def test_verify_pairs_keeps_the_tables_spelling(petid, refused, table, photos):
    shutil.copy("dogs/Bella/Bella.jpg", "new/-a_b.jpg")
    pairs = "imageA,imageB\n-a*b.jpg,1.jpg\n-a*b.jpg,2.jpg\n1.jpg,gone.jpg\n"
    Path("pairs.csv").write_text(pairs)
    line = "verify --pairs pairs.csv --images new --cropped"
    assert "one of the inputs" in refused(f"{line} --csv")
    assert "gone.jpg" in petid(f"{line} -o out.csv", code=1).stderr
    written = Path("out.csv").read_text().splitlines()
    assert [row.rpartition(",")[0] for row in written] == pairs.splitlines()
    same, other, missing = (row["prediction"] for row in table("out.csv"))
    assert float(same) > float(other) and missing == ""
    assert table(petid(f"{line} --details -o -", code=1))[2]["verdict"] == "error"
