import random
from pathlib import Path

import numpy as np
import pytest

from petid.datasets.drawn import draw_nose
from petid.errors import PhotoError
from petid.media import video
from petid.media.decode import encode_jpeg
from petid.media.find import find_photos
from petid.media.runs import plan_runs
from petid.media.video import is_video, sharpest_frames
from tests.filming import shaky, with_matrix, write_clip

CLIPS = Path(__file__).with_name("clips")
KINDS = [
    "h264.mp4",
    "h264-open-gop.mp4",
    "hevc-10-bit.mov",
    "vp9.webm",
    "vp8-live.webm",
    "av1.webm",
]


def sharpest(source):
    return max(sharpest_frames(source), key=lambda frame: frame.sharpness)


def refusal(source):
    with pytest.raises(PhotoError) as raised:
        list(sharpest_frames(source))
    return str(raised.value)


@pytest.mark.parametrize("name", KINDS)
def test_the_one_sharp_frame_is_found_whole_or_in_runs(name, monkeypatch, capfd):
    whole = sharpest(CLIPS / name)
    assert whole.seconds == pytest.approx(28 / 12, abs=0.01)
    assert whole.pixels.shape == (72, 128, 3)
    assert whole.pixels[:, :16].mean((0, 1)).argmax() == 0  # the pattern starts with a red bar

    monkeypatch.setattr(video, "_DECODED_PIXELS", 45 * 128 * 72)
    if "open-gop" not in name:
        monkeypatch.delattr(video, "_whole")
    assert np.array_equal(sharpest((CLIPS / name).read_bytes()).pixels, whole.pixels)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("sharp_at", range(6))
def test_a_large_clip_gives_sharp_frames_wherever_they_fall(tmp_path, monkeypatch, sharp_at):
    nose = draw_nose(1, side=96)
    clip = write_clip(tmp_path / "clip.mp4", shaky([nose], sharp_at) * 50)
    monkeypatch.setattr(video, "_DECODED_PIXELS", 24 * 96 * 96)  # as many frames as of 4K
    assert round(sharpest(clip).seconds * 30) % 6 == sharp_at


def test_runs_keep_to_their_share_unless_that_leaves_seconds_unseen():
    times = [frame / 30 for frame in range(300)]
    runs = plan_runs(times, range(0, 300, 30), 31)
    assert [run[0] for run in runs] == list(range(0, 300, 30)) and sum(map(len, runs)) == 31
    [run] = plan_runs(times, [0], 24)
    assert times[run[-1]] > 8


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((0, 1, -1, 0), lambda stored: np.rot90(stored, -1)),
        ((-1, 0, 0, -1), lambda stored: np.rot90(stored, 2)),
        ((0, -1, 1, 0), np.rot90),
        ((-1, 0, 0, 1), np.fliplr),
        ((1, 0, 0, -1), np.flipud),
        ((0, 1, 1, 0), lambda stored: stored.swapaxes(0, 1)),
        ((0, -1, -1, 0), lambda stored: np.rot90(stored, 2).swapaxes(0, 1)),
    ],
)
def test_frames_are_as_a_player_shows_them(matrix, shown):
    clip = (CLIPS / "hevc-10-bit.mov").read_bytes()
    assert np.array_equal(sharpest(with_matrix(clip, *matrix)).pixels, shown(sharpest(clip).pixels))


def test_wide_pixels_are_made_square():
    assert sharpest(CLIPS / "wide-pixels.mp4").pixels.shape == (72, 192, 3)


@pytest.mark.parametrize("affordable", [20, 100])
def test_what_was_trimmed_off_is_not_seen(monkeypatch, affordable):
    sharp = sharpest(CLIPS / "h264.mp4").sharpness
    monkeypatch.setattr(video, "_DECODED_PIXELS", affordable * 128 * 72)
    assert sharpest(CLIPS / "trimmed.mp4").sharpness < sharp / 2


