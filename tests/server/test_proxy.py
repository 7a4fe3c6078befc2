"""Through a real nginx with TLS, set up as docs/server.md says, on loopback."""

import re
import shutil
import socket
import ssl
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
import trustme

from benchmarks.postgres import free_port
from petid import Registry
from petid.errors import InputError
from petid.server.proxy import PublicUrl
from petid.server.server import Service, serving
from tests.server.test_roles import identify_tab

MANUAL = (Path(__file__).parents[2] / "docs/server.md").read_text(encoding="utf-8")


@contextmanager
def nginx(program, folder, port, upstream, authority):
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
        folder / "tls.pem"
    )
    [site] = re.findall(r"```nginx\n(.*?)```", MANUAL, re.S)
    site = re.sub(r"/etc/ssl/[\w./]+", str(folder / "tls.pem"), site)
    site = site.replace("listen 443", f"listen 127.0.0.1:{port}").replace(":8000", f":{upstream}")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}}"
        f"http {{ access_log off; {temporary} {site} }}"
    )
    with subprocess.Popen([program, "-e", "stderr", "-c", folder / "nginx.conf"]) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.02)
            yield
        finally:
            process.terminate()


@pytest.mark.parametrize("prefix", ["", "/pets"])
def test_the_api_and_the_app_work_behind_nginx(
    prefix, tmp_path, quick_nose_model, files, missing_program, monkeypatch
):
    if not (program := shutil.which("nginx") or shutil.which("/usr/sbin/nginx")):
        missing_program("install nginx (apt install nginx-light) to test the proxy")
    monkeypatch.setattr("petid.ui.workspace.Workspace.warm_up", lambda self: None)
    with Registry() as registry:
        registry.accounts.add("ana", "staff", "a long password")
    port, authority, trust = free_port(), trustme.CA(), ssl.create_default_context()
    authority.configure_trust(trust)
    origin = f"https://127.0.0.1:{port}"
    service = Service(PublicUrl.parse(origin + prefix))
    with (
        serving(None, 0, model=quick_nose_model, service=service) as site,
        nginx(program, tmp_path, port, httpx.URL(site.url).port, authority),
        httpx.Client(
            base_url=origin + prefix,
            verify=trust,
            trust_env=False,
            timeout=60,
            headers={"Origin": origin},
        ) as web,
    ):
        assert f'action="{prefix}/login"' in web.get("/gallery").text
        welcome = web.post("/login", data={"name": "ana", "password": "a long password"})
        assert welcome.headers["location"] == f"{prefix}/"
        assert "Secure" in welcome.headers["set-cookie"]
        made = web.post("/v1/pets", data={"name": "Bella"}, files=files((1, 0)))
        assert web.get(origin + made.headers["location"]).json()["name"] == "Bella"
        assert web.get("/config").json()["root"] == origin + prefix
        assert site.url.rstrip("/") not in web.get("/").text
        assert "This is Bella" in identify_tab(web, files((1, 1))[0][1])
        assert web.get("/openapi.json").json().get("servers", [{"url": ""}]) == [{"url": prefix}]
        assert web.post("/enrol", headers={"Origin": "https://petid.example"}).status_code == 403
        assert httpx.get(f"{site.url}v1/health", trust_env=False).is_success  # with no prefix


def test_a_public_url_is_read_as_a_browser_would():
    assert (
        str(PublicUrl.parse("HTTPS://Pets.Example.org:443/a/b/")) == "https://pets.example.org/a/b/"
    )
    for text in ("pets.example.org", "https://ana:x@pets.example.org", "https://a.example/?b"):
        with pytest.raises(InputError, match="https://HOST"):
            PublicUrl.parse(text)
