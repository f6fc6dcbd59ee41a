"""Other series to learn from, such as a longer record of a similar illness."""

from collections.abc import Iterator, Sequence
from typing import Any

from bedside.commands.forecast.options import ForecastOptions
from bedside.commands.forecast.quantiles.plan import check_series
from bedside.errors import InputError
from bedside.studies.lists import Names, listed
from bedside.studies.series import read_series
from bedside.surveillance.quantiles.task import Task
from bedside.tables import Origin, Source, Table, read_table
from bedside.tables.panel import Panel
from bedside.tables.times import is_fluview

MOST_FILES = 10
_USUAL_NAMES = {
    "time": (["date"], ["time"], ["year", "week"], ["year", "month"], ["week"], ["month"]),
    "site": (["location"], ["site"], ["region"], ["state"]),
}


def read_related(
    sources: Sequence[Source], panel: Panel, options: ForecastOptions
) -> Iterator[tuple[Panel, Origin]]:
    if len(sources) > MOST_FILES:
        raise InputError(f"--related takes at most {MOST_FILES} files.")
    for source in sources:
        table = read_table(source)
        try:
            other, (origin,) = read_series(table, **_layout(table, options))
            check_series(other, 1)
        except InputError as error:
            raise InputError(
                f"--related: {error} The options are for the main file, so name the columns of "
                f'{table.origin.name} as that file does, or "date", "site" and "value".'
            ) from error
        ours, theirs = panel.timeline, other.timeline
        if (ours.spacing, ours.dated) != (theirs.spacing, theirs.dated):
            raise InputError(
                f"--related: the periods of {origin.name} are {theirs.spacing} apart, and those "
                f"to forecast {ours.spacing}. Give series with the same step."
            )
        if theirs.moments([0])[0] >= ours.moments([len(ours) - 2])[0]:
            raise InputError(
                f"--related: {origin.name} starts on {theirs.label(0)}, too late to learn from: "
                f"the data to forecast end on {ours.label(len(ours) - 1)}."
            )
        if not Task(ours, 1, 1, (other,)).cut_at(len(ours) - 1).related:
            raise InputError(
                f"--related: {origin.name} has no version as old as the data to forecast, which "
                f"end on {ours.label(len(ours) - 1)}. To use it all the same, keep one version "
                "and drop the column that dates it."
            )
        yield other, origin


def _layout(table: Table, options: ForecastOptions) -> dict[str, Any]:
    def present(*choices: Names | None) -> list[str] | None:
        lists = (listed(names) for names in choices)
        return next((names for names in lists if names and all(map(table.has, names))), None)

    if is_fluview(table):
        return {"time": "YEAR,WEEK", "site": present("REGION"), "weeks": "mmwr"}
    as_of = present(options.as_of, "as_of")
    return {
        "time": present(options.time, *_USUAL_NAMES["time"]),
        "site": present(options.site, *_USUAL_NAMES["site"]),
        "value": present(options.value),
        "as_of": as_of and as_of[0],
        "weeks": options.weeks,
        "date_order": options.date_order,
    }
