"""Find or fetch a backbone's published weights, and know them by their content.

What was found is noted in the cache, so that a warm start hashes nothing and imports neither timm
nor the hub's client.
"""

import hashlib
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from petid.atomic import replacing
from petid.errors import ModelError
from petid.models.cache import cached, writable

logging.getLogger("huggingface_hub").setLevel(logging.ERROR)

_LONGEST_WAIT = 86_400  # s
_WEIGHTS = "model.safetensors"
_WEIGHT_SUFFIXES = (".safetensors", ".bin", ".pth", ".pt", ".tar")  # those that timm loads


@dataclass(frozen=True)
class Pin:
    revision: str  # a commit of huggingface.co/timm/<name>
    sha256: str  # of its weights


# Never change an entry: fingerprints take these names to mean these weights.
PINS = {
    "efficientnet_b0.ra_in1k": Pin(
        "1b5383e5f79cc0f7fc067e372f8f26a5fa73f26a",
        "d569899762ea9b1384ee07f4af64805cf8caa1c55f9253ebb1080dc40e87a2cd",
    ),
    "mobilenetv3_large_100.ra_in1k": Pin(
        "96f46a1c52932f27492dff66c72378eb99b443a7",
        "f425af34cc1cead2b5d6211f789a1f30b94835dc32f9c0fcc5a916e4fd2dde85",
    ),
    "mobilenetv4_conv_small.e2400_r224_in1k": Pin(
        "331fb803779522b685cf942e15f914fb6741c1eb",
        "7a7102ec18f62bbfb555b6fe829bbb5af749516b84174926c29ffdfdfc03aec4",
    ),
    "vit_base_patch14_dinov2.lvd142m": Pin(
        "4685c99dabffe5affac90bd99dbffd25801ae58d",
        "55cbb5d887b336d430e649c277b85a1429e724871f9d02ac16203235886d8c7b",
    ),
    "vit_small_patch14_dinov2.lvd142m": Pin(
        "4610ca143709d58a633b6397a74412c2c3842454",
        "04d27f3400d059fc0cfd7d17dd1909a75bf3ea8fb3eeb48b97cb99e57ee20081",
    ),
}


@dataclass(frozen=True)
class Backbone:
    path: str  # its weights file, or the folder that holds it
    sha256: str
    stamp: str  # its files' names, sizes and times when they were hashed


def is_folder(name: str) -> bool:
    return name not in PINS and Path(name, "config.json").is_file()


def find_backbone(name: str) -> Backbone:
    """A timm model's name or folder, downloaded if this machine does not have it."""
    folder = Path(name).resolve() if is_folder(name) else None
    note = cached(f"backbone-{hashlib.sha256(bytes(folder or Path(name))).hexdigest()[:20]}.json")
    with suppress(OSError, msgspec.DecodeError):
        noted = msgspec.json.decode(note.read_bytes(), type=Backbone)
        if noted.stamp == _stamp(_files(Path(noted.path))):
            return noted
    path = folder or _download(name)
    files = _files(path)
    found = Backbone(str(path), _digest(files), _stamp(files))
    if name in PINS and found.sha256 != PINS[name].sha256:
        raise ModelError(f"{path} is not the published {name}; delete it, and it is fetched again")
    with replacing(writable(note.parent) / note.name) as draft:
        draft.write_bytes(msgspec.json.encode(found))
    return found


def unpinned_digest(name: str) -> str:
    """What a fingerprint needs besides the backbone's name; a pinned name says it all."""
    return "" if not name or name in PINS else find_backbone(name).sha256


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    weights = (file for file in path.iterdir() if file.suffix in _WEIGHT_SUFFIXES)
    return [path / "config.json", *sorted(weights)]


def _stamp(files: Sequence[Path]) -> str:
    states = ((file.name, file.stat()) for file in files)
    return ascii([(name, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in states])


def _digest(files: Sequence[Path]) -> str:
    digest = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def check_name(name: str) -> None:
    import timm

    if not timm.is_model(name):
        raise ModelError(f"{name!r} is neither a timm model's name nor a folder that holds one")


def _published(name: str) -> tuple[str, str]:
    """The repository on the hub, and the file in it."""
    if name in PINS:
        return f"timm/{name}", _WEIGHTS
    import timm

    check_name(name)
    with suppress(RuntimeError):  # an unknown tag
        config = timm.get_pretrained_cfg(name)
        if config and config.hf_hub_id:
            return config.hf_hub_id, config.hf_hub_filename or _WEIGHTS
    raise ModelError(f"timm publishes no weights named {name!r}; choose another backbone")


def _download(name: str) -> Path:
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError

    repository, file = _published(name)
    revision = PINS[name].revision if name in PINS else None
    if isinstance(path := try_to_load_from_cache(repository, file, revision=revision), str):
        return Path(path)
    folder = writable(Path(constants.HF_HUB_CACHE))
    # Mirrors ask for time-outs of years, on which httpcore2 2.19 overflows while it connects.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT)
    constants.HF_HUB_DOWNLOAD_TIMEOUT = min(constants.HF_HUB_DOWNLOAD_TIMEOUT, _LONGEST_WAIT)
    try:
        try:
            return Path(hf_hub_download(repository, file, revision=revision, cache_dir=folder))
        except HfHubHTTPError, EntryNotFoundError:
            # A mirror may hold the main branch alone. The hash still decides.
            return Path(hf_hub_download(repository, file, cache_dir=folder))
    except Exception as error:  # the hub and its HTTP client each have their own
        raise ModelError(
            f"cannot fetch the backbone {name} ({type(error).__name__}); it downloads once "
            "from huggingface.co: check the connection"
        ) from error
