"""The page and the route of each command that takes no file."""

import io
from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import APIRouter, Request, Response

from bedside.errors import InputError, listing
from bedside.web import work
from bedside.web.choices import fileless_line, options_of
from bedside.web.commands import FILELESS, WebCommand
from bedside.web.job_service import form_of, require, service_of
from bedside.web.refusals import UNUSABLE
from bedside.web.rendering import go_to, page, visitor_of
from bedside.web.reports import reworded_report
from bedside.web.routes import multipart, refuse_unknown
from bedside.web.wording import blamed

router = APIRouter()


async def fileless_form(request: Request, command: WebCommand) -> Response:
    """Nothing is kept, so each button works the answer out again, from the same seed."""
    service, name = service_of(request), command.name
    async with form_of(request) as form:
        choices = await service.choices(visitor_of(request), command.fields, form)
        wanted = "report.html" if "report" in form else str(form.get("download", ""))
        step = next((each for each in command.form.steps if each.command == form.get("then")), None)
    answer, message, line = None, "", ""
    if request.method == "POST":
        try:
            require(command.fields, choices)
            options = options_of(command.fields, choices)
            if wanted:
                return await _download(request, command, options, wanted)
            if step and step.file:
                data = await service.quick.run(work.fileless_file, name, options, step.file)
                upload = await service.store.receive(
                    visitor_of(request), step.file, io.BytesIO(data), len(data)
                )
                return go_to(request, f"/files/{upload.id}?command={step.command}#question")
            answer = await service.quick.run(work.answer, name, options)
            line = fileless_line(command, options)
        except InputError as error:
            message = str(error)
    return page(
        request,
        "fileless.html",
        UNUSABLE if message else 200,
        command=command,
        choices=choices,
        message=message,
        blamed=blamed(message, command, choices),
        answer=answer,
        command_line=line,
    )


async def _download(
    request: Request, command: WebCommand, options: dict[str, Any], file: str
) -> Response:
    if file not in (known := ["report.html", *command.form.downloads]):
        raise InputError(f"There is no file {listing([file])}. Choose from {listing(known)}.")
    data = await service_of(request).quick.run(work.fileless_file, command.name, options, file)
    if file == "report.html" and not request.url.path.startswith("/api/"):
        data = reworded_report(data.decode(), command).encode()
    saving = {"Content-Disposition": f'attachment; filename="{file}"'}
    return Response(data, media_type=f"text/{file.rpartition('.')[2]}", headers=saving)


def _answerer(command: WebCommand) -> Callable[..., Awaitable[Response]]:
    async def answer(request: Request, download: str = "") -> Response:
        service, fields = service_of(request), command.api_fields
        async with form_of(request) as form:
            refuse_unknown(form, fields)
            choices = await service.choices(visitor_of(request), fields, form)
        require(fields, choices)
        options = options_of(fields, choices)
        if download:
            return await _download(request, command, options, download)
        found = await service.quick.run(work.answer, command.name, options)
        return Response(found.json, media_type="application/json")

    return answer


for _command in FILELESS.values():
    router.post(
        f"/api/{_command.name}",
        name=_command.name,
        description=f"What `bedside {_command.name} --json` prints, or the file that `download` "
        f"names. {_command.form.question}",
        response_model=dict[str, Any],
        openapi_extra=multipart(_command.api_fields, with_file=False),
    )(_answerer(_command))
