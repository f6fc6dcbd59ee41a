"""The page of `growth`: a verdict on each series, then how it came to that."""

from collections.abc import Iterator
from dataclasses import replace

from bedside.commands.growth.report import words
from bedside.commands.growth.report.figures import figures
from bedside.commands.growth.study import FALLING, GROWING, UNCLEAR, GrowthStudy
from bedside.errors import counted, shorten
from bedside.report.document import Block, Bullets, Document, Grid, Paragraph, Section
from bedside.report.series import measured, some_names
from bedside.surveillance.growth.trend import FEWEST_CASES
from bedside.version import __version__

_TERMINAL_ROWS, _MOST_ROWS = 10, 300


def document(study: GrowthStudy) -> Document:
    panel, grid = study.completed.panel, _grid(study)
    curves, *history = figures(study)
    methods: list[Block] = [
        Paragraph(" ".join([*words.methods(study), f"The analysis used bedside {__version__}."]))
    ]
    if study.serial_interval:
        methods.append(Bullets([words.REFERENCES[study.method]]))
    return Document(
        f"Growth up to {study.latest}",
        f"{measured(panel)}{counted(len(study.trends), 'series', 'series')} over "
        f"{counted(len(panel.timeline), study.unit)} of {shorten(study.inputs[0].name)}.",
        [*_lead(study), *panel.left_out],
        [
            Section(f"The last {counted(study.window, study.unit)}", [grid, curves]),
            Section("Over time", history),
            Section("Methods", methods),
        ],
        headline=replace(grid, rows=grid.rows[:_TERMINAL_ROWS]),
    )


def _lead(study: GrowthStudy) -> Iterator[str]:
    order, names = words.ranked(study), study.completed.panel.series_names
    top, span = study.trends[order[0]], f"Over the last {counted(study.window, study.unit)}"
    groups = {
        verdict: [names[at] for at in order if words.shown_verdict(study.trends[at]) == verdict]
        for verdict in (GROWING, FALLING, UNCLEAR, words.UNMEASURED)
    }
    if len(names) > 1:
        said = {
            GROWING: "growing in",
            FALLING: "falling in",
            UNCLEAR: "unclear in",
            words.UNMEASURED: "unclear for want of data in",
        }
        parts = [f"{said[key]} {some_names(group)}" for key, group in groups.items() if group]
        yield f"{span}: {'; '.join(parts)}."
    elif groups[words.UNMEASURED]:
        yield f"{span} the trend is unclear: there are too few cases or reports to measure it."
    else:
        yield f"{span} {'the trend is unclear' if groups[UNCLEAR] else f'it is {top.verdict}'}."
    if top.verdict == GROWING or (len(names) == 1 and not groups[words.UNMEASURED]):
        pace = f", so it {words.pace(study, top)}" * (top.verdict != UNCLEAR)
        yield (
            f"{shorten(names[order[0]]) if len(names) > 1 else 'It'} changes by "
            f"{words.change(study, top)} per {words.change_span(study)[1]}{pace}."
            + f" Rt is {words.rt(top)}."
            * bool(top.rt and top.rt.value >= 0)
        )
    if study.completed.open_periods:
        yield "These figures allow for the reports that are still to come."


def _grid(study: GrowthStudy) -> Grid:
    names, with_rt = study.completed.panel.series_names, study.rts is not None
    shown = [(at, study.trends[at]) for at in words.ranked(study)[:_MOST_ROWS].tolist()]
    return Grid(
        f"Growth over the {counted(study.window, study.unit)} to {study.latest}",
        ["Series", "Trend", f"Change per {words.change_span(study)[1]}", "Pace", *["Rt"] * with_rt],
        [
            [
                shorten(names[at]),
                words.shown_verdict(trend),
                words.change(study, trend),
                words.pace(study, trend),
                *[words.rt(trend)] * with_rt,
            ]
            for at, trend in shown
        ],
        note="Intervals are 95%. Unclear is not steady: its interval shows what is still possible. "
        f"A rate needs {FEWEST_CASES} cases. growth.csv has every series and window.",
        text_columns=2,
    )
