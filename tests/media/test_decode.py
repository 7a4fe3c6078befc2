import hashlib
import io
import re
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image, PngImagePlugin, TiffImagePlugin

from petid.errors import PhotoError
from petid.media import decode
from petid.media.decode import photo_digest, photo_name, photo_size, read_photo

ROOT = Path(__file__).parents[2]

CORNERS = np.array([[[200, 30, 30], [30, 200, 30]], [[30, 30, 200], [220, 220, 220]]], np.uint8)
UPRIGHT = CORNERS.repeat(16, axis=0).repeat(24, axis=1)
STORED = {
    1: UPRIGHT,
    2: UPRIGHT[:, ::-1],
    3: UPRIGHT[::-1, ::-1],
    4: UPRIGHT[::-1],
    5: UPRIGHT.swapaxes(0, 1),
    6: np.rot90(UPRIGHT),
    7: UPRIGHT[::-1, ::-1].swapaxes(0, 1),
    8: np.rot90(UPRIGHT, -1),
}


def saved(image, file_format, **options):
    file = io.BytesIO()
    image.save(file, file_format, **options)
    return file.getvalue()


def difference(a, b):
    return np.abs(a.astype(int) - b).mean()


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
def test_every_orientation_comes_upright_from_every_source(tmp_path, file_format, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    data = saved(Image.fromarray(STORED[orientation]), file_format, exif=exif)
    path = tmp_path / "misnamed.GIF"
    path.write_bytes(data)
    pixels = read_photo(path)
    assert difference(pixels, UPRIGHT) < 10
    for source in (str(path), data, Image.open(io.BytesIO(data)), pixels):
        assert photo_size(source) == (48, 32)
        assert np.array_equal(read_photo(source), pixels)


@pytest.mark.parametrize(
    ("image", "file_format", "colour"),
    [
        (Image.new("1", (8, 8), 1), "BMP", (255, 255, 255)),
        (Image.new("L", (8, 8), 90), "JPEG", (90, 90, 90)),
        (Image.new("RGB", (8, 8), "red").quantize(), "GIF", (255, 0, 0)),
        (Image.new("CMYK", (8, 8), (255, 0, 0, 0)), "JPEG", (0, 255, 255)),
        (Image.new("RGBA", (8, 8), (0, 0, 0, 0)), "PNG", (255, 255, 255)),
        (Image.new("LA", (8, 8), (0, 128)), "PNG", (127, 127, 127)),
        (Image.new("I;16", (8, 8), 0x8000), "PNG", (128, 128, 128)),
        (Image.new("I;16B", (8, 8), 0x4000), "TIFF", (64, 64, 64)),
    ],
)
def test_every_mode_becomes_rgb(image, file_format, colour):
    pixels = read_photo(saved(image, file_format))
    assert (pixels.shape, pixels.dtype) == ((8, 8, 3), np.uint8)
    assert difference(pixels, colour) < 1


def test_a_transparent_palette_entry_is_white():
    assert read_photo(saved(Image.new("P", (4, 4)), "PNG", transparency=0)).min() == 255


def test_damaged_metadata_does_not_spoil_the_pixels():
    data = saved(Image.fromarray(UPRIGHT), "PNG", exif=b"Exif\0\0nonsense")
    assert np.array_equal(read_photo(data), UPRIGHT)


@pytest.mark.parametrize(("at_least", "shape"), [(100, (100, 1000)), (101, (200, 2000))])
def test_reduced_decoding_keeps_the_shorter_side_of_a_panorama(at_least, shape):
    assert read_photo(saved(Image.new("L", (4000, 400)), "JPEG"), at_least).shape[:2] == shape


def test_the_callers_image_and_array_are_left_alone():
    image = Image.open(io.BytesIO(saved(Image.new("RGB", (64, 64)), "JPEG")))
    read_photo(image, at_least=8)
    assert image.size == (64, 64)
    assert not np.shares_memory(read_photo(UPRIGHT), UPRIGHT)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (np.zeros((4, 4, 3), np.float32), "got float32"),
        (np.zeros((3, 8, 8), np.uint8), r"shape \(3, 8, 8\)"),
        (np.zeros((2, 4, 4, 3), np.uint8), r"shape \(2, 4, 4, 3\)"),
        (np.zeros((0, 4, 3), np.uint8), "no pixels"),
        (Image.new("F", (4, 4)), "floating-point"),
        (None, "got NoneType"),
    ],
)
def test_other_things_are_refused_by_name(source, cause):
    with pytest.raises(PhotoError, match=cause):
        read_photo(source)


def test_bad_files_give_a_cause_without_the_path(tmp_path):
    (tmp_path / "a.jpg").touch()
    (tmp_path / "b.jpg").write_text("hello")
    (tmp_path / "c.jpg").write_bytes(decode.encode_jpeg(UPRIGHT)[:-40])
    (tmp_path / "d.jpg").mkdir()
    causes = {"a": "empty", "b": "not a photo", "c": "cut short", "d": "folder", "e": "no such"}
    for name, cause in causes.items():
        with pytest.raises(PhotoError, match=cause) as caught:
            read_photo(tmp_path / f"{name}.jpg")
        assert ".jpg" not in str(caught.value)


@pytest.fixture(scope="module")
def cat(real_photos):
    return Image.fromarray(read_photo(real_photos / "chelsea.png"))


