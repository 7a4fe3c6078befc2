"""Tell who is asking, and let through only what their role allows."""

import math
import re
import secrets
from urllib.parse import parse_qs, quote

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from petid.errors import UnavailableError
from petid.registry.accounts import SESSION, Accounts
from petid.server.guessing import Attempts
from petid.server.refusals import API, RETRY, own_path, refusal
from petid.server.roles import least_role
from petid.store import history
from petid.store.accounts import Account, Role
from petid.store.keys import name_key
from petid.ui.render import render, visitor
from petid.ui.visits import from_script, page

_OWN_PAGE = re.compile(r"(/[\w%-]+)+", re.ASCII)
_FREE_TRIES_OF_A_NAME, _FREE_TRIES_OF_AN_ADDRESS = 5, 20
_CHALLENGE = {"WWW-Authenticate": "Bearer"}


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())


def _address(request: Request) -> str:
    return request.client.host if request.client else "?"


def _cookie(request: Request) -> str:
    return "__Host-petid" if request.scope["scheme"] == "https" else "petid"


class Access:
    """With `is_open`, no account is needed. A `password` lets in until there are accounts."""

    def __init__(
        self, app: ASGIApp, accounts: Accounts, is_open: bool, password: str | None
    ) -> None:
        self._app, self._accounts = app, accounts
        self._is_open, self._password = is_open, password
        self._ticket = secrets.token_urlsafe(32)  # for those who gave the password
        self._attempts = Attempts()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            own = (
                await self._own_answer(Request(scope, receive)) if scope["type"] == "http" else None
            )
        except HTTPException as error:
            own = refusal(scope, error)
        except UnavailableError:  # whose message is not for a stranger
            own = refusal(scope, HTTPException(503, "the database cannot be reached", RETRY))
        except ClientDisconnect:
            return
        with visitor.set(scope.get("account", visitor.get())):
            await (own or self._app)(scope, receive, send)

    async def _own_answer(self, request: Request) -> Response | None:
        """None if the request may pass."""
        scope, path = request.scope, own_path(request.scope)
        if path == "/login" and not self._is_open:
            return await self._sign_in(request)
        if path == "/logout" and request.method == "POST":
            return await self._sign_out(request)
        if not (needed := least_role(request.method, path)):
            return None
        if not (account := await run_in_threadpool(self._account, request)):
            if path.startswith(API):
                detail = "give a valid token, as `Authorization: Bearer TOKEN`"
                raise HTTPException(401, detail, _CHALLENGE)
            return await self._form(request, quote(path))
        scope["account"], scope["user"] = account, account.name
        return None if account.may(needed) else _forbidden(request, account, needed)

    def _account(self, request: Request) -> Account | None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self._accounts.with_token(token.strip())
        if self._is_open:
            return Account(history.actor(), "admin")
        if not (token := request.cookies.get(_cookie(request), "")):
            return None
        if _same(token, self._ticket) and self._takes_password():
            # All that a shared password tells of a person; history records it.
            return Account(f"a visitor at {_address(request)}", "admin")
        return self._accounts.with_token(token)

    def _takes_password(self) -> bool:
        return bool(self._password) and not self._accounts.all()

    async def _form(
        self, request: Request, wanted: str, wrong: bool = False, wait: int = 0
    ) -> Response:
        """`wanted` is the page to go on to."""
        shared, root = await run_in_threadpool(self._takes_password), request.scope["root_path"]
        form = render("login", root=root, next=wanted, wrong=wrong, wait=wait, shared=shared)
        if wait:
            return HTMLResponse(form, 429, {"Retry-After": str(wait)})
        return HTMLResponse(form, 401, _CHALLENGE)

    async def _sign_in(self, request: Request) -> Response:
        form = parse_qs((await request.body()).decode(errors="replace"))
        name, password, wanted = (form.get(key, [""])[0] for key in ("name", "password", "next"))
        if not password:
            return await self._form(request, wanted)
        who, where = f"name {name_key(name)[:200]}", f"address {_address(request)}"
        free = {who: _FREE_TRIES_OF_A_NAME, where: _FREE_TRIES_OF_AN_ADDRESS}
        if wait := self._attempts.begin(free):
            return await self._form(request, wanted, wait=math.ceil(wait))
        if not (token := await run_in_threadpool(self._session, name, password)):
            return await self._form(request, wanted, wrong=True)
        self._attempts.succeed(who, where)
        onward = wanted if _OWN_PAGE.fullmatch(wanted) else "/"
        welcome = RedirectResponse(request.scope["root_path"] + onward, 303)
        secure, age = request.scope["scheme"] == "https", int(SESSION.total_seconds())
        welcome.set_cookie(_cookie(request), token, age, secure=secure, httponly=True)
        return welcome

    def _session(self, name: str, password: str) -> str | None:
        if self._password and self._takes_password():
            return self._ticket if _same(password.strip().lower(), self._password) else None
        return self._accounts.sign_in(name, password)

    async def _sign_out(self, request: Request) -> Response:
        token = request.cookies.get(_cookie(request), "")
        if await run_in_threadpool(self._accounts.with_token, token):
            await run_in_threadpool(self._accounts.sign_out, token)
        farewell = JSONResponse({"go": "./", "done": True})
        farewell.delete_cookie(_cookie(request), secure=request.scope["scheme"] == "https")
        return farewell


def _forbidden(request: Request, account: Account, needed: Role) -> Response:
    detail = f"This takes the role {needed}, and {account.name} has the role {account.role}."
    if request.method != "GET" or own_path(request.scope).startswith(API) or from_script(request):
        return refusal(request.scope, HTTPException(403, detail))
    forbidden = page(request, "forbidden", detail=detail)
    forbidden.status_code = 403
    return forbidden
