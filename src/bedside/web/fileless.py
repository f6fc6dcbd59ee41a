"""The page and the route of each command that takes no file."""

import re
from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import APIRouter, Request, Response

from bedside.errors import InputError
from bedside.web import shells, work
from bedside.web.choices import flags_of, options_of
from bedside.web.commands import FILELESS, WebCommand
from bedside.web.job_service import form_of, service_of
from bedside.web.refusals import UNUSABLE, gone
from bedside.web.rendering import page, visitor_of
from bedside.web.routes import multipart, refuse_unknown

router = APIRouter()


@router.api_route("/forms/{name}", methods=["GET", "POST"], include_in_schema=False)
async def show_form(request: Request, name: str) -> Response:
    if name not in FILELESS:
        raise gone()
    command, service = FILELESS[name], service_of(request)
    async with form_of(request) as form:
        choices = await service.choices(visitor_of(request), command.fields, form)
        wants_report = "report" in form
    answer, message, line = None, "", ""
    if request.method == "POST":
        try:
            options = options_of(command.fields, choices)
            answer = await service.quick.run(work.answer, name, options)
            line = shells.joined(["bedside", name, *flags_of(command, options)])
        except InputError as error:
            message = str(error)
    if answer and wants_report:
        saving = {"Content-Disposition": 'attachment; filename="report.html"'}
        return Response(answer.html, media_type="text/html", headers=saving)
    return page(
        request,
        "fileless.html",
        UNUSABLE if message else 200,
        command=command,
        choices=choices,
        message=message,
        blamed=set(re.findall(r"--[a-z\d-]*[a-z\d]", message)),
        answer=answer,
        command_line=line,
    )


def _answerer(command: WebCommand) -> Callable[[Request], Awaitable[Response]]:
    async def answer(request: Request) -> Response:
        service, fields = service_of(request), command.api_fields
        async with form_of(request) as form:
            refuse_unknown(form, fields)
            choices = await service.choices(visitor_of(request), fields, form)
        found = await service.quick.run(work.answer, command.name, options_of(fields, choices))
        return Response(found.json, media_type="application/json")

    return answer


for _command in FILELESS.values():
    router.post(
        f"/api/{_command.name}",
        name=_command.name,
        description=f"What `bedside {_command.name} --json` prints. {_command.form.question}",
        response_model=dict[str, Any],
        openapi_extra=multipart(_command.api_fields, with_file=False),
    )(_answerer(_command))
