"""What can be done with the files and studies that the app holds: rename, repeat and delete."""

from fastapi import APIRouter, Request, Response

from bedside.errors import InputError, printable
from bedside.web.commands import COMMANDS
from bedside.web.fields import READING
from bedside.web.job_service import form_of, service_of
from bedside.web.refusals import Refusal
from bedside.web.rendering import go_to, visitor_of
from bedside.web.store import LONGEST_TITLE, Job, Stored, Upload

_LAYOUT = ("sheet", "header", "separator", "encoding")

router = APIRouter(include_in_schema=False)


def own(request: Request, id: str, kind: type[Stored]) -> Stored:
    """An address lets its holder look, but only the owner may rename or delete."""
    store = service_of(request).store
    item = store.find(id, kind)
    if item.visitor is None:
        raise Refusal(403, "The served model stays until the server stops.")
    if not store.owns(visitor_of(request), item):
        raise Refusal(
            403, "Only the browser that brought a file can rename or delete it, or its studies."
        )
    return item


async def _own_copy(request: Request, upload: Upload) -> Upload:
    """A study is listed for the owner of its file, who must not be shown another's patients."""
    store = service_of(request).store
    if store.owns(visitor_of(request), store.get(upload.id, Upload)):
        return await lasting(request, upload)
    return await store.copy(upload, visitor_of(request))


async def lasting(request: Request, upload: Upload) -> Upload:
    """A file that came with a program's job goes with that job, so a browser studies a copy."""
    if upload.sent_for is None:
        return upload
    return await service_of(request).store.copy(upload, visitor_of(request))


async def _rename(request: Request, item: Upload | Job) -> None:
    async with form_of(request) as form:
        title = " ".join(printable(str(form.get("title", ""))).split())
    if not 0 < len(title) <= LONGEST_TITLE:
        raise InputError(f"A name needs from 1 to {LONGEST_TITLE} characters.")
    store = service_of(request).store
    store.check(item)
    item.title = title
    store.save(item)


@router.post("/files/{id}/rename")
async def rename_file(request: Request, id: str) -> Response:
    upload = own(request, id, Upload)
    await _rename(request, upload)
    return go_to(request, f"/files/{id}" if upload.kind == "table" else "/")


@router.post("/jobs/{id}/rename")
async def rename_study(request: Request, id: str) -> Response:
    await _rename(request, own(request, id, Job))
    return go_to(request, f"/jobs/{id}")


@router.post("/files/{id}/delete")
async def delete_file(request: Request, id: str) -> Response:
    upload = own(request, id, Upload)
    await service_of(request).store.remove(lambda item: item is upload)
    return go_to(request, "/")


@router.post("/jobs/{id}/delete")
async def delete_study(request: Request, id: str) -> Response:
    job = own(request, id, Job)
    await service_of(request).store.remove(lambda item: item is job)
    return go_to(request, "/")


@router.post("/delete")
async def delete_everything(request: Request) -> Response:
    store, visitor = service_of(request).store, visitor_of(request)
    await store.remove(lambda item: store.owns(visitor, item))
    return go_to(request, "/")


@router.post("/files/{id}/reading", status_code=204)
async def keep_reading(request: Request, id: str) -> None:
    """How to read a file, as typed into a form that is being left unsent."""
    service = service_of(request)
    upload = service.store.get(id, Upload)
    async with form_of(request) as form:
        reading = await service.choices(visitor_of(request), READING, form)
    await service.look_at(upload, reading)


@router.post("/jobs/{id}/again")
async def run_again(request: Request, id: str) -> Response:
    """A study's choices on another file: one that is sent, or one that is here already."""
    service, visitor = service_of(request), visitor_of(request)
    earlier = service.store.get(id, Job)
    command, choices = COMMANDS[earlier.command], dict(earlier.choices)
    present = service.store.titles(choices)
    for field in command.fields:
        values = choices.get(field.name, [])
        if field.names_file(values) and not all(id in present for id in values):
            raise InputError(
                f'The file that "{earlier.title}" used for "{field.label}" is no longer here. '
                'Open that study, press "Change the choices", and choose another.'
            )
    async with form_of(request) as form:
        if isinstance(sent := form.get("upload"), str):
            service.store.check(upload := own(request, sent, Upload))
            upload = await lasting(request, upload)
            # This file is laid out as it was just read, whatever the earlier one was like.
            choices = {name: each for name, each in choices.items() if name not in _LAYOUT}
            choices |= upload.reading
        else:
            upload = await service.receive(visitor, form.get("file"))
    tables = [field.name for field in command.main if field.kind == "table"]
    if (earlier.upload.kind, upload.kind) == ("network", "table") and tables:
        # The network stays, and it is the patients who are new.
        choices[tables[0]], upload = [upload.id], await _own_copy(request, earlier.upload)
    if upload.kind != earlier.upload.kind:
        raise InputError(
            f'"{earlier.title}" was run on a {earlier.upload.kind}, and "{upload.name}" is a '
            f"{upload.kind}. Choose another file."
        )
    if upload.kind == "table":
        await service.look_at(upload, choices)
    service.remember(upload, command, choices)
    job = service.start(upload, command, choices, earlier)
    return go_to(request, f"/jobs/{job.id}")