@pytest.mark.parametrize("mode", ["RGB", "L"])
@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_jpeg_may_lack_its_end_marker_but_no_pixels(cat, mode, options):
    data = saved(cat.convert(mode), "JPEG", **options)
    for at_least in (None, 40):
        for missing in (1, 2):
            assert np.array_equal(read_photo(data[:-missing], at_least), read_photo(data, at_least))
        between_parts = [hit.start() for hit in re.finditer(b"\xff[\xc4\xda\xd0-\xd7]", data)]
        for end in (-12, -40, len(data) // 2, *between_parts[-6:]):
            with pytest.raises(PhotoError, match="damaged"):
                read_photo(data[:end], at_least)


def test_a_png_may_hold_a_large_profile_and_long_notes():
    notes = PngImagePlugin.PngInfo()
    notes.add_itxt("XML:com.adobe.xmp", " " * 3_000_000, zip=True)
    data = saved(Image.fromarray(UPRIGHT), "PNG", icc_profile=bytes(3_000_000), pnginfo=notes)
    assert np.array_equal(read_photo(data), UPRIGHT)


def test_a_pngs_orientation_may_follow_its_pixels():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    body = b"eXIf" + exif.tobytes().removeprefix(b"Exif\0\0")
    chunk = struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))
    plain = saved(Image.fromarray(STORED[6]), "PNG")
    late = plain[:-12] + chunk + plain[-12:]
    assert np.array_equal(read_photo(late), UPRIGHT) and photo_size(late) == (48, 32)
    with pytest.raises(PhotoError, match="cut short"):
        read_photo(plain[:-40])


def test_a_raw_file_is_refused_by_name_and_not_read_as_its_thumbnail():
    tags = TiffImagePlugin.ImageFileDirectory_v2()
    tags[ExifTags.Base.DNGVersion] = b"\1\4\0\0"
    Path("a.NEF").write_bytes(saved(Image.fromarray(UPRIGHT), "TIFF"))
    Path("b.raf").write_bytes(b"FUJIFILMCCD-RAW ")
    for source in (saved(Image.fromarray(UPRIGHT), "TIFF", tiffinfo=tags), "a.NEF", "b.raf"):
        with pytest.raises(PhotoError, match=r"raw file.*DNG"):
            read_photo(source)
    Path("exported.dng").write_bytes(decode.encode_png(UPRIGHT))
    assert np.array_equal(read_photo("exported.dng"), UPRIGHT)


CAPPED = """
import resource, sys
from petid.media.decode import PhotoError, read_photo
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 150_000_000,) * 2)
for path in sys.argv[1:]:
    try:
        print(read_photo(path, at_least=1000).shape)
    except PhotoError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's memory cap")
def test_200_megapixels_work_and_more_is_refused_in_little_memory(tmp_path):
    Image.new("L", (16320, 12240)).save(tmp_path / "phone.jpg")
    png = bytearray(decode.encode_png(UPRIGHT))
    for side in (16_000, 60_000):
        png[16:24] = struct.pack(">II", side, side)
        png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
        (tmp_path / f"{side}.png").write_bytes(png)
    with (tmp_path / "long.jpg").open("wb") as file:
        file.truncate(decode.MAX_BYTES + 1)
    paths = [tmp_path / name for name in ("phone.jpg", "16000.png", "60000.png", "long.jpg")]
    run = subprocess.run(
        [sys.executable, "-c", CAPPED, *paths], cwd=ROOT, capture_output=True, text=True
    )
    assert run.stderr == ""
    assert [line.partition(";")[0] for line in run.stdout.splitlines()] == [
        "(1530, 2040, 3)",
        "larger than 250 megapixels",
        "larger than 250 megapixels",
        "larger than 1 GB",
    ]


def test_names_and_digests(tmp_path):
    assert photo_name("./a/b.jpg") == "./a/b.jpg"
    assert photo_name(b"", 2) == "photo 3"
    assert photo_name("caf\udce9.jpg").isascii()
    (tmp_path / "a").write_bytes(b"abc")
    assert (
        photo_digest(tmp_path / "a") == photo_digest(b"abc") == hashlib.sha256(b"abc").hexdigest()
    )
    assert (
        photo_digest(UPRIGHT) == photo_digest(Image.fromarray(UPRIGHT)) != photo_digest(STORED[2])
    )


def test_shrinking_averages_and_never_enlarges():
    stripes = np.tile(np.array([0, 0, 0, 200], np.uint8)[:, None], (8, 4, 3))
    assert decode.shrink(stripes, 4).tolist() == [[[50] * 3] * 4] * 2
    assert decode.shrink(stripes, 100).shape == stripes.shape
    assert decode.resize(stripes, 40, 30).shape == (30, 40, 3)


def test_every_sound_sample_reads_at_the_size_its_header_gives(samples):
    failed = set()
    for path in [*samples.glob("formats/*"), *samples.glob("odd/*/*.jpg")]:
        try:
            assert read_photo(path).shape == (*photo_size(path)[::-1], 3), path
        except PhotoError:
            failed.add(path.name)
    assert failed == {"666.jpg", "cut-short.jpg"}


def test_the_awkward_samples_read_as_the_plain_one(samples):
    plain = read_photo(samples / "awkward/photos/plain.png")
    for name in ("large-profile.png", "no-end-marker.jpg", "orientation-last.png"):
        assert difference(read_photo(samples / "awkward/photos" / name), plain) < 3, name


def test_encoding_drops_the_location(cat):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (43.0, 28.0, 2.0)
    located = saved(cat, "JPEG", exif=exif)
    assert Image.open(io.BytesIO(located)).getexif().get_ifd(ExifTags.IFD.GPSInfo)
    pixels = read_photo(located)
    for data in (decode.encode_jpeg(pixels), decode.encode_png(pixels)):
        assert not Image.open(io.BytesIO(data)).getexif()
        assert difference(read_photo(data), pixels) < 8
