import json
from datetime import date

import numpy as np
import polars as pl
import pytest

import bedside
from bedside.commands.completed import completed
from bedside.parallel import generator
from bedside.studies.series import read_series
from bedside.surveillance.nowcast.falls import sudden_fall
from bedside.surveillance.nowcast.simulation import simulated_cases
from bedside.surveillance.nowcast.spread import Nowcaster
from bedside.tables.reports import known_at

DATES = {"time": "onset", "reported": "reported"}
HUS = {"time": "date_hospitalised", "reported": "date_reported", "now": "2011-06-02"}


def triangle(new):
    """From periods by delays (by series) of new reports."""
    new = np.atleast_3d(new).astype(float)
    return known_at(new.cumsum(axis=1), len(new) - 1, len(new))


def expected(known, cycle=7):
    """By lag."""
    _, pending = Nowcaster(known, cycle).pending(len(known) - 1)
    lags = np.arange(pending.mean.shape[1])
    return known[-1 - lags, lags] + pending.mean[0] - pending.mean[1]


@pytest.fixture(scope="module")
def outbreak():
    """Steady for 40 days, and then doubling each week. The last day is a Monday."""
    cases = simulated_cases(30 * 2 ** (np.maximum(np.arange(60) - 40, 0) / 7), generator(0), 3)
    return cases, cases.filter(pl.col("reported") <= pl.col("onset").max())


def test_a_growing_outbreak_is_completed(outbreak):
    cases, known = outbreak
    result = bedside.nowcast(known, **DATES)
    week, true = result.recent[0], cases.filter(pl.col("onset") >= date(2024, 2, 27)).height
    assert week.reported < week.estimate.low < true < week.estimate.high < 1.5 * true
    assert result.overall["adaptive"].wis.value < result.overall["as-reported"].wis.value / 2
    table = result.tables["nowcast"]
    assert table.columns == ["time", "site", "reported", "quantile", "value"]
    assert table.height == 23 * result.max_delay
    assert (table["value"] >= table["reported"]).all()
    assert set(result.to_dict()["backtest"]["adaptive"]["0"]) >= {"wis", "coverage_95"}
    assert "How earlier nowcasts fared" in result.to_html()


def test_no_later_report_changes_an_earlier_nowcast(outbreak):
    known = read_series(outbreak[0], **DATES, max_delay=10)[0].reports.known
    (_, now), (_, then) = (Nowcaster(k, 7).pending(20) for k in (known, known_at(known, 20, 99)))
    np.testing.assert_allclose(now.mean, then.mean)
    np.testing.assert_allclose(now.relative_variance, then.relative_variance)


def test_a_day_without_reports_is_not_zero():
    np.testing.assert_allclose(expected(triangle(np.tile([0, 0, 30, 20], (50, 1)))), 50, rtol=0.1)


@pytest.mark.parametrize("closed", [[49], [48, 49], range(0, 50, 7), range(1, 50, 7)])
def test_a_closed_office_is_no_fall(closed):
    new = np.tile([400, 300, 200, 100, 0, 0], (50, 1))
    for period, delay in np.ndindex(50, 5):
        if period + delay in closed:
            new[period, delay : delay + 2] = 0, new[period, delay : delay + 2].sum()
    np.testing.assert_allclose(expected(triangle(new)), 1000, rtol=0.06)


def test_reports_that_have_sped_up_are_followed():
    new = np.vstack([np.tile([200, 400, 400], (60, 1)), np.tile([600, 300, 100], (20, 1))])
    assert expected(triangle(new))[0] == pytest.approx(1000, rel=0.1)


def test_a_small_site_borrows_its_delays_and_a_large_one_keeps_its_own():
    new = np.zeros((40, 3, 3))
    new[..., 0], new[..., 1], new[20, 0, 2] = [200, 400, 400], [600, 300, 100], 1
    shares = Nowcaster(triangle(new), 7).project(39).shares[0, 0]
    np.testing.assert_allclose(shares, [0.2, 0.6, 0.4], atol=0.05)


def test_downward_corrections_lower_the_count():
    known = triangle(np.tile([120, -15, -5], (30, 1)))
    np.testing.assert_allclose(expected(known, 1), 100, atol=2)


def test_cases_with_only_a_report_date_are_allowed_for(outbreak):
    cases = outbreak[1]
    hidden = cases.with_columns(onset=pl.when(pl.int_range(pl.len()) % 3 != 1).then("onset"))
    whole, part = (completed(*read_series(c, **DATES, max_delay=14), 0) for c in (cases, hidden))
    assert part.panel.values.sum() < 0.7 * whole.panel.values.sum()
    assert part.draws.mean() == pytest.approx(whole.draws.mean(), rel=0.08)
    assert part.so_far.sum() == whole.so_far.sum()
    assert "With only a date of report" in part.panel.left_out[0]


