"""The API for programs. Its description at /openapi.json follows from the table of commands."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import Annotated, Any, Literal
from urllib.parse import quote

import pydantic
from fastapi import APIRouter, Request, Response
from starlette.datastructures import FormData

from bedside.commands.predict.calculator import at_horizon, patient_risks
from bedside.commands.predict.patients import PatientRisk
from bedside.errors import InputError, listing
from bedside.version import __version__
from bedside.web import work
from bedside.web.choices import options_of
from bedside.web.commands import COMMANDS, WebCommand
from bedside.web.fields import Field
from bedside.web.job_service import download, form_of, require, service_of
from bedside.web.kept import own
from bedside.web.refusals import Refusal
from bedside.web.store import Job, Upload, identifier

MOST_ROWS = 10_000
MOST_EXPLAINED_ROWS = 100
# Handing over to a thread takes longer than a few patients' risks do.
_MOST_INLINE_BYTES = 4096
_JSON = "application/json"
_TYPES: dict[str, dict[str, Any]] = {
    "integer": {"type": "integer"},
    "number": {"type": "number"},
    "flag": {"type": "boolean"},
    "table": {"type": "string", "format": "binary"},
    "model": {"type": "string", "format": "binary"},
}


class Problem(pydantic.BaseModel):
    detail: str


class Patients(pydantic.BaseModel, extra="forbid"):
    rows: Annotated[
        list[dict[str, Any]],
        pydantic.Field(
            min_length=1,
            max_length=MOST_ROWS,
            description="Each patient's values by feature. null is a missing value.",
        ),
    ]
    explain: Annotated[bool, pydantic.Field(description="Add intervals and reasons.")] = False
    horizon: Annotated[
        str | float | None,
        pydantic.Field(description="For a time to an event, another time to give the risk by."),
    ] = None


class Predictions(pydantic.BaseModel):
    outcome: str
    labels: tuple[str, ...]
    predictions: list[PatientRisk]


class Progress(pydantic.BaseModel):
    label: str
    done: int
    total: int


class JobStatus(pydantic.BaseModel):
    id: str
    state: Literal["queued", "running", "done", "failed", "cancelled"]
    progress: Progress | None
    detail: str | None
    command_line: str
    files: dict[str, str]


router = APIRouter(responses={"4XX": {"model": Problem, "description": "Why it was refused"}})


def multipart(fields: Iterable[Field], with_file: bool = True) -> dict[str, Any]:
    properties, required = (
        {"file": _TYPES["table"] | {"description": "The table, or for query the network."}},
        ["file"],
    )
    if not with_file:
        properties, required = {}, []
    for field in fields:
        words = [f"{field.label.rstrip('?')}.", field.hint]
        words += ["Comma-separated, or the field repeated."] if field.is_list else []
        if field.kind == "tiers":
            words.append("Repeated for each period, its columns comma-separated.")
        words += [f"From {listing(field.choices, 99)}."] if field.choices else []
        schema = _TYPES.get(field.kind, {"type": "string"})
        properties[field.name] = schema | {"description": " ".join(filter(None, words))}
        required += [field.name] if field.required else []
    schema = {"type": "object", "properties": properties, "required": required}
    return _body("multipart/form-data", schema)


def _body(kind: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {kind: {"schema": schema}}}}


def refuse_unknown(form: FormData, fields: list[Field]) -> None:
    known = ["file", *(field.name for field in fields)]
    if unknown := [name for name in form if name not in known]:
        raise InputError(f"There is no field {listing(unknown)}. Use {listing(known, 99)}.")
    if len(form.getlist("file")) > 1:
        raise InputError('Send one "file" in each request.')


@router.get("/healthz")
async def healthz() -> dict[str, str]:
    """Whether the server is up. It needs no token."""
    return {"status": "ok", "version": __version__}


@router.post(
    "/api/predict",
    response_model=Predictions,
    openapi_extra=_body(_JSON, Patients.model_json_schema()),
)
async def predict(request: Request) -> Response:
    """Each row's risk from the model that was given with --model-file."""
    if (model := service_of(request).model) is None:
        raise Refusal(404, "No risk model is served. Start the server with --model-file FILE.")
    body = await request.body()

    def answer() -> str:
        asked = _patients(body)
        risks = patient_risks(at_horizon(model, asked.horizon), asked.rows, explain=asked.explain)
        found = Predictions(outcome=model.outcome, labels=model.labels, predictions=risks)
        return found.model_dump_json()

    few = len(body) <= _MOST_INLINE_BYTES
    return Response(answer() if few else await asyncio.to_thread(answer), media_type=_JSON)


