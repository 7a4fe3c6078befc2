"""Starting and stopping. The local network is played by loopback."""

import hashlib
import os
import re
import socket
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from petid.errors import InputError
from petid.registry.registry import Registry
from petid.server import lan
from petid.server import launch as launching
from petid.server.server import Site, serving
from petid.ui.workspace import Workspace


@pytest.fixture
def run(monkeypatch):
    """Launch, call `visit` with the site and all that was announced, then press Ctrl-C."""
    monkeypatch.setattr(Workspace, "warm_up", lambda self: None)
    monkeypatch.setattr(launching, "_treat_endings_as_ctrl_c", lambda: None)

    def launch(visit, lan=False):
        lines, sites = [], []

        def wait(site):
            sites.append(site)
            visit(site, "\n".join(lines))
            raise KeyboardInterrupt

        monkeypatch.setattr(Site, "wait", wait)
        launching.launch(Path("gallery.db"), 0, lan, lines.append)
        return sites[0]

    return launch


def test_gradio_variables_open_nothing_and_ctrl_c_cleans_up(run, monkeypatch, tmp_path):
    monkeypatch.setenv("GRADIO_SERVER_NAME", "127.0.0.2")
    monkeypatch.setenv("GRADIO_SHARE", "True")
    monkeypatch.setenv("GRADIO_ALLOWED_PATHS", str(tmp_path))
    monkeypatch.setattr("gradio.networking.setup_tunnel", lambda *_, **__: pytest.fail("shared"))

    def visit(site, announced):
        assert site.url.startswith("http://127.0.0.1:") and site.url in announced
        with httpx.Client(base_url=site.url, trust_env=False) as web:
            assert web.get(f"/gradio_api/file={site.gallery}").status_code == 404
            assert web.post("/gradio_api/upload", files={"files": ("a.jpg", b"a")}).is_success

    site = run(visit)
    assert not site.shared.parent.exists() and not site.thread.is_alive()
    assert os.environ["GRADIO_SHARE"] == "True"


def test_a_busy_port_is_one_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(InputError, match=f"port {port} is in use"):
            launching.launch(None, port, False, print)


def test_lan_needs_tls_and_the_password(run, monkeypatch):
    monkeypatch.setattr(lan, "own_address", lambda: "127.0.0.1")

    def visit(site, announced):
        password = re.search(r"Password: (\S+)", announced)[1]
        assert lan.qr_code(site.url) in announced
        served = ssl.get_server_certificate(("127.0.0.1", httpx.URL(site.url).port))
        digest = hashlib.sha256(ssl.PEM_cert_to_DER_cert(served)).digest()
        assert digest.hex(":").upper() in announced
        with pytest.raises(httpx.TransportError):
            httpx.get(site.url.replace("https", "http"), trust_env=False)
        with httpx.Client(base_url=site.url, verify=False, trust_env=False) as web:
            assert web.post("/login", data={"password": "wröng"}).status_code == 401
            for path in (
                "/",
                "/gallery",
                "/photos/1",
                "/config",
                "/gradio_api/info",
                "/gradio_api/heartbeat/a",
            ):
                assert web.get(path).status_code == 401
            assert web.post("/gradio_api/upload", files={"files": ("a", b"a")}).status_code == 401
            assert 'name="next" value="/gallery/D-1"' in web.get("/gallery/D-1").text
            for wanted, reached in (("/gallery/D-1", "/gallery/D-1"), ("//petid.example", "/")):
                welcome = web.post("/login", data={"password": password, "next": wanted})
                assert (welcome.status_code, welcome.headers["location"]) == (303, reached)
            web.post("/enrol", data={"changes": '{"name": {"value": "Rex", "was": ""}}'})
            with Registry(site.gallery) as registry:
                [event] = registry.gallery.history(registry.gallery.find("Rex").id)
            assert event.actor == "a visitor at 127.0.0.1"
            assert web.get("/config").status_code == 200
            key = site.shared.parent / "certificate.pem"
            assert key.exists() and web.get(f"/gradio_api/file={key}").status_code == 404

    assert not run(visit, lan=True).shared.parent.exists()


def test_the_lan_address_is_private_and_not_a_container_or_vpn(monkeypatch):
    def interfaces(**addresses):
        listed = {
            name: [SimpleNamespace(family=socket.AF_INET, address=address, ptp=name == "vpn")]
            for name, address in addresses.items()
        }
        states = {name: SimpleNamespace(isup=name != "unplugged") for name in addresses}
        monkeypatch.setattr(lan.psutil, "net_if_addrs", lambda: listed)
        monkeypatch.setattr(lan.psutil, "net_if_stats", lambda: states)

    interfaces(docker="172.17.0.1", vpn="10.8.0.2", unplugged="192.168.0.9", wifi="10.0.0.7")
    assert lan.own_address() == "10.0.0.7"
    interfaces(loopback="127.0.0.1", public="203.0.113.5")
    with pytest.raises(InputError, match="no private network"):
        lan.own_address()


def test_lan_takes_its_password_only_until_there_is_an_account(run, monkeypatch):
    monkeypatch.setattr(lan, "own_address", lambda: "127.0.0.1")

    def visit(site, announced):
        shared = {"password": re.search(r"Password: (\S+)", announced)[1]}
        own = {"name": "ana", "password": "a long password"}
        with httpx.Client(base_url=site.url, verify=False, trust_env=False) as web:
            web.post("/login", data=shared)
            assert web.post("/v1/users", json=own | {"role": "viewer"}).status_code == 201
            assert web.get("/gallery").status_code == 401
            assert [web.post("/login", data=each).status_code for each in (shared, own)] == [
                401,
                303,
            ]
            assert web.get("/enrol").status_code == 403

    run(visit, lan=True)
    with serving(Path("gallery.db"), 0) as site:  # loopback still needs none
        assert httpx.get(f"{site.url}v1/users", trust_env=False).json()[0]["name"] == "ana"


def test_a_stop_lets_the_request_under_way_finish(monkeypatch):
    monkeypatch.setattr(Workspace, "warm_up", lambda self: None)
    begun, enroll = threading.Event(), Registry.enroll

    def slow(*given, **options):
        begun.set()
        while httpx.get(f"{site.url}v1/health", trust_env=False).status_code != 503:
            pass  # until the server is stopping
        return enroll(*given, **options)

    monkeypatch.setattr(Registry, "enroll", slow)
    with ThreadPoolExecutor() as pool, serving(None, 0) as site:
        sent = pool.submit(
            httpx.post, f"{site.url}v1/pets", data={"name": "A"}, trust_env=False, timeout=60
        )
        begun.wait(30)
    assert sent.result().status_code == 201
