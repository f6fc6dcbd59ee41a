"""One visitor's view of the store, for the lists and notes on pages."""

from functools import cached_property

from bedside.web import naming
from bedside.web.commands import COMMANDS, WebCommand
from bedside.web.store import Choices, Held, Item, Job, Store, Upload

_MOST_OFFERS = 3


class Shelf:
    def __init__(self, store: Store, visitor: str) -> None:
        self._store, self._visitor = store, visitor

    def owns(self, item: Item) -> bool:
        return self._store.owns(self._visitor, item)

    def brought(self, item: Item) -> bool:
        return item.visitor == self._visitor

    @cached_property
    def files(self) -> list[Upload]:
        """The one that was last brought or studied first."""
        studied = {job.upload.id: job.made for job in self._store.of(self._visitor, Job)}
        newest_first = self._store.of(self._visitor, Upload)[::-1]
        return sorted(newest_first, key=lambda file: studied.get(file.id, file.made), reverse=True)

    def studies_on(self, upload: Upload) -> list[Job]:
        return self._store.jobs_on(upload)[::-1]

    def gist(self, job: Job, most: int = 3) -> str:
        others, titles = self._store.jobs_on(job.upload), self._store.titles(job.choices)
        return naming.gist(job, others, titles, most)

    def model_used(self, job: Job) -> str:
        """A report knows only the model's file, which every study names alike."""
        said = naming.chosen(job, self._store.titles(job.choices))
        return next((words for field, words in said if field.kind == "model"), "")

    def choices(self, job: Job) -> list[tuple[str, str]]:
        said = naming.chosen(job, self._store.titles(job.choices))
        return [(field.label, words) for field, words in said]

    def described(self, files: list[Held]) -> list[str]:
        """For a list to choose from."""
        return [self._describe(held.item) for held in files]

    def _describe(self, item: Item) -> str:
        if item.visitor is None:
            return item.title
        dated = f"{item.title}, {naming.when(item.made)}"
        if isinstance(item, Job):
            return f"{dated}, from {item.upload.title}. {self.gist(item)}"
        return dated

    def repeatable_on(self, upload: Upload) -> list[Job]:
        """The studies of the newest other file that this one could stand in for.

        Running one of them leaves the rest on offer, since a week's routine may have several.
        """
        if not upload.preview or not self.owns(upload):
            return []
        columns = {column.name for column in upload.preview.columns}
        ran = {job.command for job in self._store.jobs_on(upload)}
        for other in (file for file in self.files if not ran or file.made < upload.made):
            done = [job for job in self.studies_on(other) if job.product and not job.damage]
            if suited := [job for job in done if (used := _columns(job)) and used <= columns]:
                is_routine = ran <= {job.command for job in suited}
                left = [job for job in suited if job.command not in ran]
                return left[:_MOST_OFFERS] if is_routine else []
        return []

    def newest_models(self, upload: Upload, command: WebCommand) -> Choices:
        """A model that came after the last such study takes the place of the one chosen then."""
        models = [
            held.item for held in self._store.within_reach(self._visitor) if held.kind == "model"
        ]
        runs = [job.made for job in self._store.jobs_on(upload) if job.command == command.name]
        if not models or not runs or models[0].made < max(runs) or models[0].visitor is None:
            return {}
        earlier = upload.choices.get(command.name, {})
        fields = [field for field in command.fields if field.kind == "model"]
        return {field.name: [models[0].id] for field in fields if field.name in earlier}


def _columns(job: Job) -> set[str]:
    fields = (f for f in COMMANDS[job.command].fields if f.kind in ("column", "columns"))
    return {name for field in fields for name in job.choices.get(field.name, [])}
