"""Forecast each series' value, and score the same forecast on the past."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bedside.arrays import Flags, Floats, Integers
from bedside.commands.forecast.hub.plan import HubPlan, reference_date, reference_days
from bedside.commands.forecast.hub.teams import Submissions
from bedside.commands.forecast.quantiles.plan import QuantilePlan
from bedside.commands.forecast.quantiles.submission import Submission, submission
from bedside.commands.forecast.result import BacktestPeriod
from bedside.errors import InputError, counted, listing
from bedside.studies.study import GraveWarning, Study
from bedside.surveillance.known import Known, as_known
from bedside.surveillance.quantiles.distribution import QUANTILES, USUAL, chance_below
from bedside.surveillance.quantiles.rate_change import (
    CATEGORIES,
    categories,
    category_chances,
    change_limits,
)
from bedside.surveillance.quantiles.rolling import rolling_forecasts
from bedside.surveillance.quantiles.scoring import (
    OF_QUANTILES,
    Forecasts,
    Outcomes,
    QuantileScores,
    losses,
    summarised,
)
from bedside.surveillance.quantiles.units import as_observable, one_case
from bedside.unrecorded import Unrecorded

_POOR_COVERAGE, _FEW_ORIGINS = 0.85, 26


@dataclass(frozen=True)
class ValueOutlook:
    site: str
    channel: str
    total: bool
    """Whether the series sums up the others."""
    value: float
    """In the latest period; with dates of report, the nowcast's median."""
    categories: dict[int, dict[str, float]]
    """By horizon. This and `quantiles` are empty if a hub's file is to be without them."""
    quantiles: dict[int, dict[str, float]]
    rise: dict[int, float]
    """The chance of a value above the latest, or for daily data the latest on that weekday."""
    place: Unrecorded[int]


@dataclass(frozen=True, kw_only=True)
class QuantileStudy(Study):
    model: str
    origin: str
    periods: dict[int, str]
    reference_date: str | None
    hub: Submission | None
    series: tuple[ValueOutlook, ...]
    without_forecast: tuple[str, ...]
    backtest: dict[str, dict[int, QuantileScores]]
    overall: dict[str, QuantileScores]
    """Over all horizons."""
    backtest_period: BacktestPeriod | None
    """None where the history is too short for a test."""
    plan: Unrecorded[QuantilePlan]
    distributions: Unrecorded[Floats]
    """The model's: origins by horizons by series by `LEVELS`. The last origin is today."""
    forecasts: Unrecorded[dict[str, Forecasts]]
    outcomes: Unrecorded[Outcomes]

    @property
    def gives_quantiles(self) -> bool:
        return _gives_quantiles(self.hub.plan if self.hub else None)

    @property
    def gives_categories(self) -> bool:
        return self.hub is not None and self.hub.plan.populations is not None


