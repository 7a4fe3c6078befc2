"""A 10 s phone clip beside one photo, and how often guided capture advises. Needs ffmpeg."""

import hashlib
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import httpx
import numpy as np
import typer
from PIL import Image, ImageOps

from benchmarks.timing import report
from petid import Registry, draw_nose
from petid.media.decode import Pixels, encode_jpeg, read_photo
from petid.server.server import serving

_CLIPS = {  # as phones write them: 30 frames and one keyframe a second
    "1080p H.264": "1920x1080 -c:v libx264 -preset superfast -b:v 16M",
    "4K HEVC": "3840x2160 -c:v libx265 -preset ultrafast -b:v 25M -x265-params log-level=none",
}
_FILMED = 3  # s that are encoded, and then repeated
_ROUNDS, _FRAMES = 3, 12


def _drawn_scene() -> Pixels:
    scene = np.random.default_rng(0).normal((150, 120, 90), 8, (1080, 1440, 3)).astype(np.uint8)
    scene[380:700, 560:880] = draw_nose(0, 2, 320)
    return scene


def _as_jpeg(scene: Pixels, width: int, height: int) -> bytes:
    return encode_jpeg(np.asarray(ImageOps.fit(Image.fromarray(scene), (width, height))))


def _film(scene: Pixels, setting: str) -> Path:
    """By a drifting hand, with sensor noise. It is kept for the next run."""
    key = hashlib.sha256(scene.tobytes() + setting.encode()).hexdigest()[:12]
    clip = Path(tempfile.gettempdir(), f"petid-benchmark-{key}.mov")
    if not clip.exists():
        size, *codec = setting.split()
        width, height = map(int, size.split("x"))
        drift = f"crop={width}:{height}:(iw-ow)*t/{_FILMED}:(ih-oh)*(1+sin(5*t))/2"
        filters = f"format=yuv420p,loop=-1:1,setpts=N/30/TB,{drift},noise=alls=6:allf=t"
        ffmpeg = ["ffmpeg", "-v", "error", "-y"]
        with tempfile.TemporaryDirectory() as folder:
            still, part = Path(folder, "still.jpg"), Path(folder, "part.mov")
            still.write_bytes(_as_jpeg(scene, width * 11 // 10, height * 11 // 10))
            filming = ["-vf", filters, "-r", "30", "-t", str(_FILMED), "-g", "30", *codec]
            subprocess.run([*ffmpeg, "-i", still, *filming, part], check=True)
            looping = ["-stream_loop", "-1", "-i", part, "-t", "10", "-c", "copy"]
            subprocess.run([*ffmpeg, *looping, clip], check=True)
    return clip


def _clocks(work: Callable[[], object]) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - cpu


def _time_clips(registry: Registry, scene: Pixels) -> None:
    def match(source: bytes | Path) -> None:
        list(registry.match(source))

    cases: dict[str, bytes | Path] = {"a 12-megapixel photo": _as_jpeg(scene, 4032, 3024)}
    cases |= {f"10 s of {name}": _film(scene, setting) for name, setting in _CLIPS.items()}
    match(cases["a 12-megapixel photo"])
    rounds = [[_clocks(partial(match, each)) for each in cases.values()] for _ in range(_ROUNDS)]
    medians = np.median(rounds, 0)
    for name, (wall, cpu), (by_wall, by_cpu) in zip(
        cases, medians, medians / medians[0], strict=True
    ):
        report(f"Match {name}", f"{wall:.2f} s, {by_wall:.1f}×; CPU {cpu:.2f} s, {by_cpu:.1f}×")


def _time_advice(gallery: Path, scene: Pixels) -> None:
    frames = {"the scene": scene, "no pet": np.full_like(scene, 128)}
    with serving(gallery, 0) as site, httpx.Client(base_url=site.url, trust_env=False) as web:
        for name, frame in frames.items():
            ask = partial(web.post, "camera/advice", content=_as_jpeg(frame, 1280, 720), timeout=60)
            ask().raise_for_status()
            wall, cpu = map(
                statistics.median, zip(*[_clocks(ask) for _ in range(_FRAMES)], strict=True)
            )
            report(f"Advice over HTTP, on {name}", f"{1 / wall:.1f} a second; CPU {cpu:.2f} s each")


def main(
    photo: Annotated[Path | None, typer.Argument(help="To film, in place of a drawn nose")] = None,
) -> None:
    scene = read_photo(photo) if photo else _drawn_scene()
    with tempfile.TemporaryDirectory() as folder:
        with Registry(gallery := Path(folder, "gallery.db")) as registry:
            registry.enroll("Drawn", [draw_nose(0), draw_nose(0, 1)], cropped=True)
            registry.enroll("Filmed", scene, force=True)
            _time_clips(registry, scene)
        _time_advice(gallery, scene)


if __name__ == "__main__":
    typer.run(main)
