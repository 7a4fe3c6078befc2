"""A line for each request: when, from where, who, what, the status and how long it took."""

import json
import time
from collections.abc import Callable
from urllib.parse import quote

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from petid.store.history import now

_SECRET_BELOW = (
    "/downloads/",
    "/jobs/",
    "/uploads/",
    "/gradio_api/heartbeat/",
    "/gradio_api/call/",
)


def _shown(path: str) -> str:
    """Some addresses are all that it takes to fetch what they name."""
    ends = [path.index(part) + len(part) for part in _SECRET_BELOW if part in path]
    return quote(path[: min(ends, default=None)])


class RequestLog:
    """The query is left out: a search may be for an owner."""

    def __init__(self, app: ASGIApp, write: Callable[[str], None]) -> None:
        self._app, self._write = app, write

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        began, path, status = time.perf_counter(), _shown(scope["path"]), 500

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, noting)
        finally:
            client, who = quote((scope["client"] or "-")[0], ":"), json.dumps(scope.get("user", ""))
            took = 1000 * (time.perf_counter() - began)
            self._write(f"{now()} {client} {who} {scope['method']} {path} {status} {took:.0f} ms")