def study_quantiles(
    plan: QuantilePlan, hub: HubPlan | None, others: Submissions | None, seed: int, jobs: int
) -> QuantileStudy:
    panel, origins, horizon, model = plan.panel, plan.origins, plan.task.horizon, plan.models[0]
    known = _known(plan, seed, jobs)
    latest = np.stack([known[at].values[-1] for at in origins])
    rolled = rolling_forecasts(plan.task, known, plan.models, plan.blocks, seed, jobs)
    for each in rolled.forecasts.values() if hub else ():
        # A hub's targets are reckoned from the latest week, so a site without it has none.
        each += 0 * latest[:, None, :, None]
    made = {name: _as_targets(plan, hub, each, latest) for name, each in rolled.forecasts.items()}
    today, outcomes = rolled.forecasts[model][-1], _outcomes(plan, hub)
    silent = np.isnan(today).any(axis=(0, 2))
    teams = {}
    if others:
        teams = others.forecasts(reference_days(panel.timeline, origins), horizon, len(silent))
    if clash := set(teams) & set(made):
        raise InputError(f"--hub-files: {listing(sorted(clash))} is one of our names. Rename it.")
    scored = {
        name: _counted(plan, hub, losses(own, outcomes)) for name, own in (made | teams).items()
    }
    ours = scored[model]
    tested = origins[~np.isnan(ours).all(axis=(1, 2, 3))]
    scored = {name: own for name, own in scored.items() if tested.size and not np.isnan(own).all()}
    # Origins that are days apart share less of their future.
    overlap = -(-horizon // int(np.diff(tested).min(initial=horizon)))
    overall = {name: summarised(own, ours, overlap, seed) for name, own in scored.items()}
    chances = made[model].categories
    sent = submission(plan, hub, known, rolled, chances, seed, jobs) if hub else None
    rises = _rises(plan, known[origins[-1]], today)
    return QuantileStudy(
        inputs=(*plan.today.inputs, *(others.inputs if others else ())),
        warnings=(
            *panel.warnings,
            *_of_hub(sent, others, set(scored)),
            *_of_data(plan, silent),
            *_of_backtest(plan, len(tested), overall.get(model), bool(teams), bool(hub)),
        ),
        model=model,
        origin=panel.timeline.label(origins[-1]),
        periods={h: panel.timeline.label(origins[-1] + h) for h in range(1, horizon + 1)},
        reference_date=reference_date(panel.timeline) if hub else None,
        hub=sent,
        series=tuple(
            _outlook(plan, hub, made[model], rises[:, at], at)
            for at in np.flatnonzero(~silent).tolist()
        ),
        without_forecast=tuple(np.array(panel.series_names)[silent].tolist()),
        backtest={
            name: {
                h + 1: summarised(own[:, h], ours[:, h], min(h + 1, overlap), seed)
                for h in range(horizon)
                if not np.isnan(ours[:, h]).all()
            }
            for name, own in scored.items()
        },
        overall=overall,
        backtest_period=_period(plan, tested),
        plan=plan,
        distributions=rolled.forecasts[model],
        forecasts=made,
        outcomes=outcomes,
    )


def _known(plan: QuantilePlan, seed: int, jobs: int) -> dict[int, Known]:
    *past, last = plan.origins.tolist()
    if plan.panel.vintages is not None:
        return as_known(plan.panel, [*past, last], seed, jobs)
    return as_known(plan.panel, past, seed, jobs) | {
        last: Known.drawn(plan.today.so_far, plan.today.draws)
    }


def _gives_quantiles(hub: HubPlan | None) -> bool:
    return hub is None or hub.outputs != {"rate-change"}


def _as_targets(plan: QuantilePlan, hub: HubPlan | None, made: Floats, latest: Floats) -> Forecasts:
    quantiles = as_observable(made[..., USUAL], plan.panel.by_series)
    highest = (
        hub.highest
        if hub
        else 1
        if plan.panel.percent and np.nanmax(plan.panel.values) <= 1
        else np.inf
    )
    chances = np.full((*made.shape[:-1], len(CATEGORIES)), np.nan)
    if hub and hub.populations is not None:
        for row, forecast in enumerate(made):
            chances[row] = category_chances(forecast, latest[row], hub.populations)
    return Forecasts(chances, np.minimum(quantiles, highest))


def _outcomes(plan: QuantilePlan, hub: HubPlan | None) -> Outcomes:
    aheads = range(1, plan.task.horizon + 1)
    values = np.stack([plan.truth[plan.origins + ahead] for ahead in aheads], axis=1)
    found: Integers = np.full(values.shape, -1)
    if hub and hub.populations is not None:
        for ahead in aheads:
            change = values[:, ahead - 1] - plan.truth[plan.origins]
            found[:, ahead - 1] = categories(change, change_limits(hub.populations, ahead))
    return Outcomes(values, found)


def _counted(plan: QuantilePlan, hub: HubPlan | None, measures: Floats) -> Floats:
    """Without the targets that were not asked for, and the totals, which would count all twice."""
    if not _gives_quantiles(hub):
        measures[..., OF_QUANTILES] = np.nan
    measures[:, :, plan.totals] = np.nan
    return measures


def _period(plan: QuantilePlan, tested: Integers) -> BacktestPeriod | None:
    if not tested.size:
        return None
    first, last = plan.panel.timeline.labels(tested[[0, -1]])
    refits = sum(int(np.isin(block, tested).any()) for block in plan.blocks)
    return BacktestPeriod(first, last, len(tested), refits, plan.panel.vintages is not None)


def _rises(plan: QuantilePlan, known: Known, today: Floats) -> Floats:
    stride, values = plan.task.stride, known.values
    like = values[(len(values) - stride + np.arange(len(today)) % stride).clip(0)]
    return (
        1 - chance_below(today, (like.clip(0) + one_case(values) / 2)[..., None])[..., 0] + 0 * like
    )


def _outlook(
    plan: QuantilePlan, hub: HubPlan | None, made: Forecasts, rises: Floats, place: int
) -> ValueOutlook:
    def by_horizon(values: Floats, names: Sequence[str]) -> dict[int, dict[str, float]]:
        rows = enumerate(values[-1, :, place].tolist(), 1)
        return {ahead: dict(zip(names, row, strict=True)) for ahead, row in rows}

    panel, levels = plan.today.middle, [f"{level:g}" for level in QUANTILES]
    site, channel = divmod(place, len(panel.channels))
    return ValueOutlook(
        panel.sites[site],
        panel.channels[channel],
        bool(plan.totals[place]),
        float(panel.by_series[-1, place]),
        by_horizon(made.categories, CATEGORIES) if hub and hub.populations is not None else {},
        by_horizon(made.quantiles, levels) if _gives_quantiles(hub) else {},
        dict(enumerate(rises.tolist(), 1)),
        place,
    )


def _of_hub(sent: Submission | None, others: Submissions | None, scored: set[str]) -> Iterator[str]:
    if sent:
        yield from sent.plan.warnings
    if sent and sent.problems:
        yield GraveWarning(f"The hub would refuse hub.csv: {'; '.join(sent.problems)}.")
    if others:
        yield from others.warnings
    if others and (unscored := sorted(set(others.rows["team"]) - scored)):
        yield (
            f"{listing(unscored)} could not be scored: no forecast of these targets has an origin "
            "in the backtest and a known outcome."
        )


def _of_data(plan: QuantilePlan, silent: Flags) -> Iterator[str]:
    panel, noun = plan.panel, plan.panel.timeline.noun
    if silent.any():
        yield f"There is no forecast for {panel.listed(silent)}, with too few or no recent reports."
    if (late := np.isnan(panel.by_series[-1]) & ~silent).any():
        yield (
            f"The latest {noun} has no report from {panel.listed(late)}, so the forecast there "
            "carries on the trend of the earlier ones."
        )
    if (negative := np.sum(panel.by_series < 0, axis=0) > 0).any():
        yield f"The forecast took the negative values of {panel.listed(negative)} for gaps."


def _of_backtest(
    plan: QuantilePlan, tested: int, ours: QuantileScores | None, teams: bool, hub: bool
) -> Iterator[str]:
    panel = plan.panel
    if ours is None:
        yield GraveWarning(
            "The history is too short to test this forecast, so it is a rough guide."
        )
        return
    if (held := ours.coverage_95.value) < _POOR_COVERAGE:
        yield GraveWarning(
            f"Earlier 95% intervals held only {held:.0%} of the values, so today's may be too "
            "narrow."
        )
    if hub and panel.vintages is None and panel.reports is None:
        edge = ", which other teams did not have" if teams else ""
        yield (
            f"The backtest saw revised data{edge}, so it flatters the model. With every version "
            "of the data, --as-of tests it fairly."
        )
    if tested < _FEW_ORIGINS:
        yield (
            f"The backtest has only {counted(tested, 'origin')}. Scores and ranks change much from "
            "one wave to the next."
        )
