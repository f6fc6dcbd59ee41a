"""The tables of follow-up, and of performance at the horizon."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from bedside.errors import shorten
from bedside.metrics.survival.performance import FollowUp, HorizonComparison, HorizonPerformance
from bedside.outcomes.time_to_event.durations import duration, number
from bedside.outcomes.time_to_event.report.curves import estimator
from bedside.outcomes.time_to_event.report.words import competing_events
from bedside.outcomes.time_to_event.target import FollowUpRecord
from bedside.report.document import Grid
from bedside.report.format import ABSENT, decimal, interval, p_value, percent, places
from bedside.report.performance.grids import (
    GAPS,
    Cells,
    at_cutpoints,
    by_model,
    by_threshold,
    share,
    shares_at_a_cutpoint,
    small,
)

Models = Mapping[str, HorizonPerformance]


def c_names(record: FollowUpRecord) -> tuple[str, str]:
    if record.competing:
        return "Wolbers's C", "Wolbers's C, weighted for censoring"
    return "Harrell's C", "Uno's C"


def headline(models: Models) -> Grid:
    columns = ["Model", "AUC (95% CI)", "C", "Brier", "O/E", "Slope", "ICI"]
    rows = [
        [
            shorten(name, 28),
            interval(model.auc),
            decimal(model.harrell_c.value),
            decimal(model.brier.value, places(model.brier.value)),
            decimal(model.observed_over_expected.value, 2),
            decimal(model.slope.value, 2),
            decimal(model.ici.value, min(4, places(model.ici.value, 1))),
        ]
        for name, model in models.items()
    ]
    shown = len(columns) if any(model.is_risk for model in models.values()) else 3
    return Grid("Performance", columns[:shown], [row[:shown] for row in rows])


def median_text(found: FollowUp) -> str:
    def time(value: float, _: int) -> str:
        return "not reached" if value != value else number(float(f"{value:.4g}"))

    text = interval(found.median, style=time)
    return "not reached" if text == ABSENT else text


def follow_up(found: FollowUp, record: FollowUpRecord) -> Grid:
    when, unit = duration(found.horizon, record.unit), f", {record.unit}" if record.unit else ""
    counts = {
        f"Had the event by {when}": found.events,
        f"Had a competing event first ({competing_events(record)})": found.competing_events,
        "Censored by then": found.censored,
        "Followed beyond then": found.event_free,
    }
    total = sum(counts.values())
    shares = {title: f"{count:,} ({percent(count / total)})" for title, count in counts.items()}
    estimates = {
        f"Observed risk of the event ({estimator(record)}, 95% CI)": share(found.observed),
        "Observed risk of a competing event (95% CI)": share(found.competing_risk),
        f"Median follow-up{unit} (reverse Kaplan-Meier, 95% CI)": median_text(found),
        f"Longest follow-up{unit}": number(found.longest),
    }
    if not record.competing:
        del shares[list(shares)[1]], estimates[list(estimates)[1]]
    note = "The observed risk allows for censoring, so it is not the share that had the event."
    note += " Counts are of rows; estimates are weighted." if found.is_weighted else ""
    cells, bands = shares | estimates, [len(shares), len(estimates)]
    return Grid(f"Follow-up of {total:,} rows", list(cells), [list(cells.values())], note, 0, bands)


def overall(models: Models, record: FollowUpRecord) -> Grid:
    when, (plain, weighted) = duration(record.horizon, record.unit), c_names(record)
    cells: Cells = {
        "Time-dependent AUC": lambda m: interval(m.auc),
        plain: lambda m: interval(m.harrell_c),
        weighted: lambda m: interval(m.uno_c),
    }
    note = (
        "The AUC sets those who had the event by then against all the others"
        f"{', including those with a competing event' if record.competing else ''}. C asks who had "
        "it first, of the events up to then, and is usually lower."
    )
    if not any(model.is_risk for model in models.values()):
        return by_model(f"Discrimination at {when}", models, [cells], note)
    accuracy: Cells = {
        "Brier score": lambda m: small(m.brier, *(each.brier for each in models.values())),
        "Scaled Brier score": lambda m: interval(m.scaled_brier),
    }
    note += (
        " A lower Brier score is better. The scaled score is 0 for giving everyone the observed "
        "risk, and 1 for perfect predictions."
    )
    caption = f"Discrimination and overall accuracy at {when}"
    return by_model(caption, models, [cells, accuracy], note)


def calibration(models: Models, record: FollowUpRecord) -> Grid:
    def gap(name: str) -> Callable[[Any], str]:
        return lambda m: small(getattr(m, name), *(getattr(each, name) for each in models.values()))

    cells: Cells = {
        "Observed risk": lambda m: share(m.follow_up.observed),
        "Mean predicted risk": lambda m: percent(m.mean_risk),
        "Observed / expected": lambda m: interval(m.observed_over_expected, 2),
        "Calibration slope": lambda m: interval(m.slope, 2),
    }
    gaps = {title: gap(title.lower()) for title in GAPS}
    note = (
        "Calibrated risks have observed / expected 1 and slope 1. ICI, E50, E90 and Emax are the "
        "mean, median, 90th percentile and largest gap between predicted risk and the smooth "
        "curve. Their intervals start at 0 if the curve cannot be told from the diagonal."
    )
    caption = f"Calibration at {duration(record.horizon, record.unit)}"
    return by_model(caption, models, [cells, gaps], note)


def comparisons(pairs: Sequence[HorizonComparison], record: FollowUpRecord) -> list[Grid]:
    briers = [pair.brier_difference for pair in pairs]
    of_auc = [
        [p.first, p.second, interval(p.auc_difference), p_value(p.p), p_value(p.p_holm)]
        for p in pairs
    ]
    others = [
        [p.first, p.second, interval(p.harrell_c_difference), small(p.brier_difference, *briers)]
        for p in pairs
    ]
    shown = 5 if len(pairs) > 1 else 4
    return [
        Grid(
            "Differences in AUC on the same rows, first minus second",
            ["First", "Second", "Difference (95% CI)", "p", "Adjusted p"][:shown],
            [row[:shown] for row in of_auc],
            "Holm's adjustment allows for the number of comparisons." if len(pairs) > 1 else "",
            text_columns=2,
        ),
        Grid(
            "Other differences on the same rows, first minus second",
            ["First", "Second", f"{c_names(record)[0]} (95% CI)", "Brier score (95% CI)"],
            others,
            "A higher C and a lower Brier score favour the first model.",
            text_columns=2,
        ),
    ]


def thresholds(models: Models) -> list[Grid]:
    totals: Cells = {
        "Rows called positive": lambda c: f"{c.positives:,}",
        "Net benefit": lambda c: small(c.net_benefit),
    }
    note = "All are for the event by the horizon, and allow for censoring."
    return [
        at_cutpoints(caption, points, models, [totals, shares_at_a_cutpoint()], note)
        for caption, points in by_threshold(models)
    ]
