"""The options of a forecast, checked before any model is fitted."""

import re
from collections.abc import Iterable

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.commands.completed import Completed
from bedside.commands.declaration import whole_number
from bedside.commands.forecast.options import MOST_LEVELS, ForecastOptions
from bedside.errors import InputError, choose, counted, listing, shorten
from bedside.studies.lists import Names, Numbers, listed, listed_numbers
from bedside.surveillance.backtest import plan_blocks, usual_span
from bedside.surveillance.known import settled_periods
from bedside.surveillance.levels import LevelRule
from bedside.tables import Table
from bedside.tables.neighbours import SiteNames
from bedside.tables.panel import LONE_CHANNEL, Panel

MOST_REFITS = 1000
MOST_BACKTEST_ROWS = 50_000_000
_LEAST_PAST, _FEWEST_ORIGINS, _NOWCAST_ORIGINS = 12, 4, 42

_PERCENTAGE = re.compile(r"%|per ?cent|(?<![a-z])pct(?![a-z])", re.IGNORECASE)


def refuse_enormous(values: Floats) -> None:
    """Their squares would overflow."""
    if (enormous := values[np.abs(values) > 1e100]).size:
        raise InputError(
            f"The value {enormous[0]:g} is too large to be a measurement. If it stands for a "
            "missing one, name it with --missing."
        )


def chosen_models(
    names: Names | None, models: Iterable[str], default: str, baselines: Iterable[str]
) -> list[str]:
    """The one that forecasts, then any others to be tested beside it, then the baselines."""
    known = {name: name for name in models}
    chosen = [choose(known, name, "--model") for name in listed(names) or [default]]
    return list(dict.fromkeys([*chosen, *baselines]))


def level_rule(panel: Panel, options: ForecastOptions, by_site: Table | None) -> LevelRule:
    given, count = _given_thresholds(panel, options.thresholds, by_site), options.level_count
    if panel.percent and given is not None and np.nanmax(given) > 1:
        raise InputError(
            "The values have a % sign, so 2% is read as 0.02 and a threshold of "
            f"{np.nanmax(given):g} would be {np.nanmax(given):.0%}. Give the thresholds a % too."
        )
    kind = options.levels or ("sax+" if given is None else "thresholds")
    if (kind == "thresholds") != (given is not None):
        raise InputError(
            "--levels thresholds needs --thresholds, such as 2,4,6, or --site-thresholds FILE."
            if given is None
            else f"--levels {kind} finds its own thresholds. Leave it out to use yours."
        )
    if kind == "mem" and not 12 <= panel.timeline.per_year <= 366:
        raise InputError(
            "--levels mem compares yearly seasons, so it needs dated days, weeks or months."
        )
    fixed = given.shape[-1] + 1 if given is not None else 5 if kind == "mem" else None
    if fixed and count not in (None, fixed):
        raise InputError(f"--levels {kind} gives {fixed} levels here. Leave out --level-count.")
    if count is None:
        count = fixed or (3 if kind == "mixture" else 5)
    return LevelRule(kind, count, options.window, given)


def lowest_elevated(rule: LevelRule, elevated: int | None) -> int:
    """Where levels merely divide the range, only the highest is unusual."""
    if elevated is None:
        return rule.count - 1 if rule.kind in ("sax", "mixture") else 1
    return whole_number(elevated, 1, rule.count - 1, "--elevated")


def _given_thresholds(
    panel: Panel, thresholds: Numbers | None, by_site: Table | None
) -> Floats | None:
    if by_site is not None:
        if thresholds is not None:
            raise InputError("Give --thresholds or --site-thresholds, not both.")
        return _thresholds_by_site(panel, by_site)
    if thresholds is None:
        return None
    if isinstance(thresholds, str) and "%" in thresholds and _in_points(panel, "--thresholds"):
        thresholds = thresholds.replace("%", "")
    numbers = np.array(listed_numbers(thresholds, "--thresholds"))
    if not 0 < len(numbers) < MOST_LEVELS or (np.diff(numbers) < 0).any():
        raise InputError(
            f"--thresholds takes 1 to {MOST_LEVELS - 1} rising numbers in the data's own units, "
            f"such as 2,4.5,6, not {thresholds}."
        )
    return numbers


def _in_points(panel: Panel, option: str) -> bool:
    """Whether a threshold of 2.4% is 2.4 among these values, and not 0.024."""
    if panel.percent:
        return False
    names = panel.sites if panel.channels == (LONE_CHANNEL,) else panel.channels
    if all(map(_PERCENTAGE.search, names)):
        return True
    if (highest := np.nanmax(panel.values)) <= 1:
        return False
    raise InputError(
        f"{option} has a % sign, but the values have none, and they reach {highest:g}. Leave the "
        "sign out, and write each threshold as the file would."
    )


