"""Estimate the states that a table leaves empty, and test the model on those that it gives."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.commands.forecast.planning import refuse_enormous
from bedside.commands.track.options import TrackOptions
from bedside.errors import InputError, choose, counted, in_words, listing
from bedside.metrics.estimate import Estimate
from bedside.studies.lists import Names, listed, listed_columns
from bedside.studies.series import site_columns
from bedside.studies.study import Study
from bedside.studies.suspects import disguised, suspect_labels
from bedside.surveillance.tracking.choice import TrackerChoice, choose_model
from bedside.surveillance.tracking.held_out import (
    STRETCHES,
    Agreement,
    agreement,
    balanced_gain,
    estimate_all,
    stretches_of,
)
from bedside.surveillance.tracking.recording import Recording
from bedside.surveillance.tracking.trackers import BASELINES, TRACKERS, site_pairs
from bedside.tables import Categories, Table, looks_like_identifier, outcome_classes
from bedside.tables.neighbours import read_neighbours
from bedside.tables.plausible import check_codes
from bedside.tables.timed_rows import TimedRows, read_rows
from bedside.tables.times import Dating
from bedside.unrecorded import Unrecorded

MOST_STATES = 20
MOST_SIGNALS = 100
MOST_READINGS = 20_000_000
_FEWEST_KNOWN_PERIODS = 4 * STRETCHES
_FEW = 10
_LARGE_SHIFT = 0.2


@dataclass(frozen=True)
class BestBaseline:
    baseline: str
    balanced_accuracy_difference: Estimate
    beats_baseline: bool
    """Whether the whole interval is above 0."""


@dataclass(frozen=True, kw_only=True)
class TrackStudy(Study):
    model: str
    choice: TrackerChoice | None
    """None if the user named the model."""
    smooth: bool
    state: str
    states: tuple[str, ...]
    features: tuple[str, ...]
    known: int
    estimated: dict[str, int]
    """How many of the rows without a state were given each one."""
    held_out: dict[str, Agreement]
    comparison: BestBaseline
    neighbours: tuple[tuple[str, str], ...]
    left_out: Unrecorded[tuple[str, ...]]
    table: Unrecorded[Table]
    rows: Unrecorded[TimedRows]
    recording: Unrecorded[Recording]
    probabilities: Unrecorded[Floats]
    """The table's rows by states."""
    place: Unrecorded[Integers]
    """Each row's period in the recording."""


def added_columns(states: tuple[str, ...]) -> list[str]:
    return ["estimate", *(f"probability_{state}" for state in states)]


def study_track(table: Table, links: Table | None, options: TrackOptions) -> TrackStudy:
    names = {name: name for name in TRACKERS}
    named = [choose(names, name, "--model") for name in listed(options.model)]
    smooth, seed = options.smooth, options.seed
    times, state = (
        listed_columns(table, options.time, "--time"),
        table.find(options.state, "--state"),
    )
    site = site_columns(table, options.site)
    if links is not None and not site:
        raise InputError("--neighbours links sites, so it needs --site and the column of sites.")
    rows = read_rows(table, times, site, Dating(options.weeks, options.date_order))
    states = _states(table, state)
    signals, left_out = _signals(table, options.features, {*times, state, *site})
    codes = list(
        check_codes(table.matrix(signals), signals, lambda row, at: table.where(row, signals[at]))
    )
    pairs = None if links is None else read_neighbours(links, rows.sites)
    recording, place = _recording(table, rows, signals, states, pairs, options.memory)

    choice = None if named else choose_model(recording, smooth, seed, options.jobs)
    models = list(dict.fromkeys([*(choice.forward if choice else named), *BASELINES]))
    estimates = estimate_all(recording, models, smooth, seed, options.jobs)
    scores = {name: agreement(recording.labels, found, seed) for name, found in estimates.items()}
    rivals = [name for name in BASELINES if name != models[0]]
    best = max(rivals, key=lambda name: scores[name].balanced_accuracy.value)
    gain = balanced_gain(recording.labels, estimates[models[0]], estimates[best], seed)
    probabilities = estimates[models[0]][place, rows.site]
    likeliest = probabilities.argmax(axis=1)
    given = np.bincount(likeliest[states.codes < 0], minlength=len(states.labels))
    pairs = site_pairs(recording, recording.labels >= 0)
    return TrackStudy(
        inputs=(table.origin,) if links is None else (table.origin, links.origin),
        warnings=(
            *rows.warnings,
            *codes,
            *disguised(suspect_labels(state, dict(zip(states.labels, states.counts, strict=True)))),
            *_idle_options(options, models[0]),
            *_warnings(recording, rows, place, states, signals, likeliest),
        ),
        model=models[0],
        choice=choice,
        smooth=smooth,
        state=state,
        states=states.labels,
        features=tuple(signals),
        known=int((states.codes >= 0).sum()),
        estimated=dict(zip(states.labels, given.tolist(), strict=True)),
        held_out=scores,
        comparison=BestBaseline(best, gain, gain.low > 0),
        neighbours=tuple((rows.sites[a], rows.sites[b]) for a, b in pairs),
        left_out=tuple(left_out),
        table=table,
        rows=rows,
        recording=recording,
        probabilities=probabilities,
        place=place,
    )


def _idle_options(options: TrackOptions, model: str) -> Iterator[str]:
    idle = ["--memory"] * options.is_set("memory") + ["--neighbours"] * options.is_set("neighbours")
    idle += ["--smooth"] * (options.smooth and model != "hmm")
    if idle and model in BASELINES:
        yield f"The estimates are those of {model}, which does not use {in_words(idle, 'or')}."


