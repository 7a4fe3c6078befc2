import hashlib
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import timm
from timm.models._hub import save_for_hf

from petid.errors import ModelError
from petid.models import backbones
from petid.models.backbones import PINS, Pin, find_backbone
from petid.models.card import Card, NetworkSpec
from petid.models.catalog import BUNDLED, find_model, keep
from petid.models.folder import Model

ROOT = Path(__file__).parents[2]
PINNED, MAIN = "a" * 40, "b" * 40


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PETID_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A hub on loopback that has `files` by revision, and two backbones pinned to it."""
    state = SimpleNamespace(files={PINNED: b"published", "main": b"newer"}, asked=[])

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            state.asked.append(self.path)
            revision = self.path.split("/")[-2]
            body = state.files.get(revision, b"")
            self.send_response(200 if body else 404)
            self.send_header("X-Repo-Commit", MAIN if revision == "main" else revision)
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for name, value in {
            "ENDPOINT": address,
            "HUGGINGFACE_CO_URL_TEMPLATE": address + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_HUB_OFFLINE": False,
        }.items():
            monkeypatch.setattr(f"huggingface_hub.constants.{name}", value)
        for name in ("one", "two"):
            monkeypatch.setitem(PINS, name, Pin(PINNED, hashlib.sha256(b"published").hexdigest()))
        yield state
        server.shutdown()


def frozen(*names):
    networks = {f"n{i}": NetworkSpec("pooled", 32, name) for i, name in enumerate(names)}
    return Model(Card("nose", "best", networks), {}, device="cpu")


def test_the_bundled_backbones_are_pinned():
    for folder in BUNDLED.iterdir():
        model = Model.load(folder)
        assert {spec.backbone for spec in model.card.networks.values()} <= {"", *PINS}
        assert model.feature_fingerprint == model.card.fingerprint


def test_the_pinned_revision_is_fetched_once_though_the_hub_moves_on(hub):
    assert Path(find_backbone("one").path).read_bytes() == b"published"
    hub.asked.clear()
    shutil.rmtree("cache")
    assert find_backbone("one").sha256 == PINS["one"].sha256 and not hub.asked


@pytest.mark.parametrize("setting", ["HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"])
def test_a_time_out_of_years_does_not_stop_a_download(hub, monkeypatch, setting):
    monkeypatch.setattr(f"huggingface_hub.constants.{setting}", 1_500_000_000)
    assert Path(find_backbone("one").path).read_bytes() == b"published"


def test_a_mirror_of_the_main_branch_serves_only_the_pinned_weights(hub):
    hub.files = {"main": b"published"}
    assert Path(find_backbone("one").path).read_bytes() == b"published"
    hub.files = {"main": b"newer"}
    with pytest.raises(ModelError, match="not the published two"):
        find_backbone("two")


def test_weights_changed_in_the_hubs_cache_are_refused(hub):
    Path(find_backbone("one").path).write_bytes(b"something else")
    with pytest.raises(ModelError, match="not the published one"):
        find_backbone("one")


def test_the_first_network_to_run_fetches_them_all(hub):
    frozen("one", "two").runner("n0")
    assert {path.split("/")[2] for path in hub.asked} == {"one", "two"}


def test_caches_that_cannot_be_written_are_done_without(hub, monkeypatch, caplog):
    Path("file").touch()  # a folder under it is unwritable even for root
    monkeypatch.setenv("PETID_CACHE", str(Path("file/cache").absolute()))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(Path("file/hub").absolute()))
    assert Path(find_backbone("one").path).read_bytes() == b"published"
    assert "file/hub cannot be written" in caplog.text.replace("\\", "/")


def test_a_changed_folder_changes_the_fingerprint_and_the_features(monkeypatch):
    def write():
        save_for_hf(timm.create_model("test_resnet"), "backbone", safe_serialization=True)
        model = frozen(str(Path("backbone").absolute()))
        return model, model.feature_fingerprint, model.runner("n0")(photo)

    photo = np.random.default_rng(0).integers(256, size=(1, 32, 32, 3), dtype=np.uint8)
    first, before, old_features = write()
    kept = keep(first)
    assert find_model("nose", before, kept).card == first.card
    second, after, new_features = write()
    assert first.card.fingerprint == second.card.fingerprint and before != after
    assert not np.array_equal(old_features, new_features)
    with pytest.raises(ModelError, match="backbone has changed"):
        find_model("nose", before, kept)

    monkeypatch.setattr(backbones, "_digest", None)  # a warm start hashes nothing
    assert Model.load(kept).feature_fingerprint == after
    script = (
        "import petid, sys; "
        "print(petid.open_model('nose', sys.argv[1]).feature_fingerprint, 'torch' in sys.modules)"
    )
    said = subprocess.check_output([sys.executable, "-c", script, kept], cwd=ROOT, text=True)
    assert said.split() == [after, "False"]
