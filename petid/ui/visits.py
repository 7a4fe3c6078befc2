"""What a route is given: the workspace, with the registry acting for the person who asks."""

from collections.abc import AsyncIterator
from contextlib import nullcontext
from typing import Annotated

from fastapi import Depends, Form, Path, Request
from fastapi.responses import HTMLResponse

from petid.ui.render import render
from petid.ui.workspace import Workspace

_POLICY = (
    "default-src 'self'; img-src 'self' data:; form-action 'self'; base-uri 'self'; "
    "frame-ancestors 'none'"
)


async def _workspace(request: Request) -> AsyncIterator[Workspace]:
    """The server puts a signed-in visitor's name in the scope."""
    workspace: Workspace = request.app.state.workspace
    person = request.scope.get("user")
    with workspace.registry.acting_as(person) if person else nullcontext():
        yield workspace


Visit = Annotated[Workspace, Depends(_workspace)]
Text = Annotated[str, Form()]
Version = Annotated[int, Form()]  # of a record, as the page showed it
PhotoId = Annotated[int, Path(ge=0, lt=2**63)]
Files = Annotated[list[str], Form(default_factory=list)]  # a file box's uploads


def page(request: Request, template: str, /, **values: object) -> HTMLResponse:
    text = render(template, root=request.scope.get("root_path", ""), **values)
    return HTMLResponse(text, headers={"Content-Security-Policy": _POLICY})


def from_script(request: Request) -> bool:
    """A page's script wants a `Reply`; a browser that follows a link wants a page."""
    return request.headers.get("accept") == "application/json"
