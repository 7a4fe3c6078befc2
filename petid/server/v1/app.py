"""Put the API together, and turn what stops a request into a status and a JSON problem."""

from typing import Any, NotRequired, TypedDict

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException

from petid import __version__
from petid.errors import ClashError, DoubtError, ModelError, PetidError, UnavailableError
from petid.server.gradio_mount import NO_TELEMETRY
from petid.server.refusals import RETRY, SCHEMA, problem, refusal
from petid.server.v1 import answers, claims, lost_and_found, pets, users
from petid.ui.visits import Visit
from petid.ui.workspace import Workspace

_BY_CODE = {
    **dict.fromkeys(("no_pet", "no_photo", "no_account", "no_claim", "merged_away"), 404),
    **dict.fromkeys(("ref_taken", "account_taken", "ambiguous_name", "token_shown"), 409),
    "model_moved": 503,
}
_BY_TYPE = {DoubtError: 409, ClashError: 409, UnavailableError: 503, ModelError: 503}
_WORDING = {
    f"doubts_not_{outcome}": "{plain}. To go ahead, send it again with this `consent`"
    for outcome in ("enrolled", "changed")
} | {"which_pet": "{plain}. Send `which`, counting from 1 on the left"}


class Doubt(TypedDict):
    code: str
    detail: str
    pet_id: str


class Problem(TypedDict):
    code: str
    detail: str
    consent: NotRequired[str]
    doubts: NotRequired[list[Doubt]]


class Health(TypedDict):
    status: str
    version: str


def health(workspace: Visit) -> Health:
    """200 if the database answers. It needs no account."""
    try:
        workspace.gallery.derived.revision()
    except UnavailableError as error:
        raise HTTPException(503, "the database cannot be reached", RETRY) from error
    return Health(status="ok", version=__version__)


def _stopped(_: Request, error: PetidError) -> Response:
    reason = error.reason
    status = _BY_CODE.get(reason.code) or _BY_TYPE.get(type(error), 422)
    more: dict[str, Any] = {}
    if isinstance(error, DoubtError):
        more["consent"] = error.consent
        more["doubts"] = [
            Doubt(code=each.code, detail=each, pet_id=each.fields.get("pet_id", ""))
            for each in error.doubts
        ]
    headers = RETRY if status == 503 else None
    return problem(status, reason.code, reason.worded(_WORDING), headers, **more)


def _invalid(_: Request, error: RequestValidationError) -> Response:
    """Without the values, which may be passwords or whole files."""
    faults = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
    return problem(422, "invalid", "; ".join(faults))


def api_app(workspace: Workspace) -> FastAPI:
    described: dict[str, Any] = {"model": Problem, "description": "Not done; `detail` says why"}
    app = FastAPI(
        title="petid",
        version=__version__,
        openapi_url=SCHEMA,
        docs=None,  # those pages load their scripts from another site
        telemetry=NO_TELEMETRY,
        responses={"4XX": described, 422: described, 503: described},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.workspace = workspace
    app.get("/v1/health")(health)
    token = Depends(HTTPBearer(auto_error=False))  # for the schema: `Access` does the checking
    for part in (pets, answers, lost_and_found, claims, users):
        app.include_router(part.router, prefix="/v1", dependencies=[token])
    app.exception_handler(PetidError)(_stopped)
    app.exception_handler(RequestValidationError)(_invalid)
    app.exception_handler(HTTPException)(lambda request, error: refusal(request.scope, error))
    return app
