"""Figures of what a model has learnt."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from bedside.arrays import Floats
from bedside.commands.fit.model_summary import PartialDependence, SelectionSummary
from bedside.metrics.estimate import Estimate
from bedside.outcomes.kind import Kind, Words
from bedside.report import naming
from bedside.report.document import HALF, WIDE, Figure
from bedside.report.drawing import (
    BLUE,
    COLOURS,
    GUIDE,
    INK,
    MARKERS,
    PALE_GREY,
    SKY,
    VERMILION,
    as_amounts,
    as_percent,
    as_plain_numbers,
    label,
    series_style,
)
from bedside.validation.stability import Stability

if TYPE_CHECKING:
    from bedside.report.chart.axes import Axes
    from bedside.report.chart.canvas import Canvas

MOST_BARS = 20
_PANELS_ACROSS = 4


def importance(rises: Mapping[str, Estimate], words: Words) -> Figure:
    shown = dict(islice(rises.items(), MOST_BARS))

    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplot()
        value, low, high = np.array([list(vars(rise).values()) for rise in shown.values()]).T
        _bars(axes, list(shown), value, SKY)
        axes.hlines(range(len(shown)), low, high, color=INK, linewidth=0.9)
        axes.set_xlabel(f"Rise in held-out {words.loss}")

    caption = (
        f"Importance. How much worse held-out {words.prediction}s become when a feature's values "
        "are taken from other patients, with 95% intervals. Features that carry the same "
        "information share it."
    )
    return Figure("importance", caption, draw, _size_for(len(shown)))


def strongest_terms(weights: Mapping[str, float], words: Words) -> Figure:
    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplot()
        values = np.array(list(weights.values()))
        _bars(axes, list(weights), values, np.where(values > 0, VERMILION, BLUE))
        axes.set_xlabel(f"{words.scale.capitalize()} for one standard deviation")

    caption = (
        "The most telling terms of the saved model, for and against the event. With so many "
        "terms, each has a small and uncertain weight. All are in coefficients.csv."
    )
    return Figure("strongest_terms", caption, draw, _size_for(len(weights)))


def frequency(selection: SelectionSummary) -> Figure:
    shown = dict(islice(selection.frequency.items(), MOST_BARS))

    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplot()
        colours = [BLUE if name in selection.kept else PALE_GREY for name in shown]
        _bars(axes, list(shown), list(shown.values()), colours)
        axes.set(xlim=(0, 1), xlabel="Training sets that chose it")
        as_percent(axes.xaxis)

    caption = "How often each feature was chosen. The dark ones are in the saved model."
    return Figure("selection_frequency", caption, draw)


def by_size(selection: SelectionSummary) -> Figure:
    def draw(canvas: "Canvas") -> None:
        above, below = canvas.subplots(2, sharex=True)
        kept, auc, loss = np.array([list(vars(size).values()) for size in selection.by_size]).T
        above.plot(kept, auc, "o-", markersize=3)
        below.plot(kept, loss, "o-", markersize=3)
        above.set(ylabel="AUC")
        below.set(xscale="log", xlabel="Terms kept", ylabel="Log loss")
        as_plain_numbers(below.xaxis)

    caption = (
        "Performance against the number kept, in the inner folds that tuned it. The best point is "
        "a little optimistic, having been picked as the best."
    )
    return Figure("selection_sizes", caption, draw)


def effects(found: Sequence[PartialDependence], labels: Sequence[str], kind: Kind) -> Figure:
    across = min(_PANELS_ACROSS, len(found))
    down = -(-len(found) // across)
    curves = [kind.effect_curves(labels, effect.risks) for effect in found]
    highest = max(curve.max() for own in curves for curve in own.values())

    def draw(canvas: "Canvas") -> None:
        every = canvas.wrapped(len(found), across, sharey=True)
        for axes, effect, own in zip(every, found, curves, strict=True):
            _effect(axes, effect, own)
        if kind.words.is_risk:
            every[0].set_ylim(0, min(1, 1.08 * highest))
        (as_percent if kind.words.is_risk else as_amounts)(every[0].yaxis)
        canvas.supylabel(f"Mean {kind.words.curve}")
        if len(curves[0]) > 1:
            canvas.legend(every[0].keys, loc="lower center", ncols=min(5, len(labels)))

    caption = (
        "The shape of each effect, the most important first. The saved model's mean "
        f"{kind.words.curve}, were every patient given each value in turn. Numbers span their "
        "middle 95%."
    )
    width = WIDE[0] if across > 2 else HALF[0]
    return Figure("effects", caption, draw, (width, 0.4 + 2.0 * down))


def stability(found: Stability, words: Words) -> Figure:
    noun = words.prediction.capitalize()

    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplot()
        risk, low, high = np.array([list(vars(band).values()) for band in found.bands]).T
        margin = 0.05 * (high.max() - low.min()) or 1
        span = (low.min() - margin, high.max() + margin)
        if words.is_risk:
            span = (0, min(1, 1.05 * high.max()))
        axes.plot(span, span, **GUIDE)
        axes.vlines(risk, low, high, color=BLUE)
        axes.plot(risk, risk, "o", markersize=3.5)
        axes.set(xlim=span, ylim=span, xlabel=noun, ylabel=f"{noun} from another sample")
        if not words.is_risk:
            axes.locator_params(nbins=5)
        (as_percent if words.is_risk else as_amounts)(axes.xaxis, axes.yaxis)

    caption = (
        f"Stability. For a typical patient in each band of {words.prediction}, the range that 95% "
        "of models learnt from other samples would give."
    )
    return Figure("stability", caption, draw, (HALF[0], 3.3))


def _effect(axes: "Axes", effect: PartialDependence, curves: Mapping[str, Floats]) -> None:
    named = isinstance(effect.values, tuple)
    places = np.arange(len(effect.values)) if named else np.asarray(effect.values)
    for index, (name, risks) in enumerate(curves.items()):
        style = series_style(index)
        if named or places.size <= 2:
            style = {"color": COLOURS[index % 8], "marker": MARKERS[index % 8], "linestyle": ""}
        axes.plot(places, risks, label=label(name), markersize=4.5, **style)
    if named:
        names = [label(naming.level(effect.feature, value), 14) for value in effect.values]
        slanted = len(names) * max(map(len, names)) > 21
        slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
        axes.set_xticks(places, names, size=7, **(slant if slanted else {}))
        axes.set_xlim(-0.5, places.size - 0.5)
    elif places.size <= 5:
        axes.set_xticks(
            places, [label(naming.level(effect.feature, f"{place:g}"), 14) for place in places]
        )
        axes.xaxis.scale.margin = 0.15
    else:
        axes.locator_params("x", nbins=4)
    axes.set_title(naming.in_figure(effect.feature, 22))
    axes.grid(axis="y")


def _bars(axes: "Axes", names: Sequence[str], values: ArrayLike, colours: ArrayLike) -> None:
    for place, (value, colour) in enumerate(np.broadcast(values, colours)):
        axes.barh(place, value, 0.7, color=str(colour))
    axes.set_yticks(range(len(names)), [naming.in_figure(name, 24, 1) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.axvline(0, **GUIDE)
    axes.tick_params("y", length=0)
    axes.locator_params("x", nbins=5)


def _size_for(bars: int) -> tuple[float, float]:
    return HALF[0], max(1.8, 0.8 + 0.165 * bars)
