"""The pages from an upload to its report."""

import asyncio
import io
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from starlette.responses import HTMLResponse

from bedside.commands.out_folder import MANUSCRIPT
from bedside.errors import InputError
from bedside.web import examples, steps
from bedside.web.choices import likely_command
from bedside.web.commands import COMMANDS, FILELESS
from bedside.web.fileless import fileless_form
from bedside.web.forms import file_form
from bedside.web.guard import REPORT_POLICY
from bedside.web.job_service import download, form_of, require, service_of
from bedside.web.kept import lasting
from bedside.web.refusals import UNUSABLE, Refusal, gone
from bedside.web.rendering import go_to, page, visitor_of, wants_part
from bedside.web.reports import reworded_manuscript, reworded_report
from bedside.web.store import Item, Job, Upload, cancel

router = APIRouter(include_in_schema=False)


@router.get("/")
async def home(request: Request) -> Response:
    service = service_of(request)
    # The workers start while the user looks for a file.
    await asyncio.gather(service.quick.warm(), service.slow.warm())
    return _home(request)


def _home(request: Request, status: int = 200, message: str = "") -> Response:
    service = service_of(request)
    return page(
        request,
        "home.html",
        status,
        message=message,
        examples=examples.EXAMPLES,
        served=service.served,
    )


@router.api_route("/forms/{name}", methods=["GET", "POST"])
async def ask(request: Request, name: str, after: str = "") -> Response:
    """A question from the first page, or a step that needs another file."""
    if name in FILELESS:
        return await fileless_form(request, FILELESS[name])
    if name not in COMMANDS:
        raise gone()
    return page(
        request,
        "question.html",
        command=COMMANDS[name],
        model=service_of(request).store.get(after, Item) if after else None,
        asked=_asked(name, after),
        examples={key: each for key, each in examples.EXAMPLES.items() if each[0] == name},
    )


def _asked(command: str, after: str) -> str:
    return urlencode({"command": command} | ({"after": after} if after else {}))


@router.post("/files")
async def add_file(request: Request, command: str = "", after: str = "") -> Response:
    try:
        async with form_of(request) as form:
            upload = await service_of(request).receive(visitor_of(request), form.get("file"))
    except InputError as error:
        return _home(request, UNUSABLE, str(error))
    except Refusal as refusal:
        return _home(request, refusal.status_code, refusal.detail)
    if command in COMMANDS and upload.kind == "model" and COMMANDS[command].takes_model:
        return go_to(request, f"/forms/{command}?after={upload.id}")
    if command in COMMANDS and upload.kind == "table":
        return go_to(request, f"/files/{upload.id}?{_asked(command, after)}#question")
    return go_to(request, f"/files/{upload.id}")


@router.post("/examples/{name}")
async def take_example(request: Request, name: str) -> Response:
    if name not in examples.EXAMPLES:
        raise gone()
    command, example = examples.EXAMPLES[name]
    service = service_of(request)
    data = await service.quick.run(examples.content, example)
    upload = await service.store.receive(
        visitor_of(request), example.file, io.BytesIO(data), len(data)
    )
    service.remember(upload, COMMANDS[command], example.choices)
    return go_to(request, f"/files/{upload.id}")


@router.get("/files/{id}")
async def show_file(request: Request, id: str, command: str = "") -> Response:
    service = service_of(request)
    upload = service.store.get(id, Upload)
    suited = [name for name, each in COMMANDS.items() if each.takes == upload.kind]
    if upload.kind != "table" and command not in suited:
        return go_to(request, f"/calculator/{upload.id}")
    await service.look_at(upload, upload.reading)
    if command not in suited:
        shape = upload.preview.shape if upload.preview else "table"
        command = next(reversed(upload.choices), likely_command(shape))
    return await file_form(request, upload, COMMANDS[command])


