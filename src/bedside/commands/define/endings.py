"""For each kind of outcome, the steps from the sum of a paper's terms to its prediction."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import ndtri

from bedside.commands.define.options import DefineOptions
from bedside.commands.define.points import risk_table
from bedside.commands.define.reading import Published
from bedside.errors import InputError, listing
from bedside.fitted.amounts import Bounded, ClassicalSpread, WithInterval
from bedside.fitted.formula import LOGISTIC, Formula, Linear, chain
from bedside.fitted.grades import CumulativeLogit
from bedside.fitted.hazards import BaselineHazard, ProportionalHazards
from bedside.outcomes.time_to_event.durations import read_duration, typed_unit
from bedside.studies import lists
from bedside.tables import Table
from bedside.tables.categories import LabelIndex

_AT_LEAST = re.compile(r"[\w ]*(?:>=|≥)\s*(.+)")


@dataclass(frozen=True)
class Ending:
    formula: Formula
    labels: tuple[str, ...]
    about: dict[str, Any] = field(default_factory=dict)


def binary(paper: Published, options: DefineOptions, risks: Table | None) -> Ending:
    if risks:
        formula = chain(_line(paper, options, None), risk_table(risks))
    else:
        formula = chain(_line(paper, options, "risks"), LOGISTIC)
    return Ending(formula, _event_labels(options))


def time_to_event(paper: Published, options: DefineOptions, risks: Table | None) -> Ending:
    typed = _items(options.horizon)
    if not typed or (options.baseline_survival is None) == (risks is None):
        raise InputError(
            "A model of a time to an event needs --horizon, and either --baseline-survival or, for "
            "points, --risks. Hazard ratios alone give no risks: if the paper has no baseline, "
            "state any, and estimate yours with calibrate --method intercept."
        )
    unit = typed_unit(typed[-1])
    times = np.array([read_duration(each, unit) for each in typed])
    line = _line(paper, options, None)
    survival = [
        lists.proportion(s, "--baseline-survival") for s in _items(options.baseline_survival)
    ]
    if len(times) != (len(survival) or 1):
        raise InputError(
            "--horizon needs one time for each --baseline-survival, or one for --risks."
        )
    if (np.diff(times) <= 0).any() or (np.diff(survival) > 0).any():
        raise InputError("--horizon must rise, and --baseline-survival must fall as it does.")
    horizon = float(times[-1])
    formula: Formula
    if risks:
        formula = chain(line, risk_table(risks))
    else:
        baseline = BaselineHazard(times, np.diff(-np.log(survival), prepend=0)[:, None], horizon)
        formula = ProportionalHazards.unstratified((line,), baseline, horizon)
    follow_up: dict[str, Any] = {
        "time": [],
        "unit": unit,
        "horizon": horizon,
        "censored": [],
        "competing": [],
        "observed": None,
        "longest": horizon,
        "few_at_risk_from": horizon,
    }
    return Ending(
        formula, _event_labels(options), {"follow_up": follow_up, "only_times": times.tolist()}
    )


def continuous(paper: Published, options: DefineOptions, _: Table | None) -> Ending:
    line = _line(paper, options, "predictions")
    if options.sd is None:
        return Ending(line, ())
    spread = ClassicalSpread(options.sd**2, np.zeros((len(paper.weights) + 1,) * 2))
    multiple = np.array([ndtri(0.975)])
    return Ending(
        WithInterval(line, spread, np.zeros(1), multiple, multiple, Bounded(None, None)), ()
    )


def ordinal(paper: Published, options: DefineOptions, _: Table | None) -> Ending:
    labels = _classes(options)
    index, cuts = LabelIndex(labels), {}
    for each in paper.intercepts:
        at_least = _AT_LEAST.fullmatch(each.cut)
        place = index.place(at_least[1] if at_least else each.cut.rpartition("|")[2])
        if not place or place in cuts:
            raise InputError(
                f"{each.where}: each of {listing(labels[1:], 20)} needs one intercept, written as "
                f'"(intercept) >= {labels[1]}", or as the cut "{labels[0]}|{labels[1]}".'
            )
        # A cut, as polr and Stata give it, is on the other side of the equation.
        cuts[place] = each.values[0] if at_least else -each.values[0]
    if absent := [label for place, label in enumerate(labels) if place and place not in cuts]:
        raise InputError(f'{paper.name} needs a row "(intercept) >= {absent[0]}".')
    intercepts = np.array([cuts[place] for place in sorted(cuts)])
    if (np.diff(intercepts) > 0).any():
        raise InputError(
            f"{paper.name}: the intercepts of higher levels must be lower, and cuts must rise. "
            f'Check --order; and if the paper has cuts, write them as "{labels[0]}|{labels[1]}".'
        )
    line = Linear(paper.weights, -paper.centres @ paper.weights)
    return Ending(chain(line, CumulativeLogit(intercepts)), labels)


def multiclass(paper: Published, options: DefineOptions, _: Table | None) -> Ending:
    """The first class is the reference."""
    line = _line(paper, options, "risks")
    padded = Linear(np.pad(line.weights, ((0, 0), (1, 0))), np.pad(line.intercept, (1, 0)))
    return Ending(chain(padded, LOGISTIC), _classes(options))


def _class_columns(table: Table, options: DefineOptions) -> list[str]:
    advice = "--order (the reference class first; each other needs a column of coefficients)"
    return [table.find(label, advice) for label in _classes(options)[1:]]


@dataclass(frozen=True)
class PaperKind:
    end: Callable[[Published, DefineOptions, Table | None], Ending]
    options: tuple[str, ...]
    """Those that it reads and some other kind does not."""
    equations: Callable[[Table, DefineOptions], list[str]] = lambda *_: []
    """The columns of numbers, where there are several equations."""


_OF_EVENTS = ("positive", "risks", "per_point")
ENDINGS = {
    "binary": PaperKind(binary, _OF_EVENTS),
    "time-to-event": PaperKind(time_to_event, (*_OF_EVENTS, "baseline_survival", "horizon")),
    "continuous": PaperKind(continuous, ("sd", "per_point")),
    "ordinal": PaperKind(ordinal, ("order",)),
    "multiclass": PaperKind(multiclass, ("order",), _class_columns),
}


def _line(paper: Published, options: DefineOptions, needed_for: str | None) -> Linear:
    for place, each in enumerate(paper.intercepts):
        if place or each.cut:
            raise InputError(
                f"{each.where}: only a model of ordered levels has cuts, or several intercepts. "
                "For one, pass --kind ordinal and --order."
            )
    if needed_for and not paper.intercepts:
        raise InputError(
            f"{paper.name} has no row (intercept), without which there are no {needed_for}. For a "
            "Cox model, pass --baseline-survival and --horizon. If the paper gives none, write 0 "
            "(among ratios, 1), and estimate yours with calibrate --method intercept."
        )
    if options.per_point is not None and not 0 < abs(options.per_point) < math.inf:
        raise InputError(f"--per-point cannot be {options.per_point:g}.")
    weights = paper.weights * (options.per_point or 1)
    start = paper.intercepts[0].values if paper.intercepts else 0
    return Linear(weights, start - paper.centres @ weights)


def _event_labels(options: DefineOptions) -> tuple[str, str]:
    return "no event", "event" if options.positive is None else str(options.positive)


def _classes(options: DefineOptions) -> tuple[str, ...]:
    if len(labels := lists.listed(options.order)) < 3:
        raise InputError(
            "--order must list the outcome's three or more levels: the lowest first, or for "
            "unordered classes the reference first."
        )
    return tuple(labels)


def _items(typed: lists.Numbers | None) -> list[str]:
    """Unlike in a list of names, one may repeat."""
    if typed is None:
        return []
    items = typed.split(",") if isinstance(typed, str) else np.atleast_1d(typed).tolist()
    return [str(item).strip() for item in items]
