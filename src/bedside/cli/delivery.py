"""Run a study with a progress bar, then save and show its result."""

import os
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from bedside import progress
from bedside.commands import table
from bedside.commands.declaration import Declared, Option
from bedside.commands.out_folder import refuse_locked, refuse_other_command
from bedside.commands.shared_options import FIGURES, RUNNING, RunOptions
from bedside.errors import InputError, printable
from bedside.report.fonts import MissingFontWarning

if TYPE_CHECKING:
    from bedside.commands.result import Result

R = TypeVar("R", bound="Result")

# A log file gets a line this often, where a terminal would get a bar.
_SECONDS_BETWEEN_LINES = 10

QUIET = Option("Show no summary and no progress.", group=RUNNING)
OVERWRITE = Declared(
    "overwrite",
    Option("Replace a model, or another command's results, in --out.", group=RUNNING),
    bool,
    False,
)


@dataclass(frozen=True, kw_only=True)
class Output:
    out: Path | None = Option(
        "The folder for the report, results.json and the tables.", group=RUNNING
    ).default(None)
    figures: str | None = FIGURES.default(None)
    json: bool = Option("Print results.json and nothing else.", group=RUNNING).default(False)
    quiet: bool = QUIET.default(False)


def deliver(
    command: str, study: Callable[[], R], output: Output, running: RunOptions, overwrite: bool
) -> R:
    _check_before_the_work(command, output, running, overwrite)
    with showing_progress(output.quiet):
        result = study()
        with warnings.catch_warnings(record=True) as raised:
            warnings.simplefilter("always", MissingFontWarning)
            report = output.out and result.save(
                output.out, figures=output.figures, overwrite=overwrite
            )
    for message in dict.fromkeys(str(each.message) for each in raised):
        print(f"Warning: {printable(message)}", file=sys.stderr)
    if output.json:
        print(result.to_json())
    elif not output.quiet:
        print(result)
        print(f"\nReport: {report}" if report else "\nAdd --out FOLDER to save the full report.")
    return result


def _check_before_the_work(
    command: str, output: Output, running: RunOptions, overwrite: bool
) -> None:
    from bedside.commands.result import figure_format, refuse_existing_model
    from bedside.parallel import generator, worker_count

    generator(running.seed)
    worker_count(running.jobs)
    if output.figures is not None:
        figure_format(output.figures)
        if output.out is None:
            raise InputError("--figures writes files, so it needs --out FOLDER.")
    if output.out is not None:
        _check_writable(output.out)
        if table.command(command).saves_model and not overwrite:
            refuse_existing_model(output.out / "model.bedside")
        refuse_other_command(output.out, command, overwrite)
        refuse_locked(output.out)


def _check_writable(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.exists(path))
    if not nearest.is_dir():
        raise InputError(f'--out needs a folder, but "{nearest}" is a file.')
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f'Cannot write in "{nearest}". Choose another --out.')


@contextmanager
def showing_progress(quiet: bool) -> Iterator[None]:
    if quiet:
        yield
    elif sys.stderr.isatty():
        with _bars() as listener, progress.listening(listener, _tell):
            yield
    else:
        with progress.listening(_lines(), _tell):
            yield


def _tell(outlook: progress.Outlook) -> None:
    print(outlook, file=sys.stderr)


@contextmanager
def _bars() -> Iterator[progress.Listener]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeRemainingColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.completed:,}/{task.total:,}"),
        TimeRemainingColumn(),
    )
    tasks: dict[str, TaskID] = {}
    with Progress(*columns, console=Console(stderr=True), transient=True) as bars:

        def show(label: str, done: int, total: int) -> None:
            if label not in tasks:
                tasks[label] = bars.add_task(printable(label), total=total)
            bars.update(tasks[label], completed=done, total=total)
            if done >= total:
                bars.remove_task(tasks.pop(label))

        yield show


def _lines() -> progress.Listener:
    last = time.monotonic()

    def show(label: str, done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last >= _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            print(f"{printable(label)}: {done:,} of {total:,}", file=sys.stderr)

    return show
