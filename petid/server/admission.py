"""Take only as many requests as can be answered soon, and say so to the rest."""

import asyncio
import re
import time
from collections import Counter

from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from petid.server.refusals import RETRY, own_path, refusal

AT_ONCE = {"work": 16, "reading": 128, "sign-in": 4}  # a sign-in takes 64 MB, by design
_STALLED_SECONDS = 30
# Gradio's streams stay open, and a page asks for dozens of its files together.
_UNCOUNTED = re.compile(r"/(assets|static|svelte)/.+|/gradio_api/(queue/data|heartbeat/.+)")


def _kind(scope: Scope) -> str:
    if scope["method"] in ("GET", "HEAD"):
        return "" if _UNCOUNTED.fullmatch(own_path(scope)) else "reading"
    return "sign-in" if own_path(scope) == "/login" else "work"


def _impatient(receive: Receive) -> Receive:
    """A sender who stalls in the body counts as gone, and so gives up their place."""
    in_body = True

    async def receive_in_time() -> Message:
        nonlocal in_body
        try:
            async with asyncio.timeout(_STALLED_SECONDS if in_body else None):
                message = await receive()
        except TimeoutError:
            return {"type": "http.disconnect"}
        in_body = message.get("more_body", False)
        return message

    return receive_in_time


class Admission:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._running = Counter(dict.fromkeys(AT_ONCE, 0))
        self._is_stopping = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not (kind := _kind(scope)):
            await self._app(scope, receive, send)
        elif self._is_stopping or self._running[kind] >= AT_ONCE[kind]:
            detail = f"petid is {'stopping' if self._is_stopping else 'busy'}; try again shortly"
            await refusal(scope, HTTPException(503, detail, RETRY))(scope, receive, send)
        else:
            self._running[kind] += 1
            try:
                await self._app(scope, _impatient(receive), send)
            finally:
                self._running[kind] -= 1

    def drain(self, seconds: float) -> None:
        """From another thread: take no more requests, and let those under way finish."""
        self._is_stopping, deadline = True, time.monotonic() + seconds
        while self._running.total() and time.monotonic() < deadline:
            time.sleep(0.02)
