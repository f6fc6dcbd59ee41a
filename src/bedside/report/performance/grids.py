"""The tables of discrimination, calibration and thresholds."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from bedside.errors import shorten
from bedside.metrics.estimate import Estimate
from bedside.metrics.grouped_calibration import ChiSquared, RiskGroup
from bedside.metrics.performance import Comparison, Performance
from bedside.metrics.thresholds import Cutpoint
from bedside.report.document import Grid
from bedside.report.format import (
    ABSENT,
    decimal,
    exact,
    interval,
    joined,
    p_value,
    percent,
    places,
    significant,
)

Models = Mapping[str, Performance]
Cell = Callable[[Any], str]
Cells = dict[str, Cell]
BRACKETS = "Brackets hold 95% intervals."
GAPS = ("ICI", "E50", "E90", "Emax")


def small(estimate: Estimate, *beside: Estimate) -> str:
    """With more decimals where a rare outcome makes it, or one `beside` it, tiny."""
    return interval(estimate, _digits(estimate, *beside))


def _digits(*estimates: Estimate) -> int:
    sizes = [
        max((abs(x) for x in (each.value, each.low, each.high) if math.isfinite(x)), default=0.0)
        for each in estimates
    ]
    # What is nothing beside the others, such as a baseline's, must not lengthen them all.
    sizes = [size for size in sizes if size >= 0.01 * max(sizes)]
    values = (each.value for each in estimates if each.value > 1e-4)
    return min(7, max(*map(places, sizes), *(min(4, places(value)) for value in values), 3))


def _aligned(models: Models, measure: str) -> Cell:
    """A column whose cells all have the same decimals."""
    beside = [getattr(model, measure) for model in models.values()]
    return lambda model: small(getattr(model, measure), *beside)


def share(estimate: Estimate) -> str:
    return interval(estimate, 1, percent)


def headline(models: Models) -> Grid:
    columns = ["Model", "AUC (95% CI)", "Brier", "In-the-large", "Slope", "ICI"]
    rows = [
        [
            shorten(name, 28),
            interval(model.auc),
            decimal(model.brier.value, _digits(*(each.brier for each in models.values()))),
            decimal(model.calibration_in_the_large.value, 2),
            decimal(model.slope.value, 2),
            decimal(model.ici.value, _digits(*(each.ici for each in models.values()))),
        ]
        for name, model in models.items()
    ]
    shown = len(columns) if any(model.is_risk for model in models.values()) else 2
    return Grid("Performance", columns[:shown], [row[:shown] for row in rows])


def by_model(
    caption: str, models: Mapping[str, Any], bands: Sequence[Mapping[str, Cell]], note: str
) -> Grid:
    """A row for each model and a column for each measure, so that a column has one unit."""
    cells = {title: cell for band in bands for title, cell in band.items()}
    rows = [[name, *(cell(model) for cell in cells.values())] for name, model in models.items()]
    note = f"{BRACKETS} {note}".strip()
    return Grid(caption, ["Model", *cells], rows, note, bands=[len(band) for band in bands if band])


def overall(models: Models) -> Grid:
    ranking: Cells = {
        "AUC": lambda m: interval(m.auc),
        "Area under precision-recall": _aligned(models, "average_precision"),
    }
    if not any(model.is_risk for model in models.values()):
        return by_model("Discrimination", models, [ranking], "")
    ranking["Joint index"] = lambda m: interval(m.joint_index)
    accuracy: Cells = {
        "Brier score": _aligned(models, "brier"),
        "Scaled Brier score": lambda m: interval(m.scaled_brier),
        "Log loss": _aligned(models, "log_loss"),
    }
    parts = {
        f"Brier: {part}": _aligned(models, f"brier_{part}")
        for part in ("miscalibration", "discrimination", "uncertainty")
    }
    note = (
        "Lower is better for Brier score and log loss. Brier score = miscalibration − "
        "discrimination + uncertainty; uncertainty is the score of giving everyone the event rate, "
        "for which the scaled score is 0. The joint index is the AUC less the summed absolute "
        "error over events × non-events. Chance alone keeps miscalibration above zero."
    )
    caption = "Discrimination and overall accuracy"
    return by_model(caption, models, [ranking, accuracy, parts], note)


def calibration(models: Models) -> Grid:
    level: Cells = {
        "Mean predicted risk": lambda m: percent(m.mean_risk, 2),
        "Observed / expected": lambda m: interval(m.observed_over_expected, 2),
        "Calibration-in-the-large": lambda m: interval(m.calibration_in_the_large, 2),
        "Calibration slope": lambda m: interval(m.slope, 2),
    }
    gaps = {title: _aligned(models, title.lower()) for title in GAPS}
    usual = {f"{title} expected if calibrated": _usual(models, title.lower()) for title in GAPS}
    tests: Cells = {
        "Intercept fitted with the slope": lambda m: interval(m.intercept_with_slope, 2),
        "Spiegelhalter's z": lambda m: _test(decimal(m.spiegelhalter.z, 2), m.spiegelhalter.p),
        "Hosmer-Lemeshow C": lambda m: _chi_squared(m.hosmer_lemeshow_c),
        "Hosmer-Lemeshow H": lambda m: _chi_squared(m.hosmer_lemeshow_h),
    }
    note = (
        "Calibrated risks have observed / expected 1, calibration-in-the-large 0 and slope 1. ICI, "
        "E50, E90 and Emax are the mean, median, 90th percentile and largest gap between predicted "
        "risk and the smooth curve. Chance alone keeps them above zero. Their intervals allow for "
        "that, and each stands above the 95% range expected under perfect calibration."
    )
    if any(model.is_weighted for model in models.values()):
        del tests["Hosmer-Lemeshow C"], tests["Hosmer-Lemeshow H"]
        note += " The Hosmer-Lemeshow test does not hold for sampling weights, and is left out."
    return by_model("Calibration", models, [level, gaps, usual, tests], note)


def _usual(models: Models, name: str) -> Cell:
    def expected(model: Performance) -> str:
        usual = model.if_calibrated.get(name)
        if usual is None:
            return ABSENT
        digits = _digits(*(getattr(each, name) for each in models.values()))
        return f"{decimal(usual.low, digits)} to {decimal(usual.high, digits)}"

    return expected


def _test(statistic: str, p: float) -> str:
    return ABSENT if math.isnan(p) else f"{statistic}, {p_phrase(p)}"


def p_phrase(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p_value(p)}"


def _chi_squared(test: ChiSquared) -> str:
    return _test(f"{decimal(test.statistic, 1)} on {test.df} df", test.p)


def comparisons(pairs: Sequence[Comparison]) -> Grid:
    return Grid(
        "Differences in AUC on the same rows, first minus second",
        ["First", "Second", "Difference (95% CI)", "p", "Adjusted p"],
        [
            [p.first, p.second, interval(p.auc_difference, 4), p_value(p.p), p_value(p.p_holm)]
            for p in pairs
        ],
        "Holm's adjustment allows for the number of comparisons.",
        text_columns=2,
    )


def accuracy_comparisons(pairs: Sequence[Comparison]) -> Grid:
    briers, losses = [p.brier_difference for p in pairs], [p.log_loss_difference for p in pairs]
    return Grid(
        "Differences in overall accuracy on the same rows, first minus second",
        ["First", "Second", "Brier score (95% CI)", "Log loss (95% CI)"],
        [
            [pair.first, pair.second, small(brier, *briers), small(loss, *losses)]
            for pair, brier, loss in zip(pairs, briers, losses, strict=True)
        ],
        "A negative difference favours the first model.",
        text_columns=2,
    )


def threshold_text(threshold: float, is_risk: bool) -> str:
    if is_risk:
        return joined(exact(100 * threshold, 4), "%")
    return significant(threshold, 5) if threshold % 1 else decimal(threshold, 0)


def by_threshold(models: Mapping[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each threshold's caption, and the cutpoint there of each model that has one. Risks lead."""
    found: dict[tuple[bool, float], dict[str, Any]] = {}
    for name, model in models.items():
        for point in model.thresholds:
            found.setdefault((not model.is_risk, point.threshold), {})[name] = point
    for (is_score, threshold), points in sorted(found.items()):
        yield f"At a threshold of {threshold_text(threshold, not is_score)}", points


