from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from petid.media.decode import encode_jpeg, photo_size


def test_an_empty_box_where_there_is_no_nose(petid, table):
    Path("wall.jpg").write_bytes(encode_jpeg(np.full((300, 400, 3), 200, np.uint8)))
    petid("locate wall.jpg --csv")
    (row,) = table("noses.csv")
    assert ",".join(row) == "photo,x0,y0,x1,y1,confidence,reason"
    assert row["x0"] == "" and "no dog's nose" in row["reason"]
    Path("empty.jpg").touch()
    assert len(table(petid("locate . -o - --save-crops crops", code=1))) == 2


def test_crops_are_cut_at_full_resolution(petid, table, samples):
    rows = table(petid("locate -o -", *sorted((samples / "catdog/val/dogs").iterdir())[:6]))
    small = max(rows, key=lambda row: float(row["confidence"] or 0))
    sideways = Image.Exif()
    sideways[ExifTags.Base.Orientation] = 6
    large = ImageOps.scale(Image.open(small["photo"]), 8).transpose(Image.Transpose.ROTATE_90)
    large.save("phone.jpg", exif=sideways)
    row = table(petid("locate -o - --save-crops crops phone.jpg"))[0]
    x0, y0, x1, y1 = (int(row[key]) for key in ("x0", "y0", "x1", "y1"))
    assert x0 < 4 * (int(small["x0"]) + int(small["x1"])) < x1
    assert y0 < 4 * (int(small["y0"]) + int(small["y1"])) < y1
    assert row["crop"] == "crops/phone-nose.png"
    assert photo_size(row["crop"]) == (x1 - x0, y1 - y0)


def test_a_heic_photo_is_boxed_upright_at_full_size(petid, table, samples):
    [row] = table(petid("locate -o -", samples / "formats" / "pug.heic"))
    x0, y0, x1, y1 = (int(row[key]) for key in ("x0", "y0", "x1", "y1"))
    assert x0 < 2580 < x1 and y0 < 1875 < y1  # its nostril, in a photo of 4032 × 3024
