"""What pages and the API both do: take files in, and run jobs on them."""

import asyncio
import logging
import sys
import tempfile
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request
from starlette.responses import FileResponse

import bedside
from bedside.commands.predict.calculator import patient_risks
from bedside.commands.predict.model import RiskModel
from bedside.commands.query.loading import load_network
from bedside.errors import InputError, listing
from bedside.studies.preview import Preview
from bedside.web import tiers, work
from bedside.web.choices import command_line, options_of
from bedside.web.commands import COMMANDS, WebCommand
from bedside.web.fields import READING, Field
from bedside.web.guard import too_large
from bedside.web.pool import Pool
from bedside.web.refusals import Refusal, gone, trace
from bedside.web.settings import Settings
from bedside.web.store import Choices, Held, Job, Store, Upload, kind_of
from bedside.web.workspace import Workspace
from bedside.web.workspace_folder import WorkspaceFolder, digest

_MOST_FIELDS, _LONGEST_FIELD = 3000, 100_000
# A browser sends a part for each chooser of a file, even an empty one.
_MOST_FILES = 1 + max(sum(field.takes_file for field in each.fields) for each in COMMANDS.values())
_LONGEST_SWEEP_SECONDS = 30
_IMMEDIATE = [name for name, command in COMMANDS.items() if command.form.immediate]
_WORK = ("bedside.web.work", *(f"bedside.commands.{name}.function" for name in _IMMEDIATE))

logger = logging.getLogger("bedside.web")


class JobService:
    """Two pools, so that reading a file or moving a slider never waits behind a long study."""

    store: Store
    quick: Pool
    slow: Pool
    served: Upload | None = None

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.model = _served_model(settings.model_file)
        self.workspace = WorkspaceFolder(settings.workspace) if settings.workspace else None

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        settings = self.settings
        with tempfile.TemporaryDirectory(prefix="bedside-", ignore_cleanup_errors=True) as folder:
            root = Path(folder)
            kept = self.workspace
            self.store = Workspace(settings, root, kept) if kept else Store(settings, root)
            kept_in = (kept.files, kept.studies) if kept else ()
            for item in self.store.damaged():
                print(f"An entry is damaged. {item.damage}", file=sys.stderr)
            self.quick = Pool(
                settings,
                root,
                seconds=min(settings.quick_seconds, 60 * settings.max_minutes),
                overtime="The work took too long for a request to wait on it. Use a smaller file, "
                "or send a long study to /api/jobs.",
                modules=_WORK,
                kept_in=kept_in,
            )
            self.slow = Pool(
                settings,
                root,
                seconds=60 * settings.max_minutes,
                overtime=f"The work took longer than its limit of {settings.max_minutes:g} "
                "minutes. Ask for less, or start the server with a larger --max-minutes.",
                niceness=10,
                modules=(*_WORK, "bedside.report.chart.preview"),
                kept_in=kept_in,
            )
            if path := settings.model_file:
                # A copy, so that every route serves the same model even if the file is replaced.
                name = path.name if self.model is None else f"{path.stem}.bedside"
                with path.open("rb") as file:
                    # Known by its content, so that links and kept choices outlive a restart.
                    self.served = await self.store.receive(None, name, file, 0, digest(path))
            sweeper = asyncio.create_task(self._sweep())
            try:
                yield
            finally:
                sweeper.cancel()
                await self.store.close()
                await asyncio.gather(self.quick.close(), self.slow.close())
                if kept:
                    kept.close()

    async def _sweep(self) -> None:
        while True:
            await asyncio.sleep(min(_LONGEST_SWEEP_SECONDS, 6 * self.settings.keep_minutes))
            await self.store.sweep()

    async def receive(self, visitor: str, file: object) -> Upload:
        if not isinstance(file, UploadFile) or not (file.filename or file.size):
            raise InputError('No file was sent. Send one in the multipart field "file".')
        if (size := file.size or 0) > self.settings.upload_bytes:
            raise Refusal(413, too_large(self.settings))
        return await self.store.receive(visitor, file.filename or "", file.file, size)

    async def look_at(self, upload: Upload, choices: Choices) -> None:
        """Read the file as the choices say, and keep that as the way to read it."""
        seen = await self.as_read(upload, choices)
        changed = seen.reading != upload.reading
        if upload.preview and seen.preview and _names(upload.preview) != _names(seen.preview):
            # Another sheet or header has other columns, for which fresh guesses are better.
            upload.choices.clear()
        upload.preview, upload.problem, upload.reading = seen.preview, seen.problem, seen.reading
        if changed:
            self.store.save(upload)

    async def as_read(self, upload: Upload, choices: Choices) -> Upload:
        """The file as these choices read it. The stored one stays as it is."""
        reading = {field.name: choices[field.name] for field in READING if field.name in choices}
        if upload.kind != "table" or (upload.preview and reading == upload.reading):
            return upload
        try:
            preview = await self.quick.run(work.look_at, upload.path, options_of(READING, reading))
        except InputError as error:
            return replace(upload, reading=reading, preview=None, problem=str(error))
        return replace(upload, reading=reading, preview=preview, problem="")

    def remember(self, upload: Upload, command: WebCommand, choices: Choices) -> None:
        """The command that was used last stands last."""
        upload.choices.pop(command.name, None)
        upload.choices[command.name] = choices
        self.store.save(upload)

    async def choices(self, visitor: str, fields: Iterable[Field], form: FormData) -> Choices:
        """A file that came with an option is stored, and its identifier stands for it."""
        choices = {}
        for field in fields:
            sent = form.getlist(field.name)
            values = [value.strip() for value in sent if isinstance(value, str) and value.strip()]
            for file in sent:
                if isinstance(file, UploadFile) and (file.filename or file.size):
                    if not field.takes_file:
                        raise InputError(f"{field.flag} takes text, not a file.")
                    values = [(await self.receive(visitor, file)).id]
            if field.kind == "tiers":
                values = values or tiers.entered(form, field.name)
            if values:
                choices[field.name] = values
        return choices

    def start(
        self, upload: Upload, command: WebCommand, choices: Choices, earlier: Job | None = None
    ) -> Job:
        """A study that repeats an `earlier` one is named after it."""
        options = options_of(command.fields, choices)
        files = self.files(command.fields, choices)
        self.slow.refuse_if_full()
        name = earlier.title if earlier else command.form.title
        job = Job(
            visitor=upload.visitor,
            root=self.store.root,
            title=self.store.next_title(upload.visitor or "", name),
            upload=upload,
            command=command.name,
            choices=choices,
            command_line=command_line(command, upload.name, options, files),
        )
        self.store.add(job)
        paths = {name: held.path for name, held in files.items()}
        job.task = asyncio.create_task(self._run(job, options | paths))
        return job

    def files(self, fields: Iterable[Field], choices: Choices) -> dict[str, Held]:
        sent = [field for field in fields if field.names_file(choices.get(field.name, []))]
        return {field.name: self._file(field, choices[field.name][-1]) for field in sent}

    def _file(self, field: Field, id: str) -> Held:
        try:
            return self.store.held(id)
        except Refusal as refusal:
            if refusal.status_code != 404:
                raise InputError(f"{field.flag}: {refusal.detail}") from None
            raise InputError(
                f"{field.flag} takes a file that is sent with the request, or one that is still on "
                "the server. It never takes a path."
            ) from None

    async def _run(self, job: Job, options: dict[str, Any]) -> None:
        def note(label: str, done: int, total: int) -> None:
            if job.active:
                job.state, job.progress = "running", (label, done, total)

        try:
            self.store.save(job)
            product = await self.slow.run(
                work.run_study, job.command, job.upload.path, options, job.folder, listener=note
            )
            await self.store.seal(job, list(product.files))
            job.product, job.state, job.size = product, "done", sum(product.files.values())
            # With no await between, nobody is told of a result that a kill could still lose.
            self.store.save(job)
            return
        except (InputError, Refusal) as error:
            job.state, job.message = "failed", getattr(error, "detail", str(error))
        except Exception as error:
            logger.error("A job could not run: %s", trace(error))
            job.state, job.message = "failed", "The server could not start the work. Try again."
        job.product, job.digests = None, {}
        with suppress(InputError):
            self.store.save(job)