def _patients(body: bytes) -> Patients:
    try:
        asked = Patients.model_validate_json(body)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "The request"
        raise InputError(
            f'{place}: {first["msg"]}. Send JSON such as {{"rows": [{{"age": 71, "sex": null}}]}}.'
        ) from None
    if asked.explain and len(asked.rows) > MOST_EXPLAINED_ROWS:
        raise InputError(
            f"At most {MOST_EXPLAINED_ROWS} rows are explained at once. Send more as a file, to "
            "/api/jobs/predict."
        )
    if len(asked.rows) * len(set().union(*asked.rows)) > 100 * MOST_ROWS:
        raise InputError(
            f"The rows have over {100 * MOST_ROWS:,} cells. Send a file to /api/jobs/predict."
        )
    return asked


def _answerer(name: str, fields: list[Field]) -> Callable[[Request], Awaitable[Response]]:
    async def answer(request: Request) -> Response:
        service = service_of(request)
        service.quick.refuse_if_full()
        async with service.store.passing() as visitor:
            async with form_of(request) as form:
                refuse_unknown(form, fields)
                choices = await service.choices(visitor, fields, form)
                require(fields, choices)
                upload = await service.receive(visitor, form.get("file"))
            paths = {key: held.path for key, held in service.files(fields, choices).items()}
            options = options_of(fields, choices) | paths
            text = await service.quick.run(work.study_json, name, upload.path, options)
        return Response(text, media_type=_JSON)

    return answer


def _starter(command: WebCommand) -> Callable[[Request, Response], Awaitable[JobStatus]]:
    fields = command.api_fields
    models = [field.name for field in command.main if field.kind == "model" and field.required]

    async def start(request: Request, response: Response) -> JobStatus:
        service, visitor = service_of(request), identifier()
        service.slow.refuse_if_full()
        try:
            async with form_of(request) as form:
                refuse_unknown(form, fields)
                choices = await service.choices(visitor, fields, form)
                require(fields, choices)
                upload = await service.receive(visitor, form.get("file"))
            for name in set(models) - choices.keys():
                if service.served is None:
                    raise InputError(f'Send a model.bedside in the multipart field "{name}".')
                choices[name] = [service.served.id]
            job = service.start(upload, command, choices)
        except BaseException:
            await service.store.remove(lambda item: item.visitor == visitor)
            raise
        for sent in service.store.of(visitor, Upload):
            if sent.visitor == visitor:
                sent.sent_for = job.id
                service.store.save(sent)
        response.headers["Location"] = f"/api/jobs/{job.id}"
        return _status(job)

    return start


def _add_routes(command: WebCommand) -> None:
    name = command.name
    if command.form.immediate:
        fields = [field for field in command.api_fields if field.name != "figures"]
        router.post(
            f"/api/{name}",
            name=name,
            description=f"What `bedside {name} --json` prints. The file is deleted before the "
            "answer is sent.",
            response_model=dict[str, Any],
            openapi_extra=multipart(fields),
        )(_answerer(name, fields))
    router.post(
        f"/api/jobs/{name}",
        status_code=202,
        name=f"start_{name}",
        description=f"Start `bedside {name}`. {command.form.question}",
        openapi_extra=multipart(command.api_fields),
    )(_starter(command))


for _command in COMMANDS.values():
    _add_routes(_command)


@router.get("/api/jobs/{id}")
async def job_status(request: Request, id: str) -> JobStatus:
    """How far a job has come; then the address of each of its files, or why it failed."""
    return _status(service_of(request).store.get(id, Job))


@router.get("/api/jobs/{id}/files/{name:path}", response_class=Response)
async def job_file(request: Request, id: str, name: str) -> Response:
    """One of the files that the command would write with --out."""
    return download(service_of(request).store.get(id, Job), name)


@router.delete("/api/jobs/{id}", status_code=204)
async def delete_job(request: Request, id: str) -> None:
    """Stop a job, and delete its results and the files that were sent with it."""
    store = service_of(request).store
    job = store.find(id, Job)
    # A program's job is its holder's. One that a browser started is that browser's alone.
    if job.upload.sent_for != id:
        own(request, id, Job)
    await store.remove(
        lambda item: item is job or (isinstance(item, Upload) and item.sent_for == id)
    )


def _status(job: Job) -> JobStatus:
    label, done, total = job.progress
    return JobStatus(
        id=job.id,
        state=job.state,
        progress=Progress(label=label, done=done, total=total) if job.active else None,
        detail=job.message or None,
        command_line=job.command_line,
        files={name: f"/api/jobs/{job.id}/files/{quote(name)}" for name in job.files},
    )
