"""What a result leads to, and what the next form takes over from it."""

from dataclasses import dataclass

from fastapi import APIRouter, Request, Response

from bedside.commands.declaration import NextStep
from bedside.web.commands import COMMANDS, WebCommand
from bedside.web.fields import READING, Field
from bedside.web.job_service import service_of
from bedside.web.refusals import gone
from bedside.web.rendering import go_to, visitor_of
from bedside.web.store import Choices, Item, Job, Upload

router = APIRouter(include_in_schema=False)


@dataclass(frozen=True)
class Offer:
    label: str
    address: str
    makes_file: bool
    """It is then a button, since following a link must change nothing."""


def offers(job: Job) -> list[Offer]:
    found = []
    for step in _open_steps(job):
        if step.file:
            address = f"/jobs/{job.id}/then/{step.command}"
        elif step.on_new_file:
            address = f"/forms/{step.command}?after={job.id}"
        else:
            address = _form_address(job.upload, step, job)
        found.append(Offer(step.label, address, step.file is not None))
    return found


def _open_steps(job: Job) -> list[NextStep]:
    learnt = job.product.learnt if job.product else {}
    if any(f.guess == "versions" and f.name in job.choices for f in COMMANDS[job.command].fields):
        # The commands that follow cannot read several versions of one value.
        return []
    return [
        step
        for step in COMMANDS[job.command].form.steps
        if (step.file is None or step.file in job.files) and learnt.keys() >= {*step.takes.values()}
    ]


def _form_address(upload: Upload, step: NextStep, job: Job) -> str:
    return f"/files/{upload.id}?command={step.command}&after={job.id}#question"


@router.post("/jobs/{id}/then/{name}")
async def study_a_result(request: Request, id: str, name: str) -> Response:
    store = service_of(request).store
    job = store.get(id, Job)
    step = next((step for step in _open_steps(job) if step.command == name), None)
    if step is None or step.file is None:
        raise gone()
    with (job.folder / step.file).open("rb") as file:
        upload = await store.receive(visitor_of(request), step.file, file, job.files[step.file])
    return go_to(request, _form_address(upload, step, job))


def carried(
    earlier: Item, command: WebCommand, upload: Upload, columns: set[str], guesses: Choices
) -> Choices:
    """The guesses, overruled by an earlier study's choices and the model that it made or used."""
    choices = dict(guesses)
    if model := _model_of(earlier) if command.takes_model else []:
        for field in command.fields:
            if field.kind == "model":
                choices[field.name] = model
            elif field.guess != "outcome":
                # The model knows its event and its horizon, and makes its own risks.
                choices.pop(field.name, None)
    if not (isinstance(earlier, Job) and earlier.product):
        return choices
    same_file = earlier.upload.id == upload.id
    before = {field.name: field for field in COMMANDS[earlier.command].fields}
    for field in command.fields:
        values = earlier.choices.get(field.name, [])
        if field in READING or field.name not in before or (model and field.guess == "risks"):
            continue
        if field.kind in ("column", "columns"):
            if set(values) <= columns and (values or same_file):
                choices[field.name] = values[: None if field.is_list else 1]
        elif same_file and _means_the_same(field, before[field.name]):
            choices[field.name] = values
    for step in _open_steps(earlier):
        if step.command == command.name:
            choices |= {name: [earlier.product.learnt[key]] for name, key in step.takes.items()}
    return {name: values for name, values in choices.items() if values}


def _means_the_same(one: Field, other: Field) -> bool:
    return (one.label, one.choices) == (other.label, other.choices)


def _model_of(item: Item) -> list[str]:
    if not isinstance(item, Job):
        return [item.id] if isinstance(item, Upload) and item.kind == "model" else []
    if "model.bedside" in item.files:
        return [item.id]
    fields = (field for field in COMMANDS[item.command].fields if field.kind == "model")
    return next((item.choices[field.name] for field in fields if field.name in item.choices), [])
