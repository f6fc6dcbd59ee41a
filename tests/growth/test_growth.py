import json

import numpy as np
import polars as pl
import pytest

import bedside
from bedside.commands.declaration import declared
from bedside.commands.growth.options import GrowthOptions
from bedside.parallel import generator
from bedside.surveillance.growth.reproduction import from_growth, gamma_serial_interval, widening
from bedside.surveillance.growth.trend import growth_rates
from bedside.surveillance.nowcast.simulation import FIRST_DAY, simulated_cases
from bedside.web.choices import options_of
from bedside.web.fields import fields_of

WEEK = np.array([0.4, 1.1, 1.4, 1.3, 1.2, 1.0, 0.6])


def series(days=1, **columns):
    frame = pl.DataFrame(columns, nan_to_null=True)
    return frame.with_columns(
        date=FIRST_DAY + days * np.arange(frame.height).astype("timedelta64[D]")
    )


def test_each_site_gets_its_verdict_through_the_weekly_pattern():
    day = np.arange(42)
    up, down, level = (np.rint(400 * 2 ** (k * day / 14) * WEEK[day % 7]) for k in (2, -1, 0))
    counts = series(down=down, level=level, up=up, none=0 * day)
    result = bedside.growth(counts, time="date", serial_interval=(4.7, 2.9))
    assert [each.verdict for each in result.trends] == ["falling", "unclear", "growing", "unclear"]
    down, level, up, none = result.trends
    assert (up.doubling_time, down.doubling_time) == pytest.approx((7, -14), rel=0.01)
    assert down.rt.high < level.rt.value == pytest.approx(1)
    assert np.isnan([none.rate.value, none.rt.value, level.doubling_time]).all()
    summary = " ".join(repr(result).split())
    assert "growing in up; falling in down; unclear in level; unclear for want of" in summary
    table = result.tables["growth"]
    assert ",".join(table.columns) == (
        "time,site,channel,rate,rate_low,rate_high,doubling_time,rt,rt_low,rt_high"
    )
    assert table["time"][0] == str(FIRST_DAY + np.timedelta64(13, "D"))
    assert "Wallinga" in result.to_html()


def test_under_two_weeks_the_pattern_comes_from_earlier_ones():
    counts = series(cases=np.rint(500 * WEEK[np.arange(70) % 7]))
    rates = bedside.growth(counts, time="date", window=7).tables["growth"]["rate"][-7:]
    assert rates.abs().max() < 0.002


def test_no_later_count_changes_an_earlier_rate():
    counts = generator(0).poisson(30, (60, 3)).astype(float)
    for window in (5, 14):
        whole = growth_rates(counts, window, True)
        np.testing.assert_allclose(
            whole[:, :40], growth_rates(counts[:40], window, True), atol=1e-8
        )
        np.testing.assert_allclose(whole[:, 50:], growth_rates(counts, window, True, 50), atol=1e-8)


@pytest.mark.parametrize(("window", "daily"), [(14, True), (4, False)])
def test_intervals_hold_an_overdispersed_rate(window, daily):
    rng, time = generator(1), np.arange(30)[:, None]
    means = 60 * np.exp(0.05 * time) * (WEEK[time % 7] if daily else 1)
    counts = rng.poisson(means * rng.gamma(10, 0.1, (30, 1000))).astype(float)
    _, low, high = growth_rates(counts, window, daily, 29)[:, 0]
    assert 0.9 < np.mean((low < 0.05) & (high > 0.05)) < 0.98


def test_an_outbreak_from_nothing_is_growing():
    counts = series(cases=[0] * 21 + [5, 6, 5, 7, 6, 7, 8])
    trend = bedside.growth(counts, time="date").trends[0]
    assert trend.verdict == "growing"
    assert trend.rate.high < 2


@pytest.mark.parametrize("weekend", [np.nan, 0])
def test_closed_weekends_are_no_fall(weekend):
    day = np.arange(43)
    counts = np.where(day % 7 < 5, np.rint(100 * 2 ** (day / 14)), weekend)
    result = bedside.growth(series(cases=counts), time="date")
    assert result.trends[0].doubling_time == pytest.approx(14, rel=0.01)
    assert "delay" not in repr(result)


def test_the_unit_of_a_rate_changes_nothing():
    shares = generator(2).gamma(50, 1, 20) * 1.2 ** np.arange(20)
    small, large = bedside.growth(series(7, a=shares / 1e5, b=shares * 1e3), time="date").trends
    assert vars(small.rate) == pytest.approx(vars(large.rate))


def test_weekly_counts_give_the_rt_of_daily_ones():
    daily = np.rint(1000 * np.exp(0.03 * np.arange(70)))
    frames = series(cases=daily), series(7, cases=daily.reshape(-1, 7).sum(axis=1))
    days, weeks = (bedside.growth(x, time="date", serial_interval="5,2").trends[0] for x in frames)
    assert weeks.rt.value == pytest.approx(days.rt.value, rel=1e-3)
    assert weeks.doubling_time == pytest.approx(days.doubling_time / 7, rel=1e-3)


