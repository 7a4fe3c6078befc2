"""Many records at once: enrolling from a table or a zip, and exporting and importing."""

from datetime import date
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request
from fastapi.responses import HTMLResponse

from petid.errors import InputError
from petid.progress import Progress
from petid.reports.records import gallery_table
from petid.reports.tables import write_table
from petid.ui.replies import Reply, shown
from petid.ui.unpacking import unpacked
from petid.ui.visits import Files, Text, Visit, page

router = APIRouter()
_MOST_ROWS = 200  # of a preview; those that are questioned come first


@router.get("/enrol/many")
def enrol_form(request: Request) -> HTMLResponse:
    return page(request, "enrol_many")


@router.post("/enrol/many/preview")
def preview(workspace: Visit, files: Files) -> Reply:
    paths = workspace.uploads.paths(files)

    def work(_: Progress) -> Reply:
        with unpacked(paths, workspace.scratch.private) as (source, folder):
            plan = workspace.registry.preview(source, within=folder)
        rows = sorted(plan.rows, key=lambda row: row.action != "question")[:_MOST_ROWS]
        return shown("preview", plan=plan, rows=rows)

    return workspace.jobs.start(work)


@router.post("/enrol/many")
def enrol_many(workspace: Visit, files: Files) -> Reply:
    paths = workspace.uploads.paths(files)

    def work(progress: Progress) -> Reply:
        with unpacked(paths, workspace.scratch.private) as (source, folder):
            outcome = workspace.registry.enroll_from(source, within=folder, progress=progress)
        return shown("enrolled_many", outcome=outcome)

    return workspace.jobs.start(work)


@router.get("/transfer")
def transfer_form(request: Request) -> HTMLResponse:
    return page(request, "transfer")


@router.post("/transfer/export")
def export(workspace: Visit, kind: Annotated[Literal["zip", "xlsx", "csv"], Form()]) -> Reply:
    registry, name = workspace.registry, f"petid-gallery-{date.today()}.{kind}"

    def work(progress: Progress) -> Reply:
        if kind == "zip":
            return workspace.downloads.file(
                name, lambda path: registry.export_to(path, progress=progress)
            )
        columns, rows = gallery_table(registry.gallery.pets())
        return workspace.downloads.file(name, lambda path: write_table(path, columns, rows))

    return workspace.jobs.start(work)


@router.post("/transfer/import")
def import_archive(workspace: Visit, files: Files, remove: Text = "", restore: Text = "") -> Reply:
    if not (paths := workspace.uploads.paths(files)):
        raise InputError("there is no zip yet; choose one that petid exported")

    def work(progress: Progress) -> Reply:
        summary = workspace.registry.import_from(
            paths[0], apply_removals=bool(remove), restore_erased=bool(restore), progress=progress
        )
        return shown("imported", summary=summary)

    return workspace.jobs.start(work)