def _states(table: Table, column: str) -> Categories:
    states = outcome_classes(table, column)
    if not 2 <= len(states.labels) <= MOST_STATES:
        raise InputError(
            f'{table.origin.name}, column "{column}" has {counted(len(states.labels), "state")}. '
            f"Learning needs rows with 2 to {MOST_STATES} known states. Choose another --state, or "
            "fill some in."
        )
    if taken := [name for name in added_columns(states.labels) if name in table.names]:
        raise InputError(
            f"{table.origin.name} already has {listing(taken)}, which states.csv would add. "
            "Rename or remove them."
        )
    return states


def _signals(table: Table, features: Names | None, roles: set[str]) -> tuple[list[str], list[str]]:
    """The signals, and a sentence if a guess left any column out."""
    names = listed_columns(table, features, "--features")
    if used := [name for name in names if name in roles]:
        raise InputError(f"--features cannot include {listing(used)}: the time, site or state.")
    sentences = []
    if not names:
        others = [name for name in table.names if name not in roles]
        names = [name for name in others if table.kind(name) in ("number", "mixed")]
        names = [name for name in names if not looks_like_identifier(table, name)]
        if left_out := [name for name in others if name not in names]:
            sentences.append(
                f"Not taken as signals, being text, empty or row numbers: {listing(left_out, 12)}. "
                "--features chooses the columns."
            )
            table.note(*sentences)
    if not 0 < len(names) <= MOST_SIGNALS:
        raise InputError(
            f"{table.origin.name} gives {counted(len(names), 'signal')}. Name 1 to {MOST_SIGNALS} "
            "columns of numbers with --features."
        )
    return names, sentences


def _recording(
    table: Table,
    rows: TimedRows,
    signals: list[str],
    states: Categories,
    pairs: Integers | None,
    memory: int,
) -> tuple[Recording, Integers]:
    periods, place = np.unique(rows.period, return_inverse=True)
    shape = (len(periods), len(rows.sites))
    if shape[0] * shape[1] * len(signals) > MOST_READINGS:
        raise InputError(
            f"{counted(shape[0], 'period')} of {counted(shape[1], 'site')} and "
            f"{counted(len(signals), 'signal')} exceed the limit of {MOST_READINGS:,} readings. "
            "Use fewer --features, or a shorter time."
        )
    values, labels = np.full((*shape, len(signals)), np.nan), np.full(shape, -1)
    values[place, rows.site], labels[place, rows.site] = table.matrix(signals), states.codes
    refuse_enormous(values)
    usable = ((labels >= 0) & ~np.isnan(values).all(axis=2)).any(axis=1).sum()
    if usable < _FEWEST_KNOWN_PERIODS:
        raise InputError(
            f"{table.origin.name} has {counted(int(usable), 'period')} with both a known state and "
            f"a signal. To learn and to test takes at least {_FEWEST_KNOWN_PERIODS}."
        )
    weekdays = rows.timeline.weekdays(periods) if rows.timeline.days == 1 else None
    return Recording(values, labels, len(states.labels), periods, pairs, memory, weekdays), place


def _warnings(
    recording: Recording,
    rows: TimedRows,
    place: Integers,
    states: Categories,
    signals: list[str],
    estimates: Integers,
) -> Iterator[str]:
    labels, taught = recording.labels, recording.labels >= 0
    stretches = [labels[periods] for periods in stretches_of(labels)]
    spread = [sum(code in stretch for stretch in stretches) for code in range(len(states.labels))]
    if rare := [label for label, count in zip(states.labels, spread, strict=True) if count < 2]:
        yield (
            f"States seen in only one of the {STRETCHES} stretches cannot be learnt while that one "
            f"is held out, which lowers every balanced accuracy: {listing(rare)}."
        )
    if few := [s for s, count in zip(states.labels, states.counts, strict=True) if count < _FEW]:
        yield f"States with under {_FEW} known rows make balanced accuracy erratic: {listing(few)}."
    if gaps := int(np.isnan(recording.carried[place, rows.site]).any(axis=1).sum()):
        yield (
            f"A signal had no recent reading in {counted(gaps, 'row')}, whose estimates rest on "
            "the other signals and the periods around."
        )
    known, others = recording.signals[taught], recording.signals[~taught]
    low, high = np.fmin.reduce(known, axis=0), np.fmax.reduce(known, axis=0)
    outside = ((others < low) | (others > high)).sum(axis=0)
    if strange := [s for s, n in zip(signals, outside, strict=True) if n > 0.1 * len(others)]:
        yield (
            f"In over a tenth of the rows to estimate, {listing(strange)} lay outside the range "
            "that was learnt from, so the held-out scores may flatter those estimates."
        )
    found = estimates[states.codes < 0]
    shifts = np.bincount(found, minlength=len(spread)) / max(1, len(found))
    shifts -= states.counts / states.counts.sum()
    if len(found) >= _FEWEST_KNOWN_PERIODS and shifts.max() > _LARGE_SHIFT:
        state = int(shifts.argmax())
        yield (
            f"{listing([states.labels[state]])} is the estimate for {np.mean(found == state):.0%} "
            f"of the rows without a state, but {states.counts[state] / states.counts.sum():.0%} of "
            "the known ones. If no such change was expected, a signal may have drifted, and the "
            "held-out scores do not apply. Fill in some recent states to find out."
        )
    if not (taught[1:] & taught[:-1] & recording.linked[1:, None]).any():
        yield "No two consecutive periods have a known state, so nothing was learnt about time."
