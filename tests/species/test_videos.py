import petid
from petid.media.decode import read_photo, resize
from tests.filming import write_clip


def test_a_video_is_one_row_by_the_frames_that_show_a_pet(tmp_path, real_photos):
    cat, rocket = (
        resize(read_photo(real_photos / n), 320, 224) for n in ("chelsea.png", "rocket.jpg")
    )
    write_clip(tmp_path / "clips/a.mp4", [rocket] * 2 + [cat] * 2)
    write_clip(tmp_path / "clips/b.mp4", [rocket] * 2)
    (tmp_path / "clips/c.mp4").write_text("no video")
    scores = list(petid.score("clips"))
    assert [each.verdict for each in scores] == ["cat", "neither", "error"]
    assert scores[0].photo == "clips/a.mp4" and "not an MP4" in scores[2].reason
