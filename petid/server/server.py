"""Serve the app from a socket of our own: `Blocks.launch` can be told to open a public tunnel."""

import errno
import logging
import socket
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from starlette.routing import Route
from starlette.types import ASGIApp

from petid.errors import InputError, PetidError
from petid.models.catalog import ModelChoice
from petid.progress import Progress, silent
from petid.server.access import Access
from petid.server.admission import Admission
from petid.server.gradio_mount import NO_TELEMETRY, gradio_app
from petid.server.guard import Guard
from petid.server.lan import write_certificate
from petid.server.proxy import BehindProxy, PublicUrl
from petid.server.refusals import API, SCHEMA
from petid.server.request_log import RequestLog
from petid.server.v1.app import api_app
from petid.store.gallery import Place
from petid.ui.app import add_pages
from petid.ui.scratch import scratch_folder
from petid.ui.workspace import Workspace

LOOPBACK = "127.0.0.1"
_USUAL_PORTS = range(7860, 7960)
_STOPPING_SECONDS = 25  # for the requests under way


@dataclass(frozen=True)
class Site:
    url: str
    gallery: str  # its name
    has_accounts: bool
    shared: Path  # where uploads and downloads are
    fingerprint: str  # of the certificate, if there is one
    thread: threading.Thread

    def wait(self) -> None:
        while self.thread.is_alive():
            self.thread.join(0.5)  # on Windows, Ctrl-C cannot interrupt an endless wait


def _listen(host: str, port: int | None) -> socket.socket:
    if port is not None and not 0 <= port <= 65535:
        raise InputError(f"there is no port {port}; choose one from 1024 to 65535")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for number in _USUAL_PORTS if port is None else [port]:
        try:
            listener = socket.create_server((host, number), family=family)
        except OSError as error:
            if error.errno == errno.EADDRNOTAVAIL or isinstance(error.__context__, socket.gaierror):
                raise InputError(f"{host} is not an address of this machine") from error
            continue
        # asyncio sets this only on sockets that it made; without it small replies wait 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener
    raise InputError(f"port {number} is in use or not allowed; choose another with --port")


def _site(workspace: Workspace) -> ASGIApp:
    """The API and the plain pages; Gradio takes every address that they leave."""
    gradio = gradio_app(workspace)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with gradio.router.lifespan_context(gradio):  # a mount starts nothing by itself
            yield

    app = FastAPI(openapi_url=None, telemetry=NO_TELEMETRY, lifespan=lifespan)
    api = api_app(workspace)
    app.router.routes += [Route(API + "{rest:path}", api), Route(SCHEMA, api)]
    add_pages(app, workspace)
    app.mount("/", gradio)
    return app


@contextmanager
def _running(config: uvicorn.Config, listener: socket.socket) -> Iterator[threading.Thread]:
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        while not server.started:
            thread.join(0.02)
            if not thread.is_alive():
                raise PetidError("the web server did not start; see the lines above")
        yield thread
    finally:
        # An open page never hangs up by itself, and cutting it off is no error.
        logging.getLogger("uvicorn.error").setLevel(logging.CRITICAL)
        server.should_exit = True
        thread.join(10)


@dataclass(frozen=True)
class Service:
    """What `petid serve` adds: everyone needs an account, and each request is logged."""

    public_url: PublicUrl | None = None
    log: Callable[[str], None] = lambda _: None


def _own_hosts(host: str, port: int) -> list[str]:
    names = [host, "localhost"] if host == LOOPBACK else [host]
    # Browsers leave the scheme's usual port out of the Host header.
    return [*names, *(f"{name}:{port}" for name in names)]


@contextmanager
def serving(
    gallery: Place,
    port: int | None,
    host: str = LOOPBACK,
    password: str | None = None,
    model: ModelChoice = None,
    progress: Progress = silent,
    service: Service | None = None,
) -> Iterator[Site]:
    """Serve for the length of the block. A password brings TLS with it; port 0 is any free one."""
    is_open = not (password or service)
    if is_open and host != LOOPBACK:
        raise InputError(f"serving on {host} needs a password")
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(host, port))
        port = listener.getsockname()[1]
        scratch = stack.enter_context(scratch_folder())
        workspace = stack.enter_context(closing(Workspace(gallery, scratch, model)))
        workspace.prepare(progress)
        accounts = workspace.registry.accounts
        admission = Admission(Access(_site(workspace), accounts, is_open, password))
        app: ASGIApp = Guard(admission, None if service else _own_hosts(host, port))
        if service:
            app = BehindProxy(app, service.public_url) if service.public_url else app
            app = RequestLog(app, service.log)
        certificate = scratch.private / "certificate.pem" if password else None
        fingerprint = write_certificate(host, certificate) if certificate else ""
        config = uvicorn.Config(
            app,
            ssl_certfile=certificate,
            log_level="error",
            proxy_headers=bool(service and service.public_url),  # for the client's address
            ws="none",
            timeout_graceful_shutdown=1,
        )
        thread = stack.enter_context(_running(config, listener))
        stack.callback(admission.drain, _STOPPING_SECONDS)
        threading.Thread(target=workspace.warm_up, daemon=True).start()
        url = f"{'https' if password else 'http'}://{f'[{host}]' if ':' in host else host}:{port}/"
        has_accounts = bool(accounts.all())
        yield Site(url, workspace.gallery.name, has_accounts, scratch.shared, fingerprint, thread)
