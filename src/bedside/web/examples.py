"""Simulated files to try the app on, each with the command that declares it."""

from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory

from bedside.commands import table
from bedside.commands.declaration import Example

EXAMPLES = {
    key: (name, example)
    for name in table.NAMES
    for key, example in table.command(name).examples.items()
}


def content(example: Example) -> bytes:
    """Runs in a worker."""
    with TemporaryDirectory() as folder:
        resolve_name(f"bedside.commands.{example.writer}")(Path(folder))
        return Path(folder, example.file).read_bytes()
