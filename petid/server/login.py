"""Let nothing through to the app without the password."""

import re
import secrets
from urllib.parse import parse_qs, quote

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from petid.server.guard import own_path
from petid.ui.render import render

_LOGIN_PATH = "/login"
_COOKIE = "__Host-petid"
_OWN_PAGE = re.compile(r"(/[\w%-]+)+", re.ASCII)


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())


def _form(request: Request, wanted: str, wrong: bool) -> Response:
    """`wanted` is the page to go on to."""
    root = request.scope.get("root_path", "")
    return HTMLResponse(render("login", root=root, next=wanted, wrong=wrong), 401)


class Login:
    def __init__(self, app: ASGIApp, password: str) -> None:
        self._app, self._password = app, password
        self._ticket = secrets.token_urlsafe(32)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        respond = self._app
        if scope["type"] == "http":
            request = Request(scope, receive)
            if own_path(scope) == _LOGIN_PATH:
                respond = await self._attempt(request)
            elif _same(request.cookies.get(_COOKIE, ""), self._ticket):
                # All that a shared password tells of a person; history records it.
                scope["user"] = f"a visitor at {request.client.host if request.client else '?'}"
            else:
                respond = _form(request, quote(own_path(scope)), wrong=False)
        await respond(scope, receive, send)

    async def _attempt(self, request: Request) -> Response:
        form = parse_qs((await request.body()).decode(errors="replace"))
        given = form.get("password", [""])[0].strip().lower()
        wanted = form.get("next", ["/"])[0]
        if not _same(given, self._password):
            return _form(request, wanted, wrong=bool(given))
        page = wanted if _OWN_PAGE.fullmatch(wanted) else "/"
        welcome = RedirectResponse(request.scope.get("root_path", "") + page, 303)
        welcome.set_cookie(_COOKIE, self._ticket, secure=True, httponly=True)
        return welcome
