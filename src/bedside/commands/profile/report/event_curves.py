"""The section on the time to the event."""

import math

import polars as pl

from bedside.commands.profile.event_curves import EventCurves
from bedside.errors import listing
from bedside.outcomes.time_to_event.durations import duration
from bedside.outcomes.time_to_event.report import curves, grids, words
from bedside.report.document import Block, Grid, Paragraph, Section
from bedside.report.format import decimal
from bedside.report.performance.grids import p_phrase, share

_TESTS = {"gray": "Gray's test", "log-rank": "the log-rank test"}


def lead(found: EventCurves) -> list[str]:
    risk = f"{words.coding(found.outcome)}. {words.follow_up(found.follow_up, found.outcome)}"
    return list(filter(None, [risk, _test(found)]))


def _test(found: EventCurves) -> str:
    if found.method is None or found.test is None or math.isnan(found.test.p):
        return ""
    verdict = "differs" if found.test.p < 0.05 else "does not clearly differ"
    return (
        f"The risk {verdict} by {listing([found.by])}: over all follow-up, {_TESTS[found.method]} "
        f"gives χ² = {decimal(found.test.statistic, 2)} on {found.test.df} df, "
        f"{p_phrase(found.test.p)}."
    )


def section(found: EventCurves) -> Section:
    record, by = found.outcome, f" by {listing([found.by])}" if found.by else ""
    when = duration(record.horizon, record.unit)
    blocks: list[Block] = [Paragraph(f"{words.coding(record)}. {_test(found)}".strip())]
    for start in range(0, len(found.groups), curves.MOST_CURVES):
        blocks.append(
            curves.risk_over_time(
                f"risk_over_time_{start // curves.MOST_CURVES + 1}",
                f"Observed risk over time{by}.",
                found.groups[start : start + curves.MOST_CURVES],
                record,
                key=found.by or "",
                end=record.horizon,
                independent=True,
            )
        )
    if found.by:
        rows = [[g.label, f"{g.n:,}", f"{g.events:,}", share(g.observed)] for g in found.groups]
        note = "Nothing is adjusted for. A dash means that follow-up ends too soon."
        columns = [found.by, "Rows", "Events by then", "Observed risk (95% CI)"]
        blocks.append(Grid(f"Risk at {when}{by}", columns, rows, note))
    return Section("Time to the event", [*blocks, grids.follow_up(found.follow_up, record)])


def tables(found: EventCurves) -> dict[str, pl.DataFrame]:
    return {"risk_over_time": curves.table({found.by or "": found.groups}, "column")}


def method(found: EventCurves) -> str:
    compared = f" Groups were compared by {_TESTS[found.method]}." if found.method else ""
    return (
        f"Risks over time are {curves.estimator(found.outcome)} estimates with log-log intervals, "
        f"and the median follow-up is that of the reverse Kaplan-Meier method.{compared}"
    )
