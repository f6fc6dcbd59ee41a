"""Forecast the hub's targets, and score the same forecast on the past."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.commands.forecast.hub.plan import NATION, RATE_CHANGE, HubPlan
from bedside.commands.forecast.hub.teams import Submissions
from bedside.commands.forecast.result import BacktestPeriod
from bedside.errors import InputError, counted, listing
from bedside.studies.study import Study
from bedside.surveillance.hub.model import FEWEST_WEEKS, FORECASTERS
from bedside.surveillance.hub.rolling import Forecasts, rolling_forecasts
from bedside.surveillance.hub.scoring import HubScores, Outcomes, losses, summarised
from bedside.surveillance.hub.targets import CATEGORIES, QUANTILES, categories, change_limits
from bedside.tables import Origin
from bedside.unrecorded import Unrecorded

MODEL = "blend"


@dataclass(frozen=True)
class SiteOutlook:
    site: str
    value: float
    categories: dict[int, dict[str, float]]
    """By horizon. This and `quantiles` are empty unless they were asked for."""
    quantiles: dict[int, dict[str, float]]
    place: Unrecorded[int]


@dataclass(frozen=True, kw_only=True)
class HubStudy(Study):
    model: str
    origin: str
    reference_date: str
    series: tuple[SiteOutlook, ...]
    without_forecast: tuple[str, ...]
    backtest: dict[str, dict[int, HubScores]]
    overall: dict[str, HubScores]
    """Over all horizons."""
    backtest_period: BacktestPeriod
    plan: Unrecorded[HubPlan]
    forecasts: Unrecorded[dict[str, Forecasts]]
    """Ours and the baseline's, from each of the plan's origins. The last is today's."""
    outcomes: Unrecorded[Outcomes]


def study_hub(
    plan: HubPlan, inputs: tuple[Origin, ...], others: Submissions | None, seed: int, jobs: int
) -> HubStudy:
    panel, origins, horizon = plan.panel, plan.origins, plan.horizon
    made = rolling_forecasts(panel, plan.blocks, plan.populations, horizon, seed, jobs)
    silent = np.isnan(made[MODEL].quantiles[-1]).any(axis=(0, 2))
    if silent.all():
        raise InputError(
            f"A hub forecast needs at least {FEWEST_WEEKS + horizon} weeks with reports, and a "
            "year or more to learn the seasons. Give a longer history."
        )
    teams = (
        others.forecasts(plan.reference_days(origins), horizon, len(panel.sites)) if others else {}
    )
    if clash := set(teams) & set(made):
        raise InputError(f"--hub-files: {listing(sorted(clash))} is one of our names. Rename it.")
    outcomes = _outcomes(plan)
    scored = {name: _asked(plan, losses(own, outcomes)) for name, own in (made | teams).items()}
    scored = {name: own for name, own in scored.items() if not np.isnan(own).all()}
    if MODEL not in scored:
        raise InputError(
            "No past forecast could be tested. Give a longer history, an earlier --backtest-from, "
            "or the later weeks with --truth."
        )
    ours = scored[MODEL]
    tested = origins[~np.isnan(ours).all(axis=(1, 2, 3))]
    unscored = sorted(set(others.rows["team"]) - set(scored)) if others else []
    label = panel.timeline.label
    return HubStudy(
        inputs=(*inputs, *(others.inputs if others else ())),
        warnings=(
            *panel.warnings,
            *plan.warnings,
            *(others.warnings if others else ()),
            *_cautions(plan, silent, len(tested), bool(teams), unscored),
        ),
        model=MODEL,
        origin=label(origins[-1]),
        reference_date=str(plan.reference_days(origins[-1:]).astype("datetime64[D]")[0]),
        series=tuple(_outlook(plan, made[MODEL], at) for at in np.flatnonzero(~silent).tolist()),
        without_forecast=tuple(panel.sites[at] for at in np.flatnonzero(silent)),
        backtest={
            name: {
                ahead + 1: summarised(own[:, ahead], ours[:, ahead], ahead + 1, seed)
                for ahead in range(horizon)
            }
            for name, own in scored.items()
        },
        overall={name: summarised(own, ours, horizon, seed) for name, own in scored.items()},
        backtest_period=BacktestPeriod(
            label(tested[0]),
            label(tested[-1]),
            len(tested),
            refits=sum(int(np.isin(block, tested).any()) for block in plan.blocks),
            as_of=panel.vintages is not None,
        ),
        plan=plan,
        forecasts={name: made[name] for name in FORECASTERS},
        outcomes=outcomes,
    )


def _outcomes(plan: HubPlan) -> Outcomes:
    aheads = range(1, plan.horizon + 1)
    values = np.stack([plan.truth[plan.origins + ahead] for ahead in aheads], axis=1)
    found: Integers = np.full(values.shape, -1)
    if plan.populations is not None:
        for ahead in aheads:
            change = values[:, ahead - 1] - plan.truth[plan.origins]
            found[:, ahead - 1] = categories(change, change_limits(plan.populations, ahead))
    return Outcomes(values, found)


def _asked(plan: HubPlan, measures: Floats) -> Floats:
    """Without the targets that were not asked for, and the nation, which would count all twice."""
    if not plan.quantiles:
        measures[..., 2:] = np.nan
    if NATION in plan.locations and len(plan.locations) > 1:
        measures[:, :, plan.locations.index(NATION)] = np.nan
    return measures


def _outlook(plan: HubPlan, made: Forecasts, place: int) -> SiteOutlook:
    def by_horizon(values: Floats, names: Sequence[str]) -> dict[int, dict[str, float]]:
        rows = enumerate(values[-1, :, place].tolist(), 1)
        return {ahead: dict(zip(names, row, strict=True)) for ahead, row in rows}

    levels = [f"{level:g}" for level in QUANTILES]
    return SiteOutlook(
        plan.panel.sites[place],
        float(plan.panel.values[-1, place, 0]),
        by_horizon(made.categories, CATEGORIES) if plan.populations is not None else {},
        by_horizon(made.quantiles, levels) if plan.quantiles else {},
        place,
    )


def _cautions(
    plan: HubPlan, silent: np.ndarray, tested: int, teams: bool, unscored: list[str]
) -> Iterator[str]:
    panel = plan.panel
    if silent.any():
        names = listing(panel.sites[at] for at in np.flatnonzero(silent))
        yield f"There is no forecast for {names}, with no report for the latest week."
    if panel.vintages is None:
        edge = ", which other teams did not have" if teams else ""
        yield (
            f"The backtest saw revised data{edge}, so it flatters the model. With every version "
            "of the data, --as-of tests it fairly."
        )
    if tested < 52:
        yield (
            f"The backtest has {counted(tested, 'origin')}, less than a year. Scores and ranks "
            "change much from one season to the next."
        )
    if len(panel.timeline) < 104:
        yield "With under two years of history, the model knows little about the seasons."
    if unscored:
        targets = RATE_CHANGE if not plan.quantiles else "these targets"
        yield (
            f"{listing(unscored)} could not be scored: no forecast of {targets} has an origin in "
            "the backtest and a known outcome."
        )