def test_weekly_versions_with_one_missed():
    weeks = pl.date_range(date(2024, 1, 6), date(2024, 7, 27), "1w", eager=True)
    rows = [
        (weeks[week], weeks[version], (60, 90, 100)[min(version - week, 2)])
        for version in range(5, 30)
        for week in range(version + 1)
        if version != 20
    ]
    frame = pl.DataFrame(rows, ["week", "as_of", "n"], orient="row")
    result = bedside.nowcast(frame, time="week", as_of="as_of", max_delay=2, now="2024-07-22")
    assert result.tables["estimates"]["reported"].to_list() == [90, 60]
    np.testing.assert_allclose(result.tables["estimates"]["expected"], 100, atol=2)


def test_the_chain_ladder_matches_the_reference(shared):
    panel, _ = read_series(
        shared / "data/outbreaks/germany_covid19_hospitalisations.csv.gz",
        time="reference_date",
        reported="report_date",
        value="count",
        site="age_group",
    )
    for case in json.loads((shared / "reference/outbreaks/germany_chain_ladder.json").read_text()):
        origin, site = (
            panel.timeline.labels().index(case["now"]),
            panel.sites.index(case["age_group"]),
        )
        for window, name in ((60, "last_60_days"), (None, "all_days")):
            caster = Nowcaster(panel.reports.known[..., [site]], 7, "chain-ladder", window)
            made = caster.project(origin)
            np.testing.assert_allclose(made.shares[0, :, 0], case[name]["delay_cdf"])
            ours = case["observed"][:40] + made.changes[0, :, -1, 0]
            np.testing.assert_allclose(ours, case[name]["chain_ladder"][:40])


def test_a_young_outbreak(shared):
    file = shared / "data/outbreaks/hus_o104_2011_linelist.csv"
    reference = json.loads((shared / "reference/outbreaks/hus_nowcast.json").read_text())[0]
    plain = bedside.nowcast(file, **HUS, model="chain-ladder").tables["delays"]
    np.testing.assert_allclose(plain["cumulative"], reference["lawless"]["delay_cdf"])
    days = bedside.nowcast(file, **HUS).tables["estimates"].reverse()
    final = np.array(reference["final"][:15])
    assert days["median"].min() > 0
    assert np.mean((days["low"].to_numpy() <= final) & (final <= days["high"].to_numpy())) > 0.9
    # The backlog of the first days of reporting is not a delay of weeks.
    early = bedside.nowcast(file, **HUS | {"now": "2011-05-26"}, max_delay=40)
    assert early.tables["estimates"]["median"].max() < 200


def test_an_outbreak_with_few_reports_in_is_found(shared):
    file = shared / "inputs/growing_line_list.csv"
    assert bedside.detect(file, **DATES).alarms
    rate = bedside.growth(file, **DATES).trends[0].rate
    assert 0 < rate.low < np.log(2) / 7 < rate.high


def test_detect_sees_through_the_delay(outbreak):
    known = outbreak[1]
    plain = bedside.detect(known, time="onset", line_list=True)
    assert plain.alarms == ()
    assert "may be reporting delay" in plain.warnings[0]
    late = bedside.detect(known, **DATES)
    (alarm,) = late.alarms
    assert late.watched_from <= alarm.time <= late.latest
    assert alarm.observed > alarm.reported
    assert not any("reporting delay" in warning for warning in late.warnings)
    rows = late.tables["alarms"].drop_nulls()
    assert (rows["alarm"] == (rows["probability"] >= 0.9)).all()


@pytest.mark.parametrize("method", ["cusum", "joint"])
def test_other_methods_take_the_nowcast(outbreak, method):
    options = {"false_alarms": 0.1} if method == "joint" else {}
    assert "Nowcast" in repr(bedside.detect(outbreak[1], **DATES, method=method, **options))


@pytest.mark.parametrize(
    ("days", "counts", "warned"),
    [
        (1, [50] * 60 + [40, 25, 8], True),
        (7, [200] * 30 + [170, 90], True),
        (1, [50, 50, 50, 50, 50, 5, 5] * 9, False),
        (7, np.rint(1e5 * 0.7 ** np.arange(25)), False),
        (7, [50] * 30 + [300, 50, 50], False),
        (7, [3] * 30 + [0], False),
        (7, [50.5] * 30 + [5.5], False),
    ],
)
def test_only_an_unusual_fall_looks_like_delay(days, counts, warned):
    assert bool(sudden_fall(np.array(counts, float)[:, None], days)) == warned


def test_a_site_that_has_not_reported_is_no_fall():
    values = np.tile([100.0, 10.0], (40, 1))
    values[-1, 0] = np.nan
    assert sudden_fall(values, 7) is None


def test_forecast_warns_of_the_fall_too(outbreak):
    result = bedside.forecast(
        outbreak[1], time="onset", line_list=True, model="persistence", horizon=1
    )
    assert "--reported" in result.warnings[0]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"reported": None}, "Name that column with --reported"),
        ({"reported": "onset"}, "only one of"),
        ({"time": "reported", "reported": "onset"}, "Swap --time and --reported"),
        ({"now": "2023-01-01"}, "no dated case by --now"),
        ({"now": "2042-01-01"}, "long after the last date"),
        ({"window": 3}, "must be longer than the longest delay"),
    ],
)
def test_bad_options_are_explained(outbreak, options, said):
    with pytest.raises(bedside.InputError, match=said):
        bedside.nowcast(outbreak[1], **DATES | options)
