"""From a regression's log hazard ratio to a risk, and the check of proportional hazards."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from bedside.errors import listing, printable
from bedside.outcomes.time_to_event.durations import duration, number
from bedside.outcomes.time_to_event.fitting.regression import (
    STEPS_TO_HORIZON,
    HazardEquation,
    Proportionality,
)
from bedside.outcomes.time_to_event.report.words import competing_events
from bedside.outcomes.time_to_event.target import FollowUpRecord
from bedside.report import naming
from bedside.report.document import Block, Folded, Grid, Paragraph
from bedside.report.equations import in_full, sum_lines
from bedside.report.format import ABSENT, decimal, p_value, places, ratio_interval, significant
from bedside.solvers.proportionality import Drift

SUBDISTRIBUTION = "log subdistribution hazard ratio"
_LEVEL = 0.05
_MOST_STRATA_SHOWN = 12
_MEANINGS = {
    "cause-specific": "These ratios are of the event's rate among patients who have had neither "
    "event. A patient's risk also depends on the competing event, which has a model of its own.",
    "subdistribution": "A subdistribution hazard ratio tells which way a term moves the risk. It "
    "is no ratio of rates: a term that hastens the competing event lowers it.",
}


def scale(found: HazardEquation) -> str:
    return SUBDISTRIBUTION if found.hazard == "subdistribution" else "log hazard ratio"


def ending(found: HazardEquation, record: FollowUpRecord) -> list[str]:
    when = duration(record.horizon, record.unit)
    if found.competing_terms:
        return [*_competing_sum(found), "", f"The risk by {when}:", *_STEPWISE]
    lines = [f"risk by {when} = 1 - exp(-H0 × exp({scale(found)}))"]
    if len(found.baselines) > _MOST_STRATA_SHOWN:
        return [*lines, "Each stratum's H0 is in baseline_hazard.csv."]
    return lines + [
        f"H0 = {in_full(each.cumulative_hazard[STEPS_TO_HORIZON - 1])}"
        + (f"   for [{printable(each.stratum)}]" if each.stratum else "")
        for each in found.baselines
    ]


_STEPWISE = (
    "Start with risk = 0 and free = 1. For each row of the baseline table, up to that time,",
    "  a = the rise in H0 × exp(log hazard ratio)",
    "  b = the rise in competing H0 × exp(competing log hazard ratio)",
    "  add free × a / (a + b) × (1 - exp(-a - b)) to risk",
    "  multiply free by exp(-a - b)",
)


def _competing_sum(found: HazardEquation) -> list[str]:
    terms = ((term.term, term.coefficient.value) for term in found.competing_terms)
    return sum_lines("competing log hazard ratio", 0, terms)


def spreadsheet_ending(
    found: HazardEquation | None, record: FollowUpRecord, cell: str
) -> dict[str, str]:
    if found is None or found.competing_terms or len(found.baselines) > _MOST_STRATA_SHOWN:
        return {}
    title = f"risk by {duration(record.horizon, record.unit)}"
    return {
        f"{title}, for {each.stratum}" if each.stratum else title: f"=1-EXP(-{hazard}*EXP({cell}))"
        for each in found.baselines
        for hazard in [in_full(each.cumulative_hazard[STEPS_TO_HORIZON - 1])]
    }


def blocks(study: Any) -> Iterator[Block]:
    found, record = study.hazard_equation, study.outcome
    if found is not None:
        if found.hazard in _MEANINGS:
            yield Paragraph(_MEANINGS[found.hazard])
        if found.competing_terms:
            yield _competing_grid(found, record)
        if len(found.baselines) <= _MOST_STRATA_SHOWN:
            yield Folded("The baseline hazard at other times", [_baseline_grid(found, record)])
    if study.proportional_hazards is not None:
        yield _proportionality_grid(study.proportional_hazards)


def _competing_grid(found: HazardEquation, record: FollowUpRecord) -> Grid:
    rows = [
        [
            naming.term(t.term),
            ratio_interval(t.hazard_ratio),
            significant(t.coefficient.value),
            p_value(t.p),
        ]
        if t.coefficient.value
        else [naming.term(t.term), ABSENT, significant(0), ABSENT]
        for t in found.competing_terms
    ]
    columns = ["Term", "Cause-specific hazard ratio (95% CI)", "Coefficient", "p"]
    if all(row[3] == ABSENT for row in rows):
        columns, rows = (
            ["Term", "Cause-specific hazard ratio", "Coefficient"],
            [r[:3] for r in rows],
        )
    return Grid(f"The same for the competing event, {competing_events(record)}", columns, rows)


def _baseline_grid(found: HazardEquation, record: FollowUpRecord) -> Grid:
    columns, series = [f"Time{f', {record.unit}' if record.unit else ''}"], []
    for each in found.baselines:
        for title, sums in (
            ("H0", each.cumulative_hazard),
            ("Competing H0", each.competing_cumulative_hazard),
        ):
            if sums is not None:
                columns.append(f"{title}, {each.stratum}" if each.stratum else title)
                series.append(sums)
    times = found.baselines[-1].times[: 2 * STEPS_TO_HORIZON]
    # Six digits of the hazard at the horizon.
    digits = [places(sums[:STEPS_TO_HORIZON][-1], 6) for sums in series]
    rows = [
        [
            number(time),
            *(
                decimal(sums[at], own) if at < len(sums) else ABSENT
                for sums, own in zip(series, digits, strict=True)
            ),
        ]
        for at, time in enumerate(times)
    ]
    note = "For a patient whose terms are all 0. baseline_hazard.csv has every digit."
    if found.competing_terms:
        note += (
            " The saved model steps from event to event; among its training patients, these "
            f"steps come within {max(100 * found.largest_gap, 0.01):.2f} percentage points of it."
        )
    return Grid("Cumulative baseline hazard", columns, rows, note)


def _proportionality_grid(found: Proportionality) -> Grid:
    def cells(test: Drift | None) -> list[str]:
        if test is None or not test.df:
            return [ABSENT] * 3
        return [f"{test.statistic:.1f}", str(test.df), p_value(test.p)]

    pairs = {
        name: (test, found.competing_columns.get(name)) for name, test in found.columns.items()
    }
    rows = [
        [naming.term(name), *cells(own), cells(other)[2]]
        for name, (own, other) in (
            *pairs.items(),
            ("All together", (found.overall, found.competing_overall)),
        )
    ]
    shown = 5 if found.competing_overall else 4
    return Grid(
        f'Whether the hazard ratios of "{found.model}" stay the same over time',
        ["Column", "χ²", "df", "p", "p for the competing event"][:shown],
        [row[:shown] for row in rows],
        "The score test of Grambsch and Therneau, against Kaplan-Meier time. A small p says that "
        "the ratio changes during follow-up, so that the one shown is an average. With many "
        "events, even a change too small to matter has a small p.",
    )


def drift_warning(found: Proportionality | None) -> Iterator[str]:
    if found is None:
        return
    faults = []
    for overall, tests, event in (
        (found.overall, found.columns, "the event"),
        (found.competing_overall, found.competing_columns, "the competing event"),
    ):
        if overall and overall.p < _LEVEL:
            ranked = sorted(tests, key=lambda name: tests[name].p)
            drifting = [name for name in ranked if tests[name].p < _LEVEL] or ranked[:1]
            faults.append(f"of {listing(drifting, 4)} on {event}")
    if faults:
        yield (
            f'Hazards are not proportional in "{found.model}": the effect {", and ".join(faults)} '
            "changes over follow-up, so those hazard ratios are averages. The validation at the "
            "horizon still holds, but risks at other times are less sure. --strata frees a "
            "category from the assumption."
        )


def baseline_table(found: HazardEquation) -> pl.DataFrame:
    parts = []
    for each in found.baselines:
        columns = {
            "stratum": each.stratum,
            "time": each.times,
            "cumulative_hazard": each.cumulative_hazard,
            "competing_cumulative_hazard": each.competing_cumulative_hazard,
        }
        parts.append(pl.DataFrame({key: own for key, own in columns.items() if own is not None}))
    return pl.concat(parts)
