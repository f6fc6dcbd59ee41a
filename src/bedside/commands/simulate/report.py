"""The report and tables of `simulate`."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from bedside.commands.simulate.study import SimulationStudy
from bedside.errors import counted, in_words
from bedside.report import drawing
from bedside.report.chart.colours import to_rgb
from bedside.report.chart.marks import swatch
from bedside.report.document import WIDE, Code, Document, Figure, Grid, Paragraph, Section
from bedside.report.format import percent
from bedside.report.series import name_rows, named_cells, number_column, time_axis, time_extent

if TYPE_CHECKING:
    from bedside.report.chart.canvas import Canvas

_STATE_COLOURS = {
    "city": ("#F0F0F0", drawing.SKY, drawing.VERMILION),
    "lds": (drawing.BLUE, drawing.SKY, "#F0F0F0", drawing.ORANGE, drawing.VERMILION),
}
_METHODS = {
    "city": "Districts lie on a grid, and a quarter of contacts are made next door. Everyday "
    "illness follows the season and drifts at random. A winter virus spreads by a stochastic "
    "susceptible-exposed-infectious-recovered model with waning immunity. A release exposes people "
    "in one district and its neighbours to a contagious agent with a mean incubation of 6 days and "
    "a reproduction number of 2, which control lowers to 0.4 after 21 days. Each channel records a "
    "share of onsets after its own delay, among unrelated records, with weekday effects and "
    "overdispersed noise. A district's state is winter epidemic while at least 1 resident in 400 "
    "is ill with the virus, and release while at least 1 in 4,000 is ill with the agent. The rates "
    "are plausible, but were not fitted to any real city.",
    "lds": "Sites lie on a ring. Each hidden value is alpha times its previous value, plus 1 − "
    "alpha times a weighted sum of its neighbours' current values, plus Gaussian noise of variance "
    "0.05. The weights are random and sum to 0.9, which keeps the system stable. The two signals "
    "are 10 and 20 times the hidden value, plus Gaussian noise of variance 1. The state is the "
    "hidden value, rounded.",
}


def simulation_tables(study: SimulationStudy) -> dict[str, pl.DataFrame]:
    panel = study.panel
    period, site = np.indices(study.true_states.shape).reshape(2, -1)
    channels = {
        name: number_column(panel.values[:, :, index].ravel())
        for index, name in enumerate(panel.channels)
    }
    assert panel.neighbours is not None
    names = pl.Series(panel.sites)
    return {
        "series": pl.DataFrame(
            named_cells(panel, period, site) | channels | {"state": study.true_states.ravel()}
        ),
        "neighbours": pl.DataFrame(
            {"a": names.gather(panel.neighbours[:, 0]), "b": names.gather(panel.neighbours[:, 1])}
        ),
    }


def simulation_document(study: SimulationStudy) -> Document:
    states = Grid(
        "True states",
        ["State", "Meaning", "Share of rows"],
        [
            [str(number), meaning, percent(study.state_shares[number])]
            for number, meaning in enumerate(study.states)
        ],
        text_columns=2,
    )
    shown = study.sites.index(study.release.site) if study.release else 0
    figures = [
        Figure("states", "Simulated true states.", partial(_draw_states, study), WIDE),
        Figure(
            "channels",
            f"Simulated channels of {study.sites[shown]}."
            + (" The vertical line marks the release." if study.release else ""),
            partial(_draw_channels, study, shown),
            (WIDE[0], 0.6 + 1.1 * len(study.channels)),
        ),
    ]
    files = "series.csv --time time --site site --neighbours neighbours.csv"
    commands = f"bedside detect {files} --method joint\nbedside forecast {files}\n"
    return Document(
        "Simulated city" if study.scenario == "city" else "Simulated linear dynamic system",
        f"{counted(len(study.sites), 'site')}, {counted(study.periods, 'day')} from "
        f"{study.panel.timeline.label(0)}.",
        _lead(study),
        [
            Section("The truth, and what is seen of it", [*figures, states]),
            Section("Use the files", [Code(f"{commands}bedside track {files} --state state")]),
            Section("Methods", [Paragraph(_METHODS[study.scenario])]),
        ],
        headline=states,
    )


def _lead(study: SimulationStudy) -> list[str]:
    channels = in_words(name.replace("_", " ") for name in study.channels)
    lead = ["These data are simulated. They describe no real place or person."]
    if study.scenario == "lds":
        return [
            *lead,
            f"With alpha {study.alpha:g}, the hidden states are seen through {channels}.",
        ]
    lead.append(f"A city of {study.agents:,} people is seen through {channels}.")
    if (release := study.release) is None:
        return [*lead, "There is no deliberate release."]
    return [
        *lead,
        f"A deliberate release in {release.site} on {release.time} (day {release.period:,}) "
        f"exposes {counted(release.exposed, 'person', 'people')}. By the last day it has made "
        f"{release.fell_ill:,} ill.",
    ]


def _draw_states(study: SimulationStudy, canvas: "Canvas") -> None:

    colours = _STATE_COLOURS[study.scenario]
    axes = canvas.subplot()
    edges = np.linspace(*time_extent(study.panel.timeline, 0, study.periods), study.periods + 1)
    axes.cells(to_rgb(colours)[study.true_states.T], edges)
    name_rows(axes, list(study.sites))
    time_axis(axes, study.panel.timeline)
    keys = [swatch(name, c) for c, name in zip(colours, study.states, strict=True)]
    canvas.legend(keys, loc="upper center", ncols=len(keys))


def _draw_channels(study: SimulationStudy, site: int, canvas: "Canvas") -> None:
    timeline = study.panel.timeline
    for index, axes in enumerate(canvas.subplots(len(study.channels), sharex=True)):
        axes.plot(timeline.axis(), study.panel.values[:, site, index], linewidth=0.6)
        axes.set_title(study.channels[index])
        axes.xaxis.scale.margin = 0
        if study.release:
            axes.axvline(timeline.axis([study.release.period - 1])[0], color=drawing.VERMILION)
        time_axis(axes, timeline)