@router.post("/files/{id}/{name}")
async def run(request: Request, id: str, name: str, asked: bool = False) -> Response:
    service = service_of(request)
    upload = service.store.get(id, Upload)
    if name not in COMMANDS or COMMANDS[name].takes != upload.kind or upload.visitor is None:
        raise gone()
    command, choices, upload = COMMANDS[name], None, await lasting(request, upload)
    id = upload.id
    try:
        async with form_of(request) as form:
            choices = await service.choices(upload.visitor or "", command.fields, form)
            read_only = "read" in form
        if was_readable := not upload.problem:
            service.remember(upload, command, choices)
        await service.look_at(upload, choices)
        if read_only or upload.problem:
            # Another sheet may suit another form, unless the user has come to this one.
            return go_to(request, f"/files/{id}" + f"?command={name}" * (asked or was_readable))
        service.remember(upload, command, choices)
        require(command.fields, choices)
        job = service.start(service.store.get(id, Upload), command, choices)
    except (InputError, Refusal) as error:
        return await file_form(
            request, upload, command, choices, getattr(error, "detail", str(error))
        )
    return go_to(request, f"/jobs/{job.id}")


@router.get("/jobs/{id}")
async def show_job(request: Request, id: str) -> Response:
    job = service_of(request).store.get(id, Job)
    if job.active:
        return page(request, "running.html", job=job)
    if job.product is None:
        return await _form_of_study(request, job, job.message or "The work was cancelled.")
    return _result(request, job, "", "")


@router.get("/jobs/{id}/choices")
async def change_choices(request: Request, id: str) -> Response:
    return await _form_of_study(request, service_of(request).store.get(id, Job))


async def _form_of_study(request: Request, job: Job, message: str = "") -> Response:
    """With the study's own choices, and its file read as it was then."""
    service = service_of(request)
    service.store.check(job.upload)
    upload = await service.as_read(job.upload, job.choices)
    return await file_form(request, upload, COMMANDS[job.command], job.choices, message)


@router.post("/jobs/{id}")
async def move_threshold(request: Request, id: str) -> Response:
    job = service_of(request).store.get(id, Job)
    async with form_of(request) as form:
        return _result(request, job, str(form.get("model")), str(form.get("step")))


def _result(request: Request, job: Job, model: str, step: str) -> Response:
    if job.product is None:
        raise gone()
    explorer = None
    if decisions := job.product.decisions:
        names = {str(place): name for place, name in enumerate(decisions.curves)}
        places = {str(place): place for place in range(len(decisions.thresholds))}
        chosen, at = names.get(model, names["0"]), places.get(step, decisions.start)
        explorer = {
            "all": decisions,
            "model": chosen,
            "step": at,
            "at": {name: decisions.at(name, at) for name in names.values()},
        }
    template = "decision.html" if explorer and wants_part(request) else "result.html"
    return page(request, template, job=job, explorer=explorer, offers=steps.offers(job))


@router.post("/jobs/{id}/cancel")
async def cancel_job(request: Request, id: str) -> Response:
    store = service_of(request).store
    job = store.get(id, Job)
    await cancel(job)
    if job.state != "cancelled":
        return go_to(request, f"/jobs/{id}")
    await store.remove(lambda item: item is job)
    return go_to(request, f"/files/{job.upload.id}?command={job.command}#question")


@router.get("/jobs/{id}/report")
async def show_report(request: Request, id: str) -> Response:
    job = service_of(request).store.get(id, Job)
    if "report.html" not in job.files:
        raise gone()
    headers = {"Content-Security-Policy": REPORT_POLICY}
    report = await asyncio.to_thread((job.folder / "report.html").read_text, "utf-8")
    return HTMLResponse(reworded_report(report, COMMANDS[job.command]), headers=headers)


@router.get("/jobs/{id}/files/{name:path}")
async def download_file(request: Request, id: str, name: str) -> Response:
    """As the API gives it, but for the wording of the reports."""
    job = service_of(request).store.get(id, Job)
    stored, command = download(job, name), COMMANDS[job.command]
    if name not in ("report.html", MANUSCRIPT):
        return stored

    def content() -> str | bytes:
        if name == MANUSCRIPT:
            return reworded_manuscript((job.folder / name).read_bytes(), command)
        return reworded_report((job.folder / name).read_text("utf-8"), command)

    return Response(await asyncio.to_thread(content), headers=stored.headers)
