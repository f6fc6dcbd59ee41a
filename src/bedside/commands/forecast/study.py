"""Fit the levels, test the model on the past, and forecast."""

from collections.abc import Iterator, Sequence

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.commands.completed import Completed
from bedside.commands.forecast.cautions import backtest_warnings, data_warnings
from bedside.commands.forecast.planning import refuse_enormous
from bedside.commands.forecast.result import (
    BacktestPeriod,
    ForecastStudy,
    ForecastTerm,
    LevelsRecord,
    Links,
    Omission,
    SeriesOutlook,
    Tm3nRecord,
)
from bedside.errors import InputError, counted
from bedside.parallel import generator
from bedside.surveillance.backtest import Trial, backtest
from bedside.surveillance.counts import ElevatedSites, elevated_sites
from bedside.surveillance.forecasters.structured import tm3n
from bedside.surveillance.graph import CHANNELS, NEIGHBOURS
from bedside.surveillance.known import Known, settled_periods
from bedside.surveillance.levels import FEWEST_REPORTS, LevelRule
from bedside.surveillance.moving_epidemic import FEWEST_SEASONS
from bedside.surveillance.outlook import LONGEST_DELAY, delays, outlook
from bedside.surveillance.scores import compare, score
from bedside.surveillance.series import Series, learn_coding
from bedside.surveillance.training import training_cases
from bedside.tables.panel import Panel

_NOWCASTS = 30


def study_forecast(
    today: Completed,
    *,
    rule: LevelRule,
    elevated: int,
    models: Sequence[str],
    horizon: int,
    blocks: Sequence[Integers],
    seed: int,
    jobs: int,
) -> ForecastStudy:
    panel = today.middle
    model, timeline, last = models[0], panel.timeline, len(panel.timeline) - 1
    refuse_enormous(panel.values)
    coded = learn_coding(panel, rule).apply(panel.values)
    versions = Known(panel.by_series, today.draws).versions(_NOWCASTS)
    nowcasts = [coded.coding.apply(values) for values in versions]
    probabilities = outlook(coded, model, horizon, seed, jobs, nowcasts)
    if np.isnan(probabilities).all():
        raise InputError(f"No series can be forecast. {_needs(rule)}{panel.gaps_advice}")
    horizons = range(1 if np.isnan(probabilities[0]).all() else 0, horizon + 1)
    trials = backtest(panel, rule, models, horizons, blocks, seed, jobs, settled_periods(today))
    if untested := [ahead for ahead in range(1, horizon + 1) if ahead not in trials]:
        raise InputError(
            f"No forecast {counted(untested[0], timeline.noun)} ahead could be tested from "
            f"{timeline.label(blocks[0][0])} on. {_needs(rule)} Give a longer history, another "
            f"--backtest-from or a smaller --horizon.{panel.gaps_advice}"
        )
    scores = {m: {h: score(t, m, h, elevated, seed) for h, t in trials.items()} for m in models}
    omissions = tuple(_omissions(panel, coded, probabilities))
    origins = trials[1].origins
    return ForecastStudy(
        inputs=today.inputs,
        warnings=(
            *panel.warnings,
            *data_warnings(panel, coded, probabilities, omissions),
            *backtest_warnings(panel, scores[model], blocks, origins),
        ),
        model=model,
        origin=timeline.label(last),
        periods={ahead: timeline.label(last + ahead) for ahead in horizons},
        levels=LevelsRecord(rule.kind, rule.count, rule.window, elevated),
        series=_ranked_outlooks(panel, coded, probabilities, elevated),
        without_forecast=omissions,
        elevated_sites=_counts(panel, probabilities, trials, model, elevated, seed),
        backtest=scores,
        comparison={ahead: compare(trial, model, ahead, seed) for ahead, trial in trials.items()},
        backtest_period=BacktestPeriod(
            timeline.label(origins[0]),
            timeline.label(origins[-1]),
            len(origins),
            refits=sum(int(block[-1] >= origins[0]) for block in blocks),
            as_of=panel.vintages is not None,
        ),
        neighbours=Links(
            learnt=panel.neighbours is None,
            pairs=tuple((panel.sites[a], panel.sites[b]) for a, b in coded.coding.neighbours),
        ),
        tm3n=_tm3n_record(coded, seed),
        panel=panel,
        coded=coded,
        probabilities=probabilities,
        trials=trials,
    )


