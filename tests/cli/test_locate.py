from pathlib import Path

import numpy as np

from petid.photos.decode import encode_jpeg, photo_size


def test_an_empty_box_where_there_is_no_nose(petid, table):
    Path("wall.jpg").write_bytes(encode_jpeg(np.full((300, 400, 3), 200, np.uint8)))
    petid("locate wall.jpg --csv")
    (row,) = table("noses.csv")
    assert ",".join(row) == "photo,x0,y0,x1,y1,confidence,reason"
    assert row["x0"] == "" and "no dog's nose" in row["reason"]
    Path("empty.jpg").touch()
    assert len(table(petid("locate . -o - --save-crops crops", code=1))) == 2


def test_crops_are_cut_at_full_resolution(petid, table, samples):
    row = table(petid("locate -o - --save-crops crops", samples / "formats" / "pug.heic"))[0]
    x0, y0, x1, y1 = (int(row[key]) for key in ("x0", "y0", "x1", "y1"))
    assert row["crop"] == "crops/pug-nose.png"
    assert photo_size(row["crop"]) == (x1 - x0, y1 - y0)
