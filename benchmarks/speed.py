"""`just bench`: time the API, the CLI and the app's HTTP interface beside the peers."""

import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count, cycle, islice
from pathlib import Path
from typing import Annotated, Any, Literal

import psutil
import torch
import typer

import petid
from benchmarks import peers
from benchmarks.galleries import fill
from benchmarks.timing import once, report, report_process, typical
from petid.media.decode import encode_jpeg, read_photo, resize
from petid.media.find import find_photos
from petid.parallel import cores

PETID = ("-m", "petid")
_FLAGS = ("avx2", "avx512_f", "avx_vnni", "avx512_vnni", "avx512_bf16", "amx_bf16", "neon", "bf16")


def _machine() -> str:
    has = torch.cpu.get_capabilities()
    flags = [flag for flag in _FLAGS if has.get(flag)]
    return f"{cores()} cores of {has['cpu_name']}, with {', '.join(flags) or 'none of the flags'}"


def _linked(photos: list[Path], number: int, folder: Path) -> Path:
    folder.mkdir()
    for place, photo in enumerate(islice(cycle(photos), number)):
        copy = folder / f"{place}{photo.suffix}"
        try:
            copy.hardlink_to(photo)
        except OSError:
            shutil.copy(photo, copy)
    return folder


def _scoring(photos: list[Path], many: int, scratch: Path) -> None:
    model = petid.open_model("catdog")
    list(petid.score([*photos[:30], petid.draw_nose(0)], model))
    ours = len(photos) / once(lambda: list(petid.score(photos, model)))
    report(f"score, API, {len(photos)} photos", f"{ours:.0f} photos/s")
    for name, rate in (
        ("Ultralytics yolo26n-cls on OpenVINO", peers.ultralytics_openvino(photos, scratch)),
        ("plain timm ResNet-50 loop", peers.timm_loop("resnet50.a1_in1k", photos[:96])),
    ):
        report(f"  peer: {name}", f"{rate:.0f} photos/s; petid is {ours / rate:.2f}×")
    report_process("  peer: import torch, timm", "-c", "import torch, timm")
    report_process("--help", *PETID, "--help")
    report_process("score, CLI, 1 photo", *PETID, "score", photos[0])
    for number in (many // 10, many):
        folder = _linked(photos, number, scratch / f"{number}-photos")
        report_process(
            f"score, CLI, {number} photos", *PETID, "score", folder, "-o", "-", repeats=1
        )


def _drawn_noses(scratch: Path) -> list[Path]:
    noses = [scratch / f"noses/{dog}/{view}.jpg" for dog in range(80) for view in range(2)]
    for path in noses:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encode_jpeg(petid.draw_nose(int(path.parent.name), int(path.stem))))
    return noses


def _enrolling(noses: list[Path], scratch: Path) -> None:
    with petid.Registry(scratch / "bulk.db") as registry:
        registry.capture(noses[:8], cropped=True)
        ours = len(noses) / once(lambda: registry.enroll_from(scratch / "noses", cropped=True))
        spec = registry.model.card.networks["layers"]
        report("enroll --from, API, 160 drawn crops", f"{ours:.1f} photos/s")
        rate = peers.timm_loop(spec.backbone, noses[:64], img_size=spec.size)
        report("  peer: plain fp32 timm loop", f"{rate:.1f} photos/s; petid is {ours / rate:.2f}×")
        report("audit, API, 80 drawn dogs", f"{once(registry.audit):.2f} s")
    report_process("verify, CLI, 2 crops", *PETID, "verify", *noses[:2])


@contextmanager
def _app(gallery: Path) -> Iterator[tuple[Any, psutil.Popen]]:
    from gradio_client import Client

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, *PETID, "ui", "--gallery", gallery, "--port", str(port)]
    server = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        for _ in range(240):
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.25)
        yield Client(f"http://127.0.0.1:{port}", verbose=False), server
    finally:
        server.terminate()
        server.wait()


def _matching(dogs: int, large: dict[str, Path], photos: list[Path], scratch: Path) -> None:
    from gradio_client import handle_file

    gallery, crop = scratch / f"{dogs}.db", scratch / "noses/0/1.jpg"
    fill(gallery, dogs)
    against = f"{dogs} perturbed drawn dogs"
    report_process(f"match, CLI, 1 crop, {against}", *PETID, "match", crop, "--gallery", gallery)
    with petid.Registry(gallery) as registry:
        for kind, photo in large.items():
            seconds = typical(lambda photo=photo: next(registry.match(photo)))
            report(f"match, API, {kind}, {against}", f"{seconds:.3f} s")
        newcomers = count(1000)

        def add_and_find() -> None:
            nose = petid.draw_nose(next(newcomers))
            registry.enroll("New", nose, cropped=True, new=True, force=True)
            next(registry.match(nose, cropped=True))

        report(f"enroll then match, API, {against}", f"{typical(add_and_find):.3f} s")
    with _app(gallery) as (client, server):
        upload = handle_file(large["12 MP JPEG"])
        seconds = typical(lambda: client.predict(upload, api_name="/identify"))
        memory = server.memory_info().rss / 1e6
        report(f"match, HTTP, 12 MP JPEG, {against}", f"{seconds:.3f} s, {memory:.0f} MB")
        for number in (1, 100) if dogs <= 10 else ():
            uploads = [handle_file(photo) for photo in photos[:number]]
            seconds = typical(lambda files=uploads: client.predict(files, api_name="/score"), 3)
            report(f"score, HTTP, {len(uploads)} photos", f"{seconds:.3f} s")
    gallery.unlink()


def main(
    photos: Annotated[Path, typer.Option(help="A folder of cat and dog JPEGs.")] = Path("test"),
    phone_photo: Annotated[Path | None, typer.Option(help="A 12 MP photo of a dog.")] = None,
    many: Annotated[int, typer.Option(help="Photos in the large scoring run.")] = 12_500,
    galleries: Annotated[str, typer.Option(help="Dogs; 100,000 take 11 GB.")] = "10,1000,100000",
    only: Annotated[
        Literal["score", "enroll"] | None, typer.Option(help="Time only this, beside its peers.")
    ] = None,
) -> None:
    if only != "enroll" and not photos.is_dir():
        raise typer.BadParameter(f"{photos} is not a folder of photos", param_hint="--photos")
    print(_machine())
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if only == "enroll":
            _enrolling(_drawn_noses(scratch), scratch)
            return
        pets = [path.resolve() for path in find_photos([photos])]
        _scoring(pets, many, scratch)
        if only == "score":
            return
        large = {"12 MP JPEG": scratch / "large.jpg"}
        pixels = (
            read_photo(phone_photo) if phone_photo else resize(petid.draw_nose(0, 3), 3464, 3464)
        )
        large["12 MP JPEG"].write_bytes(encode_jpeg(pixels))
        if phone_photo and phone_photo.suffix.lower() == ".heic":
            large["12 MP HEIC"] = phone_photo
        for kind, photo in large.items():
            report_process(f"score, CLI, {kind}", *PETID, "score", photo)
            report_process(f"locate, CLI, {kind}", *PETID, "locate", photo)
        _enrolling(_drawn_noses(scratch), scratch)
        for dogs in galleries.split(","):
            _matching(int(dogs), large, pets, scratch)


if __name__ == "__main__":
    typer.run(main)