def test_rt_is_the_number_that_made_the_epidemic():
    serial, cases = gamma_serial_interval(4.7, 2.9), [1.0]
    for _ in range(200):
        cases.append(1.4 * sum(w * x for w, x in zip(serial[1:], cases[::-1], strict=False)))
    assert from_growth(np.log([cases[-1] / cases[-2]]), serial) == pytest.approx(1.4)


def test_widening_is_that_of_a_random_walk_where_each_case_infects_the_next_day():
    walks = generator(3).standard_normal((10, 20_000)).cumsum(axis=0)
    (slopes, _), residuals, *_ = np.polyfit(np.arange(10), walks, 1, full=True)
    seeming = residuals.mean() / 8 / (10 * np.arange(10).var())
    expected = np.sqrt(slopes.var() / seeming)
    assert widening(np.array([0, 1.0]), 10, 1, 1) == pytest.approx(expected, rel=0.02)


def test_late_reports_hide_growth_unless_allowed_for():
    cases = simulated_cases(10 * 2 ** (np.maximum(np.arange(60) - 30, 0) / 7), generator(0), 6)
    known = cases.filter(pl.col("reported") <= pl.col("onset").max())
    plain = bedside.growth(known, time="onset", line_list=True)
    assert plain.trends[0].verdict != "growing"
    assert "--reported" in plain.warnings[0]
    late = bedside.growth(known, time="onset", reported="reported").trends[0].rate
    whole = bedside.growth(cases, time="onset", line_list=True).trends[0].rate
    assert 0 < late.low < np.log(2) / 7 < late.high
    assert late.high - late.low > 1.3 * (whole.high - whole.low)


def test_cori_gives_no_rt_across_a_gap():
    counts = series(cases=np.where(np.arange(40) == 15, np.nan, 50))
    result = bedside.growth(counts, time="date", method="cori", serial_interval="3,1")
    absent = result.tables["growth"]["rt"].is_null()
    assert absent[8:17].all()
    assert not absent[:8].any()
    assert result.trends[0].rt.value == pytest.approx(1, abs=0.01)


def test_rates_are_those_of_glm(shared):
    for case in json.loads((shared / "reference/outbreaks/growth.json").read_text()).values():
        counts, weekdays = series(cases=case["counts"]), "quasipoisson_weekday" in case
        if not weekdays:
            counts = counts.with_columns(date=pl.int_range(pl.len()).alias("day")).rename(
                {"date": "day"}
            )
        rate = bedside.growth(counts, time=counts.columns[1], window=counts.height).trends[0].rate
        glm = case["quasipoisson_weekday" if weekdays else "quasipoisson"]
        assert list(vars(rate).values()) == pytest.approx([glm["rate"], *glm["wald_t"]], abs=1e-8)


def test_cori_is_epiestim(shared):
    folder, typed = shared / "data/outbreaks", {"flu2009": "2.6,1.5", "sars2003": "8.4,3.8"}
    for (case,), expected in pl.read_csv(shared / "reference/outbreaks/rt.csv").group_by("case"):
        name = case.partition("_")[0]
        serial = folder / f"{name}_serial_interval.csv" if "nonpara" in case else typed[name]
        table = bedside.growth(
            folder / f"{name}_incidence.csv",
            time="date" if name == "flu2009" else "day",
            method="cori",
            serial_interval=serial,
            window=1 if "1day" in case else None,
        ).tables["growth"]
        np.testing.assert_allclose(
            table.select("rt", "rt_low", "rt_high"),
            expected.select("mean", "q0.025", "q0.975"),
            rtol=1e-9,
        )


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"method": "cori"}, "needs --serial-interval"),
        ({"method": "cori", "serial_interval": "5,2"}, "needs daily counts"),
        ({"serial_interval": "5"}, "a mean and a standard deviation"),
        ({"serial_interval": "0.5,1"}, "must be above 1 day"),
        ({"serial_interval": pl.DataFrame({"days": [0, 1], "p": [0.5, 0.5]})}, "row 1.*must be 0"),
        ({"serial_interval": pl.DataFrame({"days": [1, 2], "p": [0.5, 1]})}, "add up to 1.5"),
        ({"window": 2}, "between 3 and the series' length, 6 weeks"),
        ({"value": "celsius"}, "needs counts or rates"),
    ],
)
def test_bad_options_are_explained(options, said):
    counts = series(7, cases=[5, 9, 7, 12, 10, 20], celsius=[-1.5, -3, 2, -4, 1, -2])
    with pytest.raises(bedside.InputError, match=said):
        bedside.growth(counts, time="date", **{"value": "cases"} | options)


def test_the_web_form_keeps_a_mean_that_equals_its_deviation():
    fields = fields_of(declared(GrowthOptions).values())
    assert options_of(fields, {"serial_interval": ["4, 4"]}) == {"serial_interval": [4, 4]}
