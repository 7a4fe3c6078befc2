"""What the server refuses. Everything here talks to loopback servers that the tests start."""

import http.client
import os
import socket
import stat
import time
from pathlib import Path

import httpx
import pytest

from petid.server.guard import MAX_UPLOAD_BYTES
from petid.ui.scratch import KEPT_SECONDS, sweep


@pytest.fixture
def web(app):
    with httpx.Client(base_url=app.site.url, trust_env=False) as client:
        yield client


def identify(web, path, **more):
    return web.post("/gradio_api/call/identify", json={"data": [{"path": str(path), **more}, True]})


def test_only_its_own_host_names_are_answered(web):
    port = web.base_url.port
    assert web.get("/config", headers={"Host": f"localhost:{port}"}).status_code == 200
    assert web.get("/config", headers={"Host": f"petid.example:{port}"}).status_code == 403


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://petid.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_sites_are_refused(web, headers):
    assert web.get("/config", headers=headers).status_code == 403
    assert web.post("/gradio_api/queue/join", json={}, headers=headers).status_code == 403
    assert web.post("/enrol", headers=headers | {"Sec-Fetch-Dest": "document"}).status_code == 403


def test_a_link_from_elsewhere_opens_the_page_which_may_load_nothing_else(web):
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    for address, sources in (("/", "'self' data: blob:"), ("/gallery", "'self';")):
        page = web.get(address, headers=link)
        assert page.status_code == 200
        assert page.headers["content-security-policy"].startswith(f"default-src {sources}")


def test_files_on_the_server_can_be_neither_fetched_nor_handed_to_a_handler(app, web, nose):
    shared, in_working_folder = app.site.shared, nose(1)
    climbing = f"{shared}/{os.path.relpath(in_working_folder, shared)}"
    for path in (app.gallery.path, in_working_folder, in_working_folder.name, climbing):
        quoted = str(path).replace("..", "%2E%2E")  # or the client would tidy it
        for route in ("gradio_api/file=", "uploads/", f"downloads/{'0' * 32}/", "ui/"):
            assert web.get(f"/{route}{quoted}").is_client_error
        for upload in (str(path), f"{'0' * 64}/../{os.path.relpath(path, shared)}"):
            assert web.post("/uploads/missing", json=[upload]).json() == [upload]
        assert identify(web, path).status_code == 403
        assert identify(web, path, meta={"_type": "gradio.FileData"}).status_code == 403


def test_a_url_given_as_a_file_is_not_fetched(web):
    with socket.create_server(("127.0.0.1", 0)) as other:
        url = f"http://127.0.0.1:{other.getsockname()[1]}/nose.jpg"
        assert web.get(f"/gradio_api/file={url}").status_code == 404
        assert identify(web, url, meta={"_type": "gradio.FileData"}).status_code == 403
        assert web.get(f"/gradio_api/proxy={url}").status_code == 404
        other.setblocking(False)
        with pytest.raises(BlockingIOError):
            other.accept()


def test_there_is_no_run_history_and_no_endpoint_but_two(web):
    assert set(web.get("/gradio_api/info").json()["named_endpoints"]) == {"/identify", "/score"}
    assert web.get("/config").json()["run_history"] is False
    for path in ("/gradio_api/runs", "/monitoring", "/docs", "/gradio_api/call/_remove"):
        assert web.get(path).status_code == 404


def test_an_oversized_upload_is_refused_before_it_is_sent(web):
    connection = http.client.HTTPConnection("127.0.0.1", web.base_url.port)
    connection.request(
        "POST", "/gradio_api/upload", headers={"Content-Length": str(MAX_UPLOAD_BYTES + 1)}
    )
    assert connection.getresponse().status == 413
    connection.close()
    assert web.post("/gradio_api/upload", content=iter([b"no length"])).status_code == 411


def test_uploads_are_private_and_expire(app, web):
    old, new = (
        Path(web.post("/gradio_api/upload", files={"files": ("a.jpg", content)}).json()[0])
        for content in (b"old", b"new")
    )
    assert old.is_relative_to(app.site.shared)
    assert os.name == "nt" or stat.S_IMODE(app.site.shared.parent.stat().st_mode) == 0o700
    os.utime(old, (0, time.time() - KEPT_SECONDS - 1))
    sweep(app.site.shared)
    assert (old.exists(), new.exists()) == (False, True)
