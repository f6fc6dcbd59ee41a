"""A command's form for a file, filled in with guesses, earlier choices or a refusal."""

from fastapi import Request, Response

from bedside.studies.preview import Column
from bedside.web import steps, work
from bedside.web.choices import first_guesses
from bedside.web.commands import WebCommand
from bedside.web.fields import READING
from bedside.web.job_service import service_of
from bedside.web.refusals import UNUSABLE
from bedside.web.rendering import page, visitor_of
from bedside.web.shelf import Shelf
from bedside.web.store import Choices, Held, Item, Upload
from bedside.web.wording import blamed


async def file_form(
    request: Request,
    upload: Upload,
    command: WebCommand,
    choices: Choices | None = None,
    message: str = "",
) -> Response:
    service = service_of(request)
    reach = service.store.within_reach(visitor_of(request))
    held = [file for file in reach if file.item.id != upload.id]
    columns, sheets = await _columns(request, upload), []
    if upload.problem or (upload.preview and upload.preview.origin.format == "Excel"):
        sheets = await service.quick.run(work.sheets, upload.path)
    is_guessed = (
        choices is None
        and command.name not in upload.choices
        and "after" not in request.query_params
    )
    if choices is None:
        choices = _opening_choices(request, upload, command, columns, held)
    message = upload.problem or message
    fields = command.fields if columns else READING
    shown = {
        field.name for field in fields if field.kind != "sheet" or sheets or choices.get(field.name)
    }
    return page(
        request,
        "file.html",
        UNUSABLE if message else 200,
        upload=upload,
        command=command,
        columns=columns,
        sheets=sheets,
        is_asked="command" in request.query_params,
        choices=choices,
        is_guessed=is_guessed
        and any(field.guess and choices.get(field.name) for field in command.fields),
        message=message,
        blamed=[name for name in blamed(message, command, choices) if name in shown],
        reading=READING,
        held=held,
    )


async def _columns(request: Request, upload: Upload) -> tuple[Column, ...]:
    """A network's variables stand for columns."""
    if upload.kind == "table":
        return upload.preview.columns if upload.preview else ()
    states = await service_of(request).quick.run(work.network_states, upload.path)
    return tuple(Column(name, "categories", 0, len(own), own) for name, own in states.items())


def _opening_choices(
    request: Request,
    upload: Upload,
    command: WebCommand,
    columns: tuple[Column, ...],
    held: list[Held],
) -> Choices:
    store, asked = service_of(request).store, request.query_params
    guesses = first_guesses(command, upload.preview) if upload.preview else {}
    models = [file.item.id for file in held if file.kind == "model"]
    guesses |= {
        field.name: models[:1] for field in command.main if field.kind == "model" and field.required
    }
    if after := asked.get("after"):
        names = {column.name for column in columns}
        choices = steps.carried(store.get(after, Item), command, upload, names, guesses)
    else:
        newest = Shelf(store, visitor_of(request)).newest_models(upload, command)
        choices = upload.choices.get(command.name, guesses) | newest
    choices |= {f.name: asked.getlist(f.name) for f in command.main if f.name in asked}
    return choices | {field.name: upload.reading.get(field.name, []) for field in READING}
