"""From the options that series commands share, to series and draws of their complete counts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bedside.commands.shared_options import ReportedOptions
from bedside.errors import InputError, counted
from bedside.parallel import generator
from bedside.studies.series import read_series
from bedside.studies.study import GraveWarning
from bedside.surveillance.nowcast.completion import Completion, complete
from bedside.surveillance.nowcast.falls import sudden_fall
from bedside.tables import Origin, Source
from bedside.tables.panel import Panel

_FEWEST_SETTLED_CASES, _SMALLEST_SETTLED_SHARE = 30, 0.1


@dataclass(frozen=True)
class Completed(Completion):
    """Without dates of report there is one draw, of no periods, so callers need not ask."""

    panel: Panel
    """As reported so far."""
    inputs: tuple[Origin, ...]

    @cached_property
    def middle(self) -> Panel:
        """The panel with each count at the nowcast's median."""
        values = self.with_latest(np.quantile(self.draws, 0.5, axis=0, method="inverted_cdf"))
        return replace(self.panel, values=values.reshape(self.panel.values.shape))


def read_completed(
    data: Source, options: ReportedOptions, *, neighbours: "Source | None" = None
) -> Completed:
    panel, inputs = read_series(data, **options.layout(), neighbours=neighbours, **options.reading)
    return completed(panel, inputs, options.seed)


def completed(
    panel: Panel,
    inputs: tuple[Origin, ...],
    seed: int,
    model: str = "adaptive",
    window: int | None = None,
) -> Completed:
    if panel.reports is None:
        nothing = np.empty((1, 0, panel.by_series.shape[1]))
        completion = Completion(panel.by_series, nothing, nothing[0], nothing[0], nothing[0])
        return Completed(**vars(completion), panel=with_delay_warning(panel), inputs=inputs)
    known = panel.reports.known
    if not np.any((known[:, :-1] > 0) & ~np.isnan(known[:, 1:])):
        raise InputError(
            f"The delays cannot be learnt: no {panel.timeline.noun}'s count has been seen at two "
            "delays yet. Raise --max-delay, or wait for more reports."
        )
    completion = complete(panel, generator(seed), model, window)
    panel = replace(panel, warnings=(*panel.warnings, *_doubts(panel)))
    return Completed(**vars(completion), panel=panel, inputs=inputs)


def with_delay_warning(panel: Panel) -> Panel:
    """For counts whose dates of report are unknown."""
    timeline = panel.timeline
    if panel.reports is not None or not (fall := sudden_fall(panel.by_series, timeline.days)):
        return panel
    warning = GraveWarning(
        f"The fall at the end may be reporting delay: the latest {timeline.noun} has "
        f"{fall.latest:,.0f}{' in all' * (panel.by_series.shape[1] > 1)}, where the "
        f"{timeline.noun}s before it suggest about {fall.expected:,.0f}. If reports are still "
        "coming in, this result is too reassuring. Given each case's date of report, --reported "
        "allows for that."
    )
    return replace(panel, warnings=(*panel.warnings, warning))


def _doubts(panel: Panel) -> Iterator[str]:
    if (reports := panel.reports) is None:
        return
    settled, noun = np.nansum(reports.known[:, -1]), panel.timeline.noun
    if settled < min(_FEWEST_SETTLED_CASES, _SMALLEST_SETTLED_SHARE * np.nansum(panel.values)):
        yield (
            f"Hardly any cases began {counted(reports.max_delay, noun)} ago or more, so long "
            "delays cannot have been seen yet. If they are common, the estimates are too low."
        )
