"""Words that tell one file or study from another: its time, and the choices that were made."""

from collections.abc import Sequence
from datetime import datetime

from bedside.errors import in_words, shorten
from bedside.web import tiers
from bedside.web.commands import COMMANDS
from bedside.web.fields import Field
from bedside.web.store import Job

_MOST_VALUES = 4


def when(moment: datetime) -> str:
    """By the server's clock."""
    local = moment.astimezone()
    return f"{local.day} {local:%b %Y, %H:%M}"


def chosen(job: Job, titles: dict[str, str], most: int | None = None) -> list[tuple[Field, str]]:
    """Each choice in words. `titles` names the files that are still there, by identifier."""
    said = []
    for field in COMMANDS[job.command].fields:
        values = job.choices.get(field.name, [])
        if field.names_file(values):
            values = [titles.get(id, "a file that is no longer here") for id in values]
        if field.kind == "tiers" and values:
            values = ["; then ".join(map(in_words, tiers.columns_of(values)))]
        if most and len(values) > most:
            values = [*values[: most - 1], f"{len(values) - most + 1} more"]
        if values:
            said.append((field, "yes" if field.kind == "flag" else in_words(values)))
    return said


def gist(job: Job, others: Sequence[Job], titles: dict[str, str], most: int) -> str:
    """A few of the choices, and first those in which other studies of its kind differ."""
    alike = [other for other in others if other.command == job.command]

    def agreeing(field: Field) -> int:
        return sum(other.choices.get(field.name) == job.choices.get(field.name) for other in alike)

    said = sorted(chosen(job, titles, _MOST_VALUES), key=lambda pair: agreeing(pair[0]))[:most]
    return " · ".join(f"{field.label.rstrip('?')}: {shorten(words)}" for field, words in said)