def test_a_video_is_known_by_content_and_its_name_means_nothing(tmp_path):
    for name in ("clip.jpg", "frame%03d.mp4", "concat:a|b.mp4", "é 狗.MOV"):
        Path(name).write_bytes((CLIPS / "h264.mp4").read_bytes())
        assert is_video(name) and sharpest(name).pixels.shape == (72, 128, 3)
    photos = [encode_jpeg(draw_nose(1)), draw_nose(1)]
    assert not any(map(is_video, [*photos, tmp_path, tmp_path / "absent.jpg"]))
    assert refusal(tmp_path / "absent.mp4") == "no such file"


def test_heic_and_avif_are_no_videos(samples):
    assert not any(map(is_video, (samples / "formats").iterdir()))


def test_a_playlist_leads_to_no_other_file(tmp_path):
    (tmp_path / "other.mp4").write_bytes((CLIPS / "h264.mp4").read_bytes())
    hls = b"#EXTM3U\n#EXT-X-TARGETDURATION:5\n#EXTINF:5,\nother.mp4\n#EXT-X-ENDLIST\n"
    for playlist in (hls, b"ffconcat version 1.0\nfile other.mp4\n"):
        for disguise in (b"", b"\x1a\x45\xdf\xa3", b"\0\0\0\x08free"):
            (tmp_path / "clip.mp4").write_bytes(disguise + playlist)
            assert refusal(tmp_path / "clip.mp4")


def test_files_with_no_picture_or_no_end_say_so():
    assert "empty" in refusal(b"")
    assert "no picture" in refusal(CLIPS / "sound.mp4") and "no picture" in refusal(
        CLIPS / "sound.webm"
    )
    for name in ("h264.mp4", "wide-pixels.mp4", "vp9.webm"):
        assert "cut short" in refusal((CLIPS / name).read_bytes()[:-2000])


def test_limits_are_met_before_a_frame_is_decoded(tmp_path, monkeypatch):
    monkeypatch.delattr(video, "_decoded")
    black = np.zeros((16, 16, 3), np.uint8)
    assert "longer than 2 minutes" in refusal(write_clip(tmp_path / "long.mp4", [black] * 125, 1))
    huge = write_clip(tmp_path / "huge.mp4", [np.zeros((2400, 4096, 3), np.uint8)])
    assert "larger than 4K" in refusal(huge)
    with huge.open("r+b") as file:
        file.truncate(video.MAX_BYTES + 1)
    assert "larger than 500 MB" in refusal(huge)


@pytest.mark.parametrize("name", KINDS)
def test_damage_gives_frames_or_an_error_and_no_noise(name, monkeypatch, capfd):
    monkeypatch.setattr(video, "_DECODED_PIXELS", 30 * 128 * 72)
    rng = random.Random(name)
    for _ in range(15):
        clip = bytearray((CLIPS / name).read_bytes())
        for _ in range(20):
            clip[rng.randrange(len(clip))] = rng.randrange(256)
        try:
            assert sharpest(bytes(clip)).pixels.size
        except PhotoError as error:
            assert "video" in str(error) or "picture" in str(error)
    assert capfd.readouterr().err == ""


def test_a_folder_gives_its_videos_but_not_a_live_photos_moving_half(tmp_path):
    clip = (CLIPS / "hevc-10-bit.mov").read_bytes()
    key, at = b"com.apple.quicktime.still-image-time", clip.rindex(b"moov") - 4
    grown = (len(clip) - at + 8 + len(key)).to_bytes(4)
    live = clip[:at] + grown + clip[at + 4 :] + (8 + len(key)).to_bytes(4) + b"free" + key
    files = {"IMG_1.HEIC": b"", "IMG_1.MOV": live, "IMG_2.MOV": live, "a.jpg": b"", "a.mov": clip}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    found = [path.name for path in find_photos([tmp_path], videos=True)]
    assert found == ["a.jpg", "a.mov", "IMG_1.HEIC", "IMG_2.MOV"]
    assert [path.name for path in find_photos([tmp_path])] == ["a.jpg", "IMG_1.HEIC"]
