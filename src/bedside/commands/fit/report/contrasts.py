"""What a regression says of each predictor: its effect over a useful range, and its tests."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from bedside.commands.fit.equation import ModelEquation
from bedside.errors import in_words
from bedside.learners.contrasts import Contrast, ContrastCurves, Value
from bedside.learners.term_tests import TermTest
from bedside.report import naming
from bedside.report.document import HALF, WIDE, Block, Figure, Folded, Grid
from bedside.report.drawing import (
    COLOURS,
    GUIDE,
    MARKERS,
    as_amounts,
    as_plain_numbers,
    label,
    series_style,
)
from bedside.report.format import decimal, in_own_unit, p_value, places, ratio_interval

if TYPE_CHECKING:
    from bedside.report.chart.axes import Axes
    from bedside.report.chart.canvas import Canvas

ROWS_SHOWN_OPEN = 40
_PANELS_ACROSS = 3
_FEW_POINTS = 3
# An interval may reach this far beyond the estimates, on the log scale, before it is cut off.
_FARTHEST = 3.0


def blocks(equation: ModelEquation, ratio: str | None) -> Iterator[Block]:
    if equation.contrasts:
        yield open_if_short(_contrast_grid(equation, ratio))
    if equation.curves:
        yield _figure(equation, ratio)
    if equation.tests:
        yield open_if_short(_test_grid(equation.tests))


def open_if_short(grid: Grid) -> Block:
    return grid if len(grid.rows) <= ROWS_SHOWN_OPEN else Folded(grid.caption, [grid])


def _shown(column: str, value: Value) -> str:
    if isinstance(value, str):
        return naming.level(column, value)
    number = f"{round(value, places(value, 4, fewest=1)):.10g}"
    meaning = naming.level(column, number)
    return number.replace("-", "−") if meaning == number else meaning


def _settings(values: Mapping[str, Value]) -> list[str]:
    return [f"{naming.column(name)} = {_shown(name, value)}" for name, value in values.items()]


def comparison(each: Contrast) -> str:
    return f"{_shown(each.column, each.value)} against {_shown(each.column, each.reference)}"


def size(each: Contrast) -> str:
    """As a ratio, if the kind of outcome has one."""
    return next(map(ratio_interval, each.particulars.values()), in_own_unit(each.difference))


def _contrast_grid(equation: ModelEquation, ratio: str | None) -> Grid:
    title, interacts = (ratio or "difference").capitalize(), any(c.at for c in equation.contrasts)

    def row(each: Contrast) -> list[str]:
        return [
            naming.column(each.column),
            comparison(each),
            *[", ".join(_settings(each.at))] * interacts,
            size(each),
            *[p_value(each.p)] * bool(equation.intervals),
        ]

    columns = ["Predictor", "Comparison", *["Where"] * interacts]
    ending = [f"{title} (95% CI)", "p"] if equation.intervals else [title]
    note = (
        "A number's upper quartile is compared with its lower, or a wider range where those are "
        "equal, and a level with the reference. The other predictors stay the same."
    )
    if any(np.isnan(each.difference.value) for each in equation.contrasts):
        note += " A dash marks what these rows cannot estimate."
    rows = [row(each) for each in equation.contrasts]
    return Grid(f"{title}s by predictor", columns + ending, rows, note, len(columns))


def _test_grid(tests: tuple[TermTest, ...]) -> Grid:
    denominator = tests[0].denominator_df
    rows = [[naming.term(t.term), str(t.df), decimal(t.statistic, 2), p_value(t.p)] for t in tests]
    note = "Wald's tests that all the terms of a row are 0."
    if any(test.term.endswith("interactions)") for test in tests):
        note += " A predictor's test includes its interactions."
    if any(test.term.endswith("nonlinear)") for test in tests):
        note += " Nonlinear asks whether a straight line would do."
    if denominator and all(test.denominator_df == denominator for test in tests):
        note += f" The denominator of F has {denominator:,.0f} degrees of freedom."
    elif denominator:
        note += " They are pooled over the completions, each with degrees of freedom of its own."
    note += " Dropping terms by these p-values would make the validation too kind."
    return Grid(
        "Tests of predictors", ["Terms", "df", "F" if denominator else "χ²", "p"], rows, note
    )


def _figure(equation: ModelEquation, ratio: str | None) -> Figure:
    found = equation.curves
    across = 2 if len(found) == 4 else min(_PANELS_ACROSS, len(found))
    down = -(-len(found) // across)
    points = np.vstack([line for curves in found for line in curves.lines.values()])
    known = np.nan_to_num(points)

    def draw(canvas: "Canvas") -> None:

        every = canvas.wrapped(len(found), across, sharey=True)
        for axes, curves in zip(every, found, strict=True):
            _panel(axes, curves, bool(ratio))
        if ratio:
            low = max(known.min(), known[:, 0].min() - _FARTHEST, -30) - 0.15
            high = min(known.max(), known[:, 0].max() + _FARTHEST, 30) + 0.15
            every[0].set(yscale="log", ylim=np.exp([low, high]))

        (as_plain_numbers if ratio else as_amounts)(every[0].yaxis)
        canvas.supylabel((ratio or "difference").capitalize())

    drawn = {name for curves in found for name in (curves.column, curves.modifier)}
    patient = {name: value for name, value in equation.reference.items() if name in drawn}
    caption = (
        f"Each predictor's effect{', with 95% intervals' if equation.intervals else ''}, against "
        f"a patient with {in_words(_settings(patient))}. Numbers span their middle 95%."
    )
    if any(curves.modifier for curves in found):
        caption += " Where two predictors interact, one has a line for each level or quartile."
    return Figure("contrasts", caption, draw, ((WIDE if across > 1 else HALF)[0], 0.3 + 2.4 * down))


def _panel(axes: "Axes", curves: ContrastCurves, is_ratio: bool) -> None:
    apart = isinstance(curves.values[0], str) or len(curves.values) <= _FEW_POINTS
    places = np.arange(len(curves.values)) if apart else np.array(curves.values)
    for index, (setting, line) in enumerate(curves.lines.items()):
        middle, low, high = (np.exp(np.clip(line, -40, 40)) if is_ratio else line).T
        name, colour = label(_shown(curves.modifier or "", setting), 18), COLOURS[index]
        if apart:
            beside = places + 0.6 * ((index + 0.5) / len(curves.lines) - 0.5)
            axes.vlines(beside, low, high, color=colour, linewidth=1.1)
            axes.plot(beside, middle, MARKERS[index], color=colour, markersize=4.5, label=name)
        else:
            axes.fill_between(places, low, high, color=colour, alpha=0.14, linewidth=0)
            axes.plot(places, middle, label=name, **series_style(index))
    axes.axhline(1 if is_ratio else 0, **GUIDE)
    if apart:
        names = [label(_shown(curves.column, value), 14) for value in curves.values]
        axes.set_xticks(places, names)
        if len(names) * max(map(len, names)) > 30:
            axes.set_xticks(places, names, rotation=45, ha="right", rotation_mode="anchor")
        axes.set_xlim(-0.5, places.size - 0.5)
    else:
        axes.locator_params("x", nbins=5)
    if curves.modifier:
        axes.legend(title=naming.in_figure(curves.modifier, 22))
    axes.set_xlabel(naming.in_figure(curves.column))