def _names(preview: Preview) -> list[str]:
    return [column.name for column in preview.columns]


def _served_model(path: Path | None) -> RiskModel | None:
    """A file that cannot be served stops the server from starting."""
    if path is None:
        return None
    if not path.is_file():
        raise InputError(f'--model-file: there is no file "{path}".')
    if kind_of(path.name) == "network":
        load_network(path)
        return None
    model = bedside.load(path)
    # Compiled kernels load at their first use, which no patient's request should wait for.
    patient_risks(model, [dict.fromkeys(feature.name for feature in model.features)])
    return model


def service_of(request: Request) -> JobService:
    return request.app.state.service


@asynccontextmanager
async def form_of(request: Request) -> AsyncIterator[FormData]:
    limits = {"max_files": _MOST_FILES, "max_fields": _MOST_FIELDS, "max_part_size": _LONGEST_FIELD}
    try:
        form = await request.form(**limits)
    except (ValueError, LookupError) as error:
        raise Refusal(400, "The request is not a well-formed multipart form.") from error
    try:
        yield form
    finally:
        await form.close()


def require(fields: Iterable[Field], choices: Choices) -> None:
    for field in fields:
        if field.required and field.name not in choices:
            raise InputError(f"{listing([field.label])} ({field.flag}) is needed.")


def download(job: Job, name: str) -> FileResponse:
    if name not in job.files:
        raise gone()
    return FileResponse(
        job.folder / name,
        filename=name.rpartition("/")[2],
        headers={"Content-Security-Policy": "default-src 'none'; sandbox"},
    )