def at_cutpoints(
    caption: str,
    points: Mapping[str, Any],
    models: Mapping[str, Any],
    bands: Sequence[Mapping[str, Cell]],
    note: str,
) -> Grid:
    """The first band opens with the values that each model's cutpoint calls positive."""
    signs = {name: "≤ " if models[name].lower_means_event else "≥ " for name in points}
    is_mixed = "≤ " in signs.values()
    grid = by_model(caption, points, bands, note)
    rules = (
        joined(signs[name] * is_mixed, threshold_text(point.threshold, models[name].is_risk))
        for name, point in points.items()
    )
    column = ["Positive if" if is_mixed else "Positive at or above", *rules]
    columns, *rows = (
        [row[0], rule, *row[1:]]
        for row, rule in zip((grid.columns, *grid.rows), column, strict=True)
    )
    return Grid(caption, columns, rows, grid.note, bands=[grid.bands[0] + 1, *grid.bands[1:]])


def shares_at_a_cutpoint() -> Cells:
    return {
        "Sensitivity": lambda c: share(c.sensitivity),
        "Specificity": lambda c: share(c.specificity),
        "PPV": lambda c: share(c.ppv),
        "NPV": lambda c: share(c.npv),
    }


def cutpoints(caption: str, points: Mapping[str, Cutpoint], models: Models, note: str) -> Grid:
    def known(cells: Cells) -> Cells:
        return {t: cell for t, cell in cells.items() if set(map(cell, points.values())) != {ABSENT}}

    counts: Cells = {
        "True positives / false negatives": lambda c: f"{c.tp:,} / {c.fn:,}",
        "False positives / true negatives": lambda c: f"{c.fp:,} / {c.tn:,}",
        "Accuracy": lambda c: share(c.accuracy),
    }
    ratios: Cells = {
        "Positive likelihood ratio": lambda c: interval(c.positive_likelihood_ratio, 2),
        "Negative likelihood ratio": lambda c: interval(c.negative_likelihood_ratio, 2),
    }
    benefits: Cells = {
        "Net benefit": lambda c: small(c.net_benefit),
        "Standardised net benefit": lambda c: interval(c.standardised_net_benefit, 2),
    }
    elsewhere: Cells = {
        "PPV at the stated prevalence": lambda c: share(c.ppv_at_prevalence),
        "NPV at the stated prevalence": lambda c: share(c.npv_at_prevalence),
    }
    bands = [counts, shares_at_a_cutpoint(), known(elsewhere), ratios | known(benefits)]
    return at_cutpoints(caption, points, models, bands, note)


def risk_groups(caption: str, groups: Sequence[RiskGroup], note: str = "") -> Grid:
    columns = ["Predicted risk", "Rows", "Events", "Mean predicted", "Observed (95% CI)"]
    rows = [
        [
            " to ".join(dict.fromkeys(map(percent, (group.lowest, group.highest)))),
            f"{group.n:,}",
            f"{group.events:,}",
            percent(group.mean_risk),
            share(group.observed),
        ]
        for group in groups
    ]
    return Grid(caption, columns, rows, note)
