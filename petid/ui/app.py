"""Put the tabs together: Gradio's, which answer photos, and plain pages for the records."""

from dataclasses import asdict

import gradio as gr
from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse, Response
from fastapi.staticfiles import StaticFiles

from petid.errors import PetidError, UnavailableError
from petid.ui import camera, files
from petid.ui.api import add_endpoints
from petid.ui.render import STATIC
from petid.ui.replies import refusal
from petid.ui.tabs import (
    account,
    audit,
    claim,
    compare,
    enrol,
    gallery,
    identify,
    joining,
    lost_and_found,
    models,
    record,
    species,
    transfer,
)
from petid.ui.visits import from_script, page
from petid.ui.workspace import Workspace

THEME = gr.themes.Default(
    primary_hue="teal",
    neutral_hue="stone",
    font=["system-ui", "sans-serif"],  # the device's own, so that none is fetched
    font_mono=["ui-monospace", "monospace"],
)
GRADIO_TABS = {"compare": compare.build, "species": species.build}  # Identify is at the root


def build_blocks(workspace: Workspace) -> gr.Blocks:
    with gr.Blocks(title="petid", analytics_enabled=False, fill_width=True) as blocks:
        identify.build(workspace)
        add_endpoints(workspace)
    for address, build in GRADIO_TABS.items():
        with blocks.route(address, address):
            build(workspace)
    return blocks.queue(default_concurrency_limit=4, max_size=64)


def add_pages(app: FastAPI, workspace: Workspace) -> None:
    """The plain pages, and all that changes the gallery."""
    app.state.workspace = workspace
    tabs = (identify, enrol, gallery, record, joining, transfer, compare, audit, species, models)
    for part in (files, camera, account, claim, lost_and_found, *tabs):
        app.include_router(part.router, include_in_schema=False)
    app.mount("/ui", StaticFiles(directory=STATIC))
    app.exception_handler(PetidError)(_refuse)


def _refuse(request: Request, error: PetidError) -> Response:
    if from_script(request):
        return JSONResponse(asdict(refusal(error)))
    missing = page(request, "missing", error=error)
    missing.status_code = 503 if isinstance(error, UnavailableError) else 404
    return missing
