"""Let nothing through to the app without the password."""

import secrets
from urllib.parse import parse_qs

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from petid.ui.render import render

LOGIN_PATH = "/login"
_COOKIE = "__Host-petid"


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())


class Login:
    def __init__(self, app: ASGIApp, password: str) -> None:
        self._app, self._password = app, password
        self._ticket = secrets.token_urlsafe(32)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        respond = self._app
        if scope["type"] == "http":
            request = Request(scope, receive)
            if scope["path"] == LOGIN_PATH:
                respond = await self._attempt(request)
            elif not _same(request.cookies.get(_COOKIE, ""), self._ticket):
                respond = HTMLResponse(render("login", wrong=False), 401)
        await respond(scope, receive, send)

    async def _attempt(self, request: Request) -> Response:
        form = parse_qs((await request.body()).decode(errors="replace"))
        given = form.get("password", [""])[0].strip().lower()
        if not _same(given, self._password):
            return HTMLResponse(render("login", wrong=bool(given)), 401)
        welcome = RedirectResponse("/", 303)
        welcome.set_cookie(_COOKIE, self._ticket, secure=True, httponly=True)
        return welcome
