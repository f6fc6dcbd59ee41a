import statistics
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import nbinom, norm, poisson

import bedside
from bedside.surveillance.alarms.baseline import weekday_factors
from bedside.surveillance.alarms.cusum import Cusum
from bedside.surveillance.alarms.farrington import Farrington, count_quantiles

# Simulated counts, and the bounds of farringtonFlexible (surveillance 1.26.1) from week 271 on.
FROM_R = pl.read_csv(Path(__file__).with_name("farrington_in_r.csv"), infer_schema_length=None)


def alarms(values, **options):
    cases = pl.Series(np.asarray(values, float), nan_to_null=True)
    rows = pl.DataFrame({"week": range(1, len(values) + 1), "cases": cases})
    return bedside.detect(rows, time="week", **options).tables["alarms"]


def numbers(column):
    return column.cast(pl.Float64).to_numpy()


@pytest.mark.parametrize(("series", "floor"), [("salmonella_agona", 0), ("flubybw_total", 0.5)])
@pytest.mark.parametrize("method", ["c1", "c2", "c3-r"])
def test_ears_agrees_with_r(shared, series, floor, method):
    file = shared / "reference" / "surveillance" / f"ears_{series}.csv"
    r, name = pl.read_csv(file), method[:2].upper()
    ours = alarms(r["observed"], method=f"ears-{method}", min_sigma=floor)
    assert_allclose(numbers(ours["upper"]), numbers(r[f"{name}_upper"]), rtol=0, atol=1e-9)
    assert_array_equal(ours["alarm"], r[f"{name}_alarm"].fill_null(0))


def test_farrington_agrees_with_r_on_salmonella(shared):
    folder = shared / "reference" / "surveillance"
    counts = pl.read_csv(folder / "ears_salmonella_agona.csv")["observed"]
    r = pl.read_csv(folder / "farrington_salmonella_agona.csv")
    ours = alarms(counts, method="farrington", years=4, since="213")
    assert_array_equal(ours["alarm"], r["alarm"])
    assert_array_equal(numbers(ours["upper"]), numbers(r["upper"]))
    values = numbers(counts)[:, None]
    fits = Farrington(years=4).regressions(values, np.ones_like(values), 212)[:, 212:, 0]
    assert_allclose(np.exp(fits[0]), numbers(r["expected"]), rtol=1e-8)
    tested = ~np.isnan(fits[0])
    assert_allclose(fits[2:, tested].T, r["phi", "trend_coef"].to_numpy()[tested], rtol=1e-7)


@pytest.mark.parametrize(
    ("column", "options"),
    [
        ("usual", {}),
        (
            "original",
            {"seasons": 1, "window": 4, "years": 4, "skip_recent": 4, "outlier_limit": 1}
            | {"trend_p": 0.05, "bound": "delta", "alpha": 0.01},
        ),
        (
            "muan",
            {"bound": "muan", "seasons": 6, "years": 3, "min_cases": 20, "min_cases_window": 2},
        ),
        ("sqrt", {"bound": "delta-sqrt", "trend_p": 0}),
        ("plain", {"bound": "delta-plain", "outlier_limit": np.inf, "years": 2}),
    ],
)
def test_each_setting_of_farrington_agrees_with_r(column, options):
    ours = alarms(FROM_R["cases"], method="farrington", since="271", **options)
    assert_allclose(numbers(ours["upper"]), numbers(FROM_R[column])[270:], atol=1e-6)


def test_farrington_takes_as_many_years_as_each_week_has_up_to_five():
    upper = {
        years: numbers(alarms(FROM_R["cases"], method="farrington", years=years)["upper"])
        for years in (None, 3, 4, 5)
    }
    assert_array_equal(upper[None], np.r_[upper[3][:211], upper[4][211:263], upper[5][263:]])


def test_farrington_leaves_gaps_out_of_its_fit():
    counts = np.full(220, 20.0)
    counts[5:200:3] = np.nan
    assert alarms(counts, method="farrington")["upper"][-1] == 28  # Poisson's 95% quantile


