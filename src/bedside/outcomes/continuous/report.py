"""The account of how well predictions of an amount did."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from bedside.fitted.amounts import WithInterval
from bedside.outcomes.continuous import figures
from bedside.outcomes.continuous.measures import MEASURES, AmountPerformance
from bedside.outcomes.findings import ValidatedStudy
from bedside.outcomes.measured.report import OwnAccount, shown
from bedside.report import naming
from bedside.report.document import Block, Grid, Section
from bedside.report.equations import in_full
from bedside.report.format import interval, significant
from bedside.report.performance import frames, grids
from bedside.targets import Target

Models = Mapping[str, AmountPerformance]
_MEASURED = (
    "Accuracy was measured by R² (one less the ratio of the squared errors to the squared "
    "deviations from the tested rows' mean), the root mean squared error (RMSE) and the mean "
    "absolute error. Calibration was measured by the mean of observed minus predicted, the slope "
    "of observed on predicted, and a curve of local lines."
)
_COVERED = "Coverage is the share of outcomes inside their own interval, with Wilson's interval."
_CLASSICAL = "Each patient's 95% prediction interval was that of normal theory."
_FROM_RESIDUALS = (
    "Each patient's 95% prediction interval came from the 2.5th and 97.5th centiles of inner "
    "cross-validated residuals, scaled by a model of their spread where there were rows enough."
)


@dataclass(frozen=True)
class OutcomeSummary:
    """Of the tested rows' outcomes, with their weights."""

    mean: float
    sd: float
    quartiles: tuple[float, ...]

    @classmethod
    def of(cls, target: Target) -> "OutcomeSummary":
        y, weights = target.y, target.weights
        mean = float(np.average(y, weights=weights))
        variance = np.average((y - mean) ** 2, weights=weights) * len(y) / max(len(y) - 1, 1)
        quartiles = np.quantile(y, [0.25, 0.5, 0.75], weights=weights, method="inverted_cdf")
        return cls(mean, math.sqrt(variance), tuple(quartiles.tolist()))

    def __str__(self) -> str:
        low, median, high = map(significant, self.quartiles)
        return (
            f"mean {significant(self.mean)}, SD {significant(self.sd)}; "
            f"median {median}, quartiles {low} and {high}"
        )


def _whose(study: Any) -> str:
    is_part = isinstance(study, ValidatedStudy) and study.performance.n != study.n
    return "tested rows' " * is_part + "weighted " * (study.weighting is not None)


def outcome_sentence(study: Any) -> str:
    return f"The {_whose(study)}outcome had {study.distribution}."


def own_account(study: Any, models: Models) -> OwnAccount:
    column, main = study.outcome.column, next(iter(models))
    is_fit = isinstance(study, ValidatedStudy)
    some = _whose(study)
    methods = [_MEASURED]
    if any(model.has_intervals for model in models.values()):
        methods.append(_COVERED)
    if is_fit:
        methods.append(
            _CLASSICAL if study.tuning.get("interval") == "classical" else _FROM_RESIDUALS
        )
    return OwnAccount(
        noun="amounts",
        title="Prediction model",
        outcome=f". The outcome is {naming.quoted([column])} ({some}{study.distribution})",
        participants=f" ({some}outcome: {study.distribution})",
        verdicts={name: " ".join(_verdict(model)) for name, model in models.items()},
        figures=[
            figures.calibration(models, column),
            figures.residuals(main, models[main], column),
        ],
        note="R² is the share of the outcome's variance that the predictions account for: 0 for "
        f"the mean of these rows, and below 0 for worse. Errors are in the unit of "
        f"{naming.quoted([column])}. Observed − predicted (calibration-in-the-large) should be 0, "
        "and the calibration slope 1.",
        sections=[Section("Intervals for one patient", list(_intervals(study.models, column)))],
        methods=methods,
        checklist={
            "8a": f"{naming.quoted([column])}, as an amount.",
            "13": "Does not apply to an amount.",
            "15": "The expected amount, with a 95% prediction interval.",
        },
        tables=_tables(models),
    )


def equation_ending(study: Any) -> list[str]:
    return [f"A prediction {side} {in_full(end)} is set to it." for side, end in _ends(study)]


def spreadsheet_ending(study: Any, cell: str) -> dict[str, str]:
    text = cell
    for side, end in _ends(study):
        text = f"{'MAX' if side == 'below' else 'MIN'}({text},{in_full(end)})"
    return {"prediction within the outcome's range": f"={text}"} if text != cell else {}


def _ends(study: Any) -> list[tuple[str, float]]:
    """Least squares is left as it is. A penalised fit stays within the outcome's range."""
    formula = study.saved.model.formula
    if study.equation.intervals or not isinstance(formula, WithInterval):
        return []
    ends = {"below": formula.possible.lowest, "above": formula.possible.highest}
    return [(side, end) for side, end in ends.items() if end is not None]


def _verdict(model: AmountPerformance) -> Iterator[str]:
    error = f"RMSE is {shown(MEASURES.named['rmse'], model.rmse)}"
    yield (
        f"Its {error}."
        if math.isnan(model.r2.value)
        else (f"Its R² is {interval(model.r2)}, and its {error}.")
    )
    if model.r2.high < 0:
        yield "The mean of these rows would do better."
    yield _calibration(model)
    if model.has_intervals:
        yield (
            f"Its interval for one patient, {significant(model.interval_width.value)} wide on "
            f"average, held {grids.share(model.coverage)} of the outcomes."
        )


def _calibration(model: AmountPerformance) -> str:
    faults, bias, slope = [], model.calibration_in_the_large, model.slope
    if bias.excludes(0):
        side = "low" if bias.value > 0 else "high"
        faults.append(f"too {side}, by {significant(abs(bias.value))} on average")
    if slope.excludes(1):
        side = "extreme" if slope.value < 1 else "close to their mean"
        faults.append(f"too {side}, with a calibration slope of {interval(slope, 2)}")
    if faults:
        return f"Its predictions are {', and '.join(faults)}."
    level = shown(MEASURES.named["calibration_in_the_large"], bias)
    sloped = "" if math.isnan(slope.value) else f", and the slope is {interval(slope, 2)}"
    return f"Its level and slope show no clear fault: observed minus predicted is {level}{sloped}."


def _intervals(models: Models, outcome: str) -> Iterator[Block]:
    if not (own := {name: model for name, model in models.items() if model.has_intervals}):
        return
    widths = [model.interval_width for model in own.values()]
    rows = [
        [
            name,
            *map(grids.share, (model.below_interval, model.coverage, model.above_interval)),
            shown(MEASURES.named["rmse"], model.interval_width, *widths),
        ]
        for name, model in own.items()
    ]
    note = (
        "Of a 95% interval, 95% of outcomes should lie inside and 2.5% on each side. Among models "
        "that achieve this, the narrower intervals say more."
    )
    columns = ["Model", "Below", "Inside", "Above", "Mean width"]
    yield Grid("Outcomes and their intervals (95% CI)", columns, rows, note)
    name = next(iter(own))
    yield figures.coverage(name, own[name], outcome)


def _tables(models: Models) -> dict[str, pl.DataFrame]:
    curves = [pl.DataFrame({"model": name, **vars(m.curve)}) for name, m in models.items()]
    groups = [
        {"model": name}
        | {key: value for key, value in frames.flat(group).items() if key != "residuals"}
        | {f"residual_{at}": x for at, x in zip((5, 25, 50, 75, 95), group.residuals, strict=True)}
        for name, model in models.items()
        for group in model.groups
    ]
    return {"calibration_curve": pl.concat(curves).fill_nan(None), "groups": frames.frame(groups)}
