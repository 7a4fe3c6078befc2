"""Gradio's part of the site, cut down to what the tabs and the two endpoints need.

Left alone, Gradio fetches any URL that is given to it as a file, and has dozens of other routes.
"""

import json
import re
import warnings
from pathlib import Path

import gradio as gr
from fastapi import FastAPI
from fastapi.telemetry import TelemetryConfig
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from petid.server.guard import GRADIO_ASSETS, MAX_UPLOAD_BYTES, UPLOAD_PATH
from petid.server.refusals import own_path, refusal
from petid.ui.app import GRADIO_TABS, THEME, build_blocks
from petid.ui.render import STATIC
from petid.ui.workspace import Workspace

# A variable set for another program could otherwise send each request's address away.
NO_TELEMETRY: TelemetryConfig = {"auto_configure": False}
_ROUTES = re.compile(
    rf"/({'|'.join(GRADIO_TABS)}|config|theme\.css|favicon\.ico|manifest\.json)?"
    r"|/gradio_api/(info|app_id|upload|queue/(join|data)|heartbeat/[\w-]+"
    r"|cancel|reset|call/(v2/)?(identify|score)(/\w+)?)"
)


def gradio_app(workspace: Workspace) -> FastAPI:
    app = FastAPI(openapi_url=None, telemetry=NO_TELEMETRY)
    app.add_middleware(_Fence, shared=workspace.scratch.shared)
    # Said even when it is off.
    warnings.filterwarnings("ignore", "SSR mode is not supported with multi-page apps")
    return gr.mount_gradio_app(
        app,
        build_blocks(workspace),
        "/",
        theme=THEME,
        css_paths=[STATIC / "app.css"],
        favicon_path=str(STATIC / "icon.svg"),
        footer_links=[],
        max_file_size=MAX_UPLOAD_BYTES,
        run_history=False,
        show_error=False,
        enable_monitoring=False,
        ssr_mode=False,
        mcp_server=False,
        pwa=False,
        app_kwargs={"telemetry": NO_TELEMETRY},
    )


class _Fence:
    """Only files under `shared` may be named."""

    def __init__(self, app: ASGIApp, shared: Path) -> None:
        self._app, self._shared = app, shared

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path, respond = own_path(scope), self._app
        try:
            if not (_ROUTES.fullmatch(path) or GRADIO_ASSETS.fullmatch(path)):
                raise HTTPException(404, "petid has no such page")
            if path != UPLOAD_PATH:
                if body := await Request(scope, receive).body():
                    self._check_message(body)
                receive = _replaying(body, receive)
        except HTTPException as error:
            respond = refusal(scope, error)
        except ClientDisconnect:
            return
        await respond(scope, receive, send)

    def _check_message(self, body: bytes) -> None:
        def check(item: dict[str, object]) -> None:
            if isinstance(path := item.get("path"), str):  # how Gradio recognises a file
                self._check_file(Path(path))

        try:
            json.loads(body, object_hook=check)
        except (ValueError, RecursionError) as error:
            raise HTTPException(400, "the request is not JSON") from error

    def _check_file(self, path: Path) -> None:
        # Judged by its text alone: on Windows, merely resolving a path can reach another machine.
        if ".." in path.parts or not path.is_relative_to(self._shared):
            raise HTTPException(403, "only uploaded files can be used")


def _replaying(body: bytes, receive: Receive) -> Receive:
    """Hand on a body that has been read already."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
