"""How a request is turned away: as JSON for a program, and as a line of text for the app."""

import json
from collections.abc import Mapping
from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse, Response
from starlette.types import Scope

API = "/v1/"
SCHEMA = "/openapi.json"
RETRY = {"Retry-After": "2"}


def own_path(scope: Scope) -> str:
    """The path within the app, less any prefix that the app is served under."""
    return scope["path"].removeprefix(scope.get("root_path", ""))


def problem(
    status: int, code: str, detail: str, headers: Mapping[str, str] | None = None, **more: object
) -> Response:
    body = json.dumps({"code": code, "detail": detail, **more})  # ASCII, whatever it quotes
    return Response(body, status, headers, "application/json")


def refusal(scope: Scope, error: HTTPException) -> Response:
    status = error.status_code
    if own_path(scope).startswith(API):
        return problem(status, HTTPStatus(status).name.lower(), error.detail, error.headers)
    return PlainTextResponse(error.detail, status, error.headers)