def _thresholds_by_site(panel: Panel, table: Table) -> Floats:
    """Rows of site, threshold and, if the data have several, channel; as in thresholds.csv."""
    if channel := table.has("channel"):
        wanted = SiteNames(panel.channels).column(table, channel) >= 0
        table = table.take(wanted) if wanted.any() else table
    nodes = _places(table, "site", panel.sites) * len(panel.channels)
    if channel or len(panel.channels) > 1:
        nodes += _places(table, "channel", panel.channels)
    column = table.find("threshold", "--site-thresholds")
    numbers = table.numbers(column)
    if table.is_percent(column) and _in_points(panel, "--site-thresholds"):
        numbers = np.round(100 * numbers, 12)
    if (empty := np.flatnonzero(np.isnan(numbers))).size:
        raise InputError(f"{table.where(empty[0], column)}: the threshold is missing.")
    counts = np.bincount(nodes, minlength=len(panel.sites) * len(panel.channels))
    if len(set(counts) - {0}) > 1 or counts.max() >= MOST_LEVELS:
        raise InputError(
            f"{table.origin.name}: sites have from {counts[counts > 0].min()} to {counts.max()} "
            f"thresholds. Give each the same number, at most {MOST_LEVELS - 1}."
        )
    given = np.full((len(counts), counts.max()), np.nan)
    given[counts > 0] = numbers[np.lexsort((numbers, nodes))].reshape(-1, counts.max())
    return given


def _places(table: Table, name: str, known: tuple[str, ...]) -> Integers:
    column = table.find(name, "--site-thresholds")
    places = SiteNames(known).column(table, column)
    if (unknown := np.flatnonzero(places < 0)).size:
        typed = shorten(table.text(column)[int(unknown[0])] or "")
        raise InputError(
            f'{table.where(unknown[0], column)}: the data have no {name} "{typed}". '
            f"They have {listing(known)}."
        )
    return places


def backtest_blocks(
    today: Completed,
    rule: LevelRule,
    horizon: int,
    models: int,
    start: int | None,
    refit_every: int | None,
) -> list[Integers]:
    panel, periods = today.panel, settled_periods(today)
    timeline, unsettled = panel.timeline, " whose reports are in" * (periods < len(panel.timeline))
    earliest = _LEAST_PAST + rule.window + horizon
    latest = periods - horizon - _FEWEST_ORIGINS
    if latest < earliest:
        raise InputError(
            f"The data cover {counted(periods, timeline.noun)}{unsettled}. To learn and to test a "
            f"forecast {horizon} ahead takes at least {periods + earliest - latest}. Give a longer "
            f"history{', or a smaller --horizon' * (horizon > 1)}. --quantiles needs less."
            + panel.gaps_advice
        )
    rows_per_origin = panel.values[0].size * rule.count * (horizon + 1) * models
    most_origins = MOST_BACKTEST_ROWS // rows_per_origin
    if start is None:
        span = min(periods // 2, usual_span(timeline.per_year), most_origins)
        span = span if panel.reports is None else min(span, _NOWCAST_ORIGINS)
        start = int(np.clip(periods - span, earliest, latest))
    elif not earliest <= start <= latest:
        raise InputError(
            f"--backtest-from must lie between {timeline.label(earliest)} and "
            f"{timeline.label(latest)}, to leave periods both to learn from and to test on."
        )
    if periods - start > most_origins:
        raise InputError(
            f"The backtest would have over {MOST_BACKTEST_ROWS:,} rows. Choose a later "
            "--backtest-from, a smaller --horizon, or fewer series or models."
        )
    planned = (block[block < periods - 1] for block in plan_blocks(panel, start, refit_every))
    blocks = [block for block in planned if block.size]
    if not blocks:
        raise InputError(
            f"No version of the data ends between {timeline.label(start)} and the latest "
            f"{timeline.noun}, so there is nothing to test on. Give earlier versions, choose an "
            "earlier --backtest-from, or keep only the latest version and leave out --as-of."
        )
    refuse_many_refits(blocks)
    return blocks


def refuse_many_refits(blocks: list[Integers]) -> None:
    if len(blocks) > MOST_REFITS:
        raise InputError(
            f"The backtest would refit {len(blocks):,} times, and the limit is {MOST_REFITS:,}. "
            "Choose a larger --refit-every or a later --backtest-from."
        )