def _needs(rule: LevelRule) -> str:
    past = f"{FEWEST_REPORTS} pairs of consecutive reports"
    if rule.kind == "mem":
        past = f"{FEWEST_SEASONS} whole seasons with cases"
    return f"A forecast needs a recent report, and at least {past} to learn from."


def _names(panel: Panel, node: int) -> tuple[str, str]:
    site, channel = divmod(node, len(panel.channels))
    return panel.sites[site], panel.channels[channel]


def _ranked_outlooks(
    panel: Panel, coded: Series, probabilities: Floats, elevated: int
) -> tuple[SeriesOutlook, ...]:
    outlooks, late_by = [], delays(coded)
    for node in np.flatnonzero(~np.isnan(probabilities[1, :, 0])).tolist():
        period = len(coded.levels) - 1 - int(late_by[node])
        level = int(coded.levels[period, node])
        own = {h: row for h, row in enumerate(probabilities[:, node]) if not np.isnan(row[0])}
        outlooks.append(
            SeriesOutlook(
                *_names(panel, node),
                last_report=panel.timeline.label(period),
                late=bool(late_by[node]),
                value=float(coded.means[period, node]),
                level=level,
                thresholds=tuple(coded.coding.scale.thresholds[node].tolist()),
                elevated={h: min(1.0, float(row[elevated:].sum())) for h, row in own.items()},
                rise={h: min(1.0, float(row[level + 1 :].sum())) for h, row in own.items()},
                node=node,
            )
        )
    return tuple(sorted(outlooks, key=lambda one: -max(p for h, p in one.elevated.items() if h)))


def _omissions(panel: Panel, coded: Series, probabilities: Floats) -> Iterator[Omission]:
    reported = ~np.isnan(panel.values.reshape(len(panel.values), -1))
    given = coded.coding.rule.given
    for node in np.flatnonzero(np.isnan(probabilities[1, :, 0])).tolist():
        periods = np.flatnonzero(reported[:, node])
        if not periods.size:
            reason = "never reported"
        elif periods[-1] < len(reported) - 1 - LONGEST_DELAY:
            reason = "no recent report"
        elif given is not None and given.ndim == 2 and np.isnan(given[node, 0]):
            reason = "no thresholds given"
        else:
            reason = "too few reports"
        last_report = panel.timeline.label(periods[-1]) if periods.size else None
        yield Omission(*_names(panel, node), last_report, reason, node)


def _counts(
    panel: Panel, now: Floats, trials: dict[int, Trial], model: str, elevated: int, seed: int
) -> dict[str, dict[int, ElevatedSites]]:
    counts: dict[str, dict[int, ElevatedSites]] = {}
    for number, channel in enumerate(panel.channels):
        own = slice(number, None, len(panel.channels))
        for horizon in range(1, len(now)):
            trial, chances = trials[horizon], now[horizon, own, elevated:].sum(axis=1)
            if np.isnan(chances).all():
                continue
            past = trial.probabilities[model][:, own, elevated:].sum(axis=2)
            counts.setdefault(channel, {})[horizon] = elevated_sites(
                chances[~np.isnan(chances)],
                np.where(trial.observed[:, own] >= 0, past, 0),
                trial.observed[:, own] >= elevated,
                trial.origins,
                horizon,
                generator(seed, number, horizon),
            )
    return counts


def _tm3n_record(coded: Series, seed: int) -> Tm3nRecord:
    rng = generator(seed)
    cases = training_cases(coded, 1, 0, rng)
    assert cases is not None, "the backtest has learnt from a part of these"
    model = tm3n(cases, rng)
    counts = np.bincount(coded.levels[coded.levels >= 0], minlength=cases.n_levels)
    unequal = np.outer(counts + 1, counts + 1) * (1 - np.eye(len(counts)))

    def term(table: Floats) -> ForecastTerm:
        same = np.diag(table)
        agreement = np.average((same[:, None] + same) / 2 - table, weights=unequal)
        centred = table - table.mean(axis=0) - table.mean(axis=1, keepdims=True) + table.mean()
        return ForecastTerm(centred, float(agreement))

    neighbours, channels = (
        term(model.fit.weights.tables[kind]) if kind in coded.coding.graph.kinds else None
        for kind in (NEIGHBOURS, CHANNELS)
    )
    return Tm3nRecord(term(model.temporal_table), neighbours, channels, model.fit.gap)
