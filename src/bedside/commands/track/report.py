"""The report and table of `track`."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from bedside.commands.forecast.report.words import TM3N_REFERENCE
from bedside.commands.track.study import TrackStudy, added_columns
from bedside.errors import counted, in_words, listing, shorten
from bedside.report.chart.colours import WHITE, shades, to_hex, to_rgb
from bedside.report.chart.marks import swatch
from bedside.report.document import Bullets, Document, Figure, Grid, Paragraph, Section, Setting
from bedside.report.drawing import COLOURS, INK, label
from bedside.report.format import decimal, interval, percent
from bedside.surveillance.blocks import REPLICATES
from bedside.surveillance.tracking.choice import CANDIDATES, TrackerChoice
from bedside.surveillance.tracking.held_out import STRETCHES, Agreement
from bedside.surveillance.tracking.trackers import BASELINES, TRACKERS
from bedside.version import __version__

if TYPE_CHECKING:
    from bedside.report.chart.canvas import Canvas

_SITES_DRAWN, _COLUMNS_DRAWN = 16, 2000
_PLAIN_NAMES = {"logistic": "logistic (ignores time)", "commonest": "commonest state"}


def states_table(study: TrackStudy) -> pl.DataFrame:
    estimate = pl.Series(study.states).gather(study.probabilities.argmax(axis=1))
    added = dict(zip(added_columns(study.states), [estimate, *study.probabilities.T], strict=True))
    return study.table.as_typed().hstack(pl.DataFrame(added))


def document(study: TrackStudy) -> Document:
    sites = study.rows.sites
    scores = _scores(
        study.held_out,
        "Agreement with the known states on held-out stretches, with 95% intervals",
        "Balanced accuracy is the mean, over states, of the share of that state's rows found.",
    )
    where = f" at {len(sites):,} sites" if len(sites) > 1 else ""
    drawn = min(len(sites), _SITES_DRAWN)
    timeline = Figure(
        "states",
        f"Known and estimated states{f', for the first {drawn} sites' * (drawn < len(sites))}. "
        "Where the state is known, the estimate is the held-out one. White is unknown. Stretches "
        "without any row are left out.",
        partial(_draw_states, study),
        (8.2, 3.3 if drawn == 1 else 1.2 + 0.36 * drawn),
    )
    return Document(
        title="Hidden states",
        subtitle=f'"{shorten(study.state)}"{where}, from {listing(study.features, 5)} in '
        f"{shorten(study.inputs[0].name)}. "
        f"Model: {study.model}, {'with hindsight' if study.smooth else 'online'}.",
        lead=[*_lead(study), *study.left_out],
        headline=scores,
        sections=[
            Section("States over time", [timeline]),
            Section("How far to trust it", [scores, _confusion(study)]),
            *([_choice(study.choice)] if study.choice else []),
            _methods(study),
        ],
    )


def _lead(study: TrackStudy) -> Iterator[str]:
    own, comparison = study.held_out[study.model], study.comparison
    rival = _PLAIN_NAMES.get(comparison.baseline, comparison.baseline)
    difference = comparison.balanced_accuracy_difference
    verb = (
        "beat"
        if comparison.beats_baseline
        else "did not clearly beat"
        if difference.value > 0
        else "did not beat"
    )
    if study.choice:
        yield Setting(_reason(study.choice))
    baseline = "other baseline" if study.model in BASELINES else "baseline"
    yield (
        f"On held-out stretches, {study.model} {verb} the best {baseline}, {rival}: the difference "
        f"in balanced accuracy was {interval(difference, 1, _points)} percentage points."
    )
    yield (
        f"It found the right state in {interval(own.accuracy, 1, percent)} of "
        f"{counted(study.known, 'row')}, and in {interval(own.balanced_accuracy, 1, percent)} when "
        "every state counts equally (balanced accuracy)."
    )
    if total := sum(study.estimated.values()):
        common = sorted(study.estimated.items(), key=lambda item: -item[1])[:4]
        shares = in_words(f'"{shorten(state)}" for {count:,}' for state, count in common if count)
        yield f"Of {counted(total, 'row')} without a state, the estimate is {shares}."
    else:
        yield "Every row has a state, so none was left to estimate."
    if study.smooth:
        yield "These estimates use later rows too, so they could not have been made at the time."


def _points(share: float, digits: int) -> str:
    return decimal(100 * share, digits)


def _reason(choice: TrackerChoice) -> str:
    own, rival = (
        percent(choice.forward[name].balanced_accuracy.value, 1)
        for name in (choice.model, choice.runner_up)
    )
    if np.isclose(choice.lead.value, 0):
        return (
            f"The model chosen was {choice.model}: it estimated later known states from earlier "
            f"ones as well as {choice.runner_up} (balanced accuracy {own}), and is simpler."
        )
    return (
        f"The model chosen was {choice.model}, which best estimated later known states from "
        f"earlier ones: its balanced accuracy was {own}, against {rival} for {choice.runner_up}."
    )


def _choice(choice: TrackerChoice) -> Section:
    lead = (
        f"The lead of {choice.model} over {choice.runner_up} in balanced accuracy was "
        f"{interval(choice.lead, 1, _points)} percentage points"
        f"{'' if choice.lead.low > 0 else ', which may be chance'}. The choice rests on the rows "
        "whose state is known, and cannot foresee a signal that drifts after them."
    )
    scores = _scores(
        choice.forward,
        "Agreement with the known states when learning from earlier stretches only, with 95% "
        "intervals",
        "The first stretch has nothing before it, and is not scored.",
    )
    return Section("How the model was chosen", [Paragraph(lead), scores])


def _scores(scores: dict[str, Agreement], caption: str, note: str) -> Grid:
    rows = [
        [
            _PLAIN_NAMES.get(name, name),
            interval(one.accuracy, 1, percent),
            interval(one.balanced_accuracy, 1, percent),
        ]
        for name, one in scores.items()
    ]
    return Grid(caption, ["Model", "Accuracy", "Balanced accuracy"], rows, note)


def _confusion(study: TrackStudy) -> Grid:
    own = study.held_out[study.model]
    rows = [
        [state, *(f"{count:,}" for count in counts), interval(recall, 0, percent)]
        for state, counts, recall in zip(study.states, own.confusion, own.recall, strict=True)
    ]
    columns = ["Known state", *(f"As {shorten(state, 20)}" for state in study.states), "Found"]
    return Grid(f"How {study.model} estimated the rows of each known state", columns, rows)


def _methods(study: TrackStudy) -> Section:
    recording = study.recording
    sentences = [
        f"The state was estimated from {listing(study.features, 20)} by "
        f"{TRACKERS[study.model].description}, learnt from all rows whose state was known.",
        "Each estimate used the signals of earlier and later rows."
        if study.smooth
        else "Each estimate used the signals of its own and earlier periods only.",
        f"To test it, the periods with a known state were cut into {STRETCHES} consecutive "
        "stretches, and each was estimated by a model learnt from the others.",
        f"Intervals are 95%, from {REPLICATES:,} circular block bootstrap replicates.",
    ]
    if study.choice:
        sentences.insert(
            -1,
            f"The model was chosen from {in_words(CANDIDATES)} by forward validation: the highest "
            "balanced accuracy when each stretch was estimated from the earlier ones alone. The "
            "choice and the test used the same rows, which slightly favours the chosen model.",
        )
    if study.model in ("tm3n", "m3n", "crf"):
        trends = f" and their trends over up to {recording.memory} periods" * bool(recording.trends)
        sentences.insert(1, f"It saw the signals{trends}; a logistic link gave the probabilities.")
        if len(study.rows.sites) > 1:
            source = "learnt from the signals" if recording.neighbours is None else "given"
            sentences.insert(2, f"Sites had {counted(len(study.neighbours), 'link')}, {source}.")
    text = " ".join([*sentences, f"The analysis used bedside {__version__}."])
    return Section("Methods", [Paragraph(text), Bullets([TM3N_REFERENCE], numbered=True)])


def _draw_states(study: TrackStudy, canvas: "Canvas") -> None:

    recording, sites, count = study.recording, study.rows.sites[:_SITES_DRAWN], len(study.states)
    estimates = np.full(recording.labels.shape, -1)
    estimates[study.place, study.rows.site] = study.probabilities.argmax(axis=1)
    shown = np.arange(len(estimates))[:: -(-len(estimates) // _COLUMNS_DRAWN)]
    palette = to_rgb(["#C3CED6", *COLOURS[:6]])
    colours = (
        palette[:count] if count <= len(palette) else shades("viridis", np.linspace(0, 1, count))
    )
    strips = np.stack([recording.labels[shown], estimates[shown]], axis=2)[:, : len(sites)]
    cells = np.vstack([colours, np.ones(3)])[strips.reshape(len(shown), -1).T]
    if len(sites) == 1:
        top, axes = canvas.subplots(2, sharex=True, height_ratios=[2, 1])
        top.plot(range(len(shown)), recording.signals[shown, 0, 0], color=INK, linewidth=0.9)
        top.set_ylabel(label(study.features[0]))
    else:
        axes = canvas.subplot()
    axes.cells(cells)
    axes.set_ylim(len(cells) - 0.5, -0.5)
    names = [name for site in sites for name in (f"{label(site, 20)} known".strip(), "estimated")]
    axes.set_yticks(range(len(names)), names)
    axes.tick_params(axis="y", length=0)
    for row in range(1, len(names)):
        axes.axhline(row - 0.5, color=WHITE, linewidth=1 if row % 2 else 4)
    ticks = np.linspace(0, len(shown) - 1, 3 if canvas.is_for_phone else 6).astype(int)
    dates = study.rows.timeline.labels(recording.periods[shown[ticks]])
    axes.set_xticks(ticks, [date.replace("T", "\n") for date in dates])
    axes.hide_lines()
    handles = [
        swatch(label(state, 16), to_hex(c)) for c, state in zip(colours, study.states, strict=True)
    ]
    canvas.legend(handles, loc="upper right", ncols=min(count, 7), title=label(study.state))
