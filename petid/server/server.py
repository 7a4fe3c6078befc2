"""Serve the app from a socket of our own: `Blocks.launch` can be told to open a public tunnel."""

import logging
import socket
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from starlette.types import ASGIApp

from petid.errors import InputError, PetidError
from petid.models.catalog import ModelChoice
from petid.progress import Progress, silent
from petid.server.gradio_mount import NO_TELEMETRY, gradio_app
from petid.server.guard import Guard
from petid.server.lan import write_certificate
from petid.server.login import Login
from petid.store.gallery import Place
from petid.ui.app import add_pages
from petid.ui.scratch import scratch_folder
from petid.ui.workspace import Workspace

LOOPBACK = "127.0.0.1"
_USUAL_PORTS = range(7860, 7960)


@dataclass(frozen=True)
class Site:
    url: str
    gallery: str  # its name
    shared: Path  # where uploads and downloads are
    fingerprint: str  # of the certificate, if there is one
    thread: threading.Thread

    def wait(self) -> None:
        while self.thread.is_alive():
            self.thread.join(0.5)  # on Windows, Ctrl-C cannot interrupt an endless wait


def _listen(host: str, port: int | None) -> socket.socket:
    if port is not None and not 0 <= port <= 65535:
        raise InputError(f"there is no port {port}; choose one from 1024 to 65535")
    for number in _USUAL_PORTS if port is None else [port]:
        try:
            listener = socket.create_server((host, number))
        except OSError:
            continue
        # asyncio sets this only on sockets that it made; without it small replies wait 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener
    raise InputError(f"port {number} is in use or not allowed; choose another with --port")


def _site(workspace: Workspace) -> ASGIApp:
    """The plain pages; Gradio takes every address that they leave."""
    gradio = gradio_app(workspace)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with gradio.router.lifespan_context(gradio):  # a mount starts nothing by itself
            yield

    app = FastAPI(openapi_url=None, telemetry=NO_TELEMETRY, lifespan=lifespan)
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


@contextmanager
def serving(
    gallery: Place,
    port: int | None,
    host: str = LOOPBACK,
    password: str | None = None,
    model: ModelChoice = None,
    progress: Progress = silent,
) -> Iterator[Site]:
    """Serve for the length of the block. A password brings TLS with it; port 0 is any free one."""
    if host != LOOPBACK and not password:
        raise InputError(f"serving on {host} needs a password")
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(host, port))
        port = listener.getsockname()[1]
        scratch = stack.enter_context(scratch_folder())
        workspace = stack.enter_context(closing(Workspace(gallery, scratch, model)))
        workspace.prepare(progress)
        app = _site(workspace)
        certificate, fingerprint, scheme = None, "", "http"
        if password:
            certificate, scheme = scratch.private / "certificate.pem", "https"
            fingerprint = write_certificate(host, certificate)
            app = Login(app, password)
        names = [host, "localhost"] if host == LOOPBACK else [host]
        # Browsers leave the scheme's usual port out of the Host header.
        hosts = [*names, *(f"{name}:{port}" for name in names)]
        config = uvicorn.Config(
            Guard(app, hosts),
            ssl_certfile=certificate,
            log_level="error",
            proxy_headers=False,
            ws="none",
            timeout_graceful_shutdown=1,
        )
        thread = stack.enter_context(_running(config, listener))
        threading.Thread(target=workspace.warm_up, daemon=True).start()
        url = f"{scheme}://{host}:{port}/"
        yield Site(url, workspace.gallery.name, scratch.shared, fingerprint, thread)
