import numpy as np
import pytest
from PIL import Image

from petid.errors import InputError
from petid.media.find import find_photos, gather


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return [folder / name for name in names]


def test_photos_come_in_natural_order_without_clutter(tmp_path):
    names = ["2.JPG", "10.heic", "a.jpg", "a.png", "a1.jpg", "B [x]/é *.webp", "코/狗.tif"]
    photos = touch(tmp_path, *names)
    touch(tmp_path, "Thumbs.db", ".DS_Store", "._2.JPG", "__MACOSX/3.jpg", "notes.txt")
    assert find_photos([tmp_path]) == photos


def test_a_named_file_is_taken_whatever_it_is_and_once(tmp_path):
    photo, odd = touch(tmp_path, "a.jpg", "upload")
    assert find_photos([odd, str(photo), tmp_path, odd]) == [photo, odd]


def test_links_are_followed_but_not_in_circles(tmp_path):
    photo, _, _ = touch(tmp_path, "set/real/a.jpg", "elsewhere/b.jpg", "unrelated.jpg")
    root = tmp_path / "set"
    links = {"alias": "real", "real/up": "..", "out": "..", "self": "self", "z": "../elsewhere"}
    for link, target in links.items():
        (root / link).symlink_to(target)
    assert find_photos([root]) == [photo, root / "z/b.jpg"]


@pytest.mark.parametrize("find", [find_photos, gather])
def test_nothing_to_read_is_an_error(tmp_path, find):
    for path, cause in ((tmp_path, "no photos"), (tmp_path / "x", "not exist"), ("", "empty")):
        with pytest.raises(InputError, match=cause):
            find([path])


def test_gather_keeps_the_callers_order(tmp_path):
    a, b = touch(tmp_path, "a.jpg", "b.jpg")
    assert gather(iter([str(b), b"data", tmp_path])) == [str(b), b"data", a, b]
    for one in (str(a), a, b"data", np.zeros((4, 4, 3), np.uint8), Image.new("L", (4, 4))):
        (only,) = gather(one)
        assert only is one


def test_a_file_servers_bins_and_snapshots_are_no_dogs(tmp_path):
    photos = touch(tmp_path, "#1 Rex/a.jpg", "Bella/a.jpg")
    for folder in ("@Recycle", "#recycle", "#snapshot", "@Recently-Snapshot", "Bella/@eaDir"):
        touch(tmp_path, f"{folder}/Max/a.jpg")
    assert find_photos([tmp_path]) == photos


def test_a_raw_file_is_found_unless_its_jpeg_is_beside_it(tmp_path):
    jpeg, _, alone = touch(tmp_path, "a.jpg", "A.DNG", "b.dng")
    assert find_photos([tmp_path]) == [jpeg, alone]


def test_on_windows_a_star_is_a_pattern_and_brackets_are_not(tmp_path, monkeypatch):
    monkeypatch.setattr("petid.media.find._SHELL_EXPANDS", False)
    first, second, _ = touch(tmp_path, "a[1].jpg", "a[1].png", "a1.jpg")
    assert find_photos([first]) == [first]
    assert find_photos([tmp_path / "a[1].*"]) == [first, second]