def test_ears_follows_its_definition_across_gaps():
    y = np.random.default_rng(0).poisson(np.linspace(10, 30, 80) * np.tile([1] * 18 + [2] * 2, 4))
    y = np.where(np.isin(np.arange(80), [25, 50, 52]), np.nan, y)

    def score(t, gap):
        past = [value for value in y[t - gap - 7 : t - gap] if not np.isnan(value)]
        return (y[t] - statistics.mean(past)) / statistics.stdev(past)

    weeks = range(11, 80)
    sums = [sum(np.fmax(score(t - lag, 2) - 1, 0) for lag in range(3)) for t in weeks]
    expected = {
        "ears-c1": [score(t, 0) > norm.isf(0.001) for t in weeks],
        "ears-c2": [score(t, 2) > norm.isf(0.001) for t in weeks],
        "ears-c3": (np.array(sums) > norm.isf(0.025)) & ~np.isnan(y[11:]),
    }
    for method, raised in expected.items():
        assert sum(raised) >= 2
        assert_array_equal(alarms(y, method=method)["alarm"][11:], raised)


def test_only_the_c3_of_r_misses_a_spike_in_the_latest_period():
    counts = [4, 6, 5, 3, 5, 7, 4, 5, 6, 4, 5, 500]
    assert alarms(counts, method="ears-c3")["alarm"][-1] == 1
    assert alarms(counts, method="ears-c3-r")["alarm"][-1] == 0


@pytest.mark.parametrize("method", ["ears-c1", "ears-c2", "ears-c3", "cusum", "joint"])
@pytest.mark.parametrize("level", [0, 7, 0.1])
def test_a_constant_series_raises_no_alarm(method, level):
    assert alarms([level] * 100, method=method)["alarm"].sum() == 0


def test_the_cusum_adds_up_a_rise_too_small_for_any_one_period():
    counts = np.tile([92.0, 100, 108, 100], 30)
    counts[-5:] = 126
    assert alarms(counts, method="cusum", baseline=28)["alarm"].to_list()[-8:].index(1) == 5
    assert alarms(counts[:-4], method="cusum", baseline=28)["alarm"].sum() == 0


def test_the_limit_of_the_cusum_is_that_of_published_tables():
    # With an allowance of 0.5, limits of 4 and 5 have one-sided mean runs of 336 and 930.
    assert [Cusum(1 / run, 7, 100).limit for run in (336, 930)] == pytest.approx([4, 5], abs=0.02)


@pytest.mark.parametrize("method", ["ears-c2", "ears-c3", "cusum"])
def test_the_stated_chance_of_an_alarm_is_what_noise_gives(method):
    noise = np.random.default_rng(5).poisson(400, (1000, 40))
    result = bedside.detect(pl.DataFrame(noise).with_row_index("t"), time="t", method=method)
    assert result.chance.expected_alarms == pytest.approx(40 * result.chance.rate)
    assert result.total_alarms / result.total_tests == pytest.approx(result.chance.rate, rel=0.35)


def test_weekday_effects_reveal_a_busy_sunday():
    pattern = np.array([1.5, 1.3, 1.2, 1.2, 1.2, 0.4, 0.2])
    counts = np.random.default_rng(0).poisson(200 * np.tile(pattern, 30)).astype(float)
    assert_allclose(weekday_factors(counts[:, None])[-7:, 0], pattern, atol=0.04)
    counts[-1] = 120
    days = np.datetime64("2024-01-01") + np.arange(210, dtype="m8[D]")
    rows = pl.DataFrame({"day": days, "visits": counts})
    plain, adjusted = (bedside.detect(rows, time="day", weekdays=on) for on in (None, True))
    assert not plain.alarms
    assert any("--weekdays" in warning for warning in plain.warnings)
    assert adjusted.alarms[0].expected == pytest.approx(40, rel=0.1)


def test_values_that_can_be_negative_get_no_weekday_factors():
    values = np.r_[-1, np.random.default_rng(0).normal(0.1, 1, 99)]
    assert np.all(weekday_factors(values[:, None]) == 1)


@pytest.mark.parametrize("level", [0.6, 0.95, 0.9999])
def test_count_quantiles_are_scipys(level):
    rng = np.random.default_rng(0)
    mean, phi = np.exp(rng.uniform(-9, 14, 500)), 1 + np.exp(rng.uniform(-9, 7, 500))
    assert (count_quantiles(level, mean, np.ones(500)) == poisson.ppf(level, mean)).all()
    assert (count_quantiles(level, mean, phi) == nbinom.ppf(level, mean / (phi - 1), 1 / phi)).all()
