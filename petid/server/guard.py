"""Refuse requests from other sites, under other host names, or too large to take."""

import re
from collections.abc import Collection

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from petid.server.refusals import API, own_path, refusal

MAX_API_BYTES = 64 * 2**20
MAX_UPLOAD_BYTES = 500 * 2**20
UPLOAD_PATH = "/gradio_api/upload"
GRADIO_ASSETS = re.compile(r"/(assets|static|svelte)/.+")
_MAX_MESSAGE_BYTES = 4 * 2**20
_HEADERS = {
    # Gradio's page needs inline and evaluated scripts; the point is that nothing leaves.
    "Content-Security-Policy": "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; "
    "form-action 'self'; base-uri 'self'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """`hosts` are the Host headers to answer to; None is any, where everyone needs an account."""

    def __init__(self, app: ASGIApp, hosts: Collection[str] | None) -> None:
        self._app, self._hosts = app, hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        cached = GRADIO_ASSETS.fullmatch(own_path(scope))

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if not cached:
                    headers["Cache-Control"] = "no-store"
            await send(message)

        request, respond = Request(scope), self._app
        try:
            self._check_sender(request)
            _check_length(request)
        except HTTPException as error:
            respond = refusal(scope, error)
        await respond(scope, receive, send_with_headers)

    def _check_sender(self, request: Request) -> None:
        headers = request.headers
        host = headers.get("host")
        # As when a site points its name at loopback.
        if self._hosts is not None and host not in self._hosts:
            raise HTTPException(403, "petid does not answer to this host name")
        own_origin = f"{request.scope['scheme']}://{host}"
        following_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
        from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if headers.get("origin", own_origin) != own_origin or (
            from_elsewhere and not following_link
        ):
            raise HTTPException(403, "petid does not answer to other sites")


def _check_length(request: Request) -> None:
    if "transfer-encoding" in request.headers:
        raise HTTPException(411, "the request must state its length")
    path = own_path(request.scope)
    limit = MAX_UPLOAD_BYTES if path == UPLOAD_PATH else _MAX_MESSAGE_BYTES
    if path.startswith(API) and request.headers.get("content-type", "").startswith("multipart/"):
        limit = MAX_API_BYTES
    if int(request.headers.get("content-length", 0)) > limit:
        raise HTTPException(413, f"More than {limit // 2**20} MB at once; send less.")
