"""Refuse every request that the app's own page or its two endpoints would not make.

Left alone, Gradio answers to any host name, fetches any URL that is given to it as a file, and
has dozens of routes that this app does not need.
"""

import json
import re
from collections.abc import Collection
from pathlib import Path

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from petid.server.login import LOGIN_PATH
from petid.ui.downloads import FILE_ROUTE

MAX_UPLOAD_BYTES = 500 * 2**20
_MAX_MESSAGE_BYTES = 4 * 2**20
_UPLOAD_PATH = "/gradio_api/upload"
_PAGE_PARTS = re.compile(r"/(assets|static|svelte)/.+")
_ROUTES = re.compile(
    r"/(config|theme\.css|favicon\.ico|manifest\.json)?"
    r"|/gradio_api/(info|app_id|upload|upload_progress|queue/(join|data)|heartbeat/[\w-]+"
    r"|cancel|reset|call/(v2/)?(identify|score)(/\w+)?)"
)
_HEADERS = {
    # Gradio's page needs inline and evaluated scripts; the point is that nothing leaves.
    "Content-Security-Policy": "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; "
    "form-action 'self'; base-uri 'self'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class _Refusal(Exception):
    def __init__(self, status: int, reason: str) -> None:
        self.response = PlainTextResponse(reason, status)


class Guard:
    """`hosts` are the Host headers to answer to; only files under `shared` may be named."""

    def __init__(self, app: ASGIApp, hosts: Collection[str], shared: Path) -> None:
        self._app, self._hosts, self._shared = app, hosts, shared

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if not _PAGE_PARTS.fullmatch(scope["path"]):
                    headers["Cache-Control"] = "no-store"
            await send(message)

        request, respond = Request(scope, receive), self._app
        try:
            self._check_sender(request)
            self._check_route(scope["path"])
            _check_length(request)
            if scope["path"] not in (_UPLOAD_PATH, LOGIN_PATH) and (body := await request.body()):
                self._check_message(body)
                receive = _replaying(body, receive)
        except _Refusal as refusal:
            respond = refusal.response
        except ClientDisconnect:
            return
        await respond(scope, receive, send_with_headers)

    def _check_sender(self, request: Request) -> None:
        headers = request.headers
        if headers.get("host") not in self._hosts:  # as when a site points its name at loopback
            raise _Refusal(403, "petid does not answer to this host name")
        own_origin = f"{request.scope['scheme']}://{headers['host']}"
        following_link = (
            request.scope["path"] == "/" and headers.get("sec-fetch-dest") == "document"
        )
        from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if headers.get("origin", own_origin) != own_origin or (
            from_elsewhere and not following_link
        ):
            raise _Refusal(403, "petid does not answer to other sites")

    def _check_route(self, path: str) -> None:
        if path.startswith(FILE_ROUTE):
            self._check_file(path.removeprefix(FILE_ROUTE))
        elif not (path == LOGIN_PATH or _ROUTES.fullmatch(path) or _PAGE_PARTS.fullmatch(path)):
            raise _Refusal(404, "petid has no such page")

    def _check_message(self, body: bytes) -> None:
        def check(item: dict[str, object]) -> None:
            if isinstance(path := item.get("path"), str):  # how Gradio recognises a file
                self._check_file(path)

        try:
            json.loads(body, object_hook=check)
        except (ValueError, RecursionError) as error:
            raise _Refusal(400, "the request is not JSON") from error

    def _check_file(self, name: str) -> None:
        # Judged by its text alone: on Windows, merely resolving a path can reach another machine.
        path = Path(name)
        if ".." in path.parts or not path.is_relative_to(self._shared):
            raise _Refusal(403, "only uploaded files can be used")


def _check_length(request: Request) -> None:
    if "transfer-encoding" in request.headers:
        raise _Refusal(411, "the request must state its length")
    limit = MAX_UPLOAD_BYTES if request.scope["path"] == _UPLOAD_PATH else _MAX_MESSAGE_BYTES
    if int(request.headers.get("content-length", 0)) > limit:
        raise _Refusal(413, f"more than {limit // 2**20} MB at once; send less")


def _replaying(body: bytes, receive: Receive) -> Receive:
    """Hand on a body that has been read already."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
