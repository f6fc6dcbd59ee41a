import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import bedside
from bedside.surveillance.alarms.baseline import Residuals
from bedside.surveillance.alarms.joint import Joint

SITES = 20
CHAIN = np.column_stack([np.arange(SITES - 1), np.arange(1, SITES)])


def noise(periods, seed=0):
    return np.random.default_rng(seed).poisson(100, (periods, SITES * 2)).astype(float)


def upper(values, rate=0.02):
    return Joint(rate, 13, 104).bounds(values, np.ones_like(values), SITES, CHAIN).upper


@pytest.mark.parametrize("rate", [0.02, 0.1])
def test_false_alarms_come_at_the_stated_rate_over_all_series_together(rate):
    values = noise(5000)
    assert np.mean((values > upper(values, rate)).any(axis=1)[100:]) == pytest.approx(
        rate, rel=0.25
    )


def test_a_rise_too_small_for_any_one_series_is_found_and_named():
    values = noise(300).reshape(300, SITES, 2)
    values[-3:] = 100
    values[-1, 6:9] = 128
    week, site = np.indices(values.shape[:2]).reshape(2, -1)
    rows = pl.DataFrame(values.reshape(-1, 2), ["visits", "sales"]).with_columns(
        week=week, town=pl.Series([f"town {number}" for number in site])
    )
    links = pl.DataFrame([[f"town {n}" for n in end] for end in CHAIN.T], ["from", "to"])
    result = bedside.detect(rows, time="week", site="town", neighbours=links)
    (cluster,) = result.clusters
    assert (result.method, cluster.kind, cluster.centre) == ("joint", "neighbourhood", "town 7")
    assert sorted(cluster.sites) == ["town 6", "town 7", "town 8"]
    assert sorted(cluster.channels) == ["sales", "visits"]
    assert len(result.alarms) == 6
    assert result.tables["clusters"]["centre"][-1] == "town 7"
    assert not bedside.detect(rows, time="week", site="town", method="cusum").alarms


def test_a_rise_in_every_site_is_not_lost_as_common_to_all():
    values = noise(300)
    values[-1] += 20
    assert np.sum(values[-1] > upper(values)[-1]) > SITES


def test_a_long_outbreak_does_not_hide_the_next():
    values = noise(420)
    values[200:230, :4] += np.geomspace(60, 5000, 30).round()[:, None]
    values[-1, 20:26] += 45
    assert (values > upper(values))[-1, 20:26].sum() >= 5


@pytest.mark.parametrize("scatter", [0, 30])
def test_the_bound_is_where_a_value_would_raise_an_alarm(scatter):
    values = noise(200)
    values[-1] += np.tile([scatter, scatter, -scatter, -scatter], SITES // 2)
    bound = upper(values)[-1, 8]
    for factor in (0.95, 1.05):
        values[-1, 8] = round(factor * bound)
        assert_array_equal(values[-1, 8] > upper(values)[-1, 8], factor > 1)


def few_sites(periods, shared):
    """Counts at 5 sites, which swing together by this much on a log scale."""
    rng = np.random.default_rng(0)
    return rng.poisson(100 * rng.lognormal(0, shared, (periods, 1)), (periods, 5)).astype(float)


def alarms_among_few(values):
    return values > Joint.for_days(1).bounds(values, np.ones_like(values), 5, None).upper


@pytest.mark.parametrize("shared", [0, 0.2])
def test_false_alarms_among_few_sites_come_at_the_stated_rate(shared):
    values = few_sites(6000, shared)
    values[np.random.default_rng(1).random(values.shape) < 0.1] = np.nan
    assert alarms_among_few(values).any(axis=1)[100:].mean() == pytest.approx(0.02, rel=0.25)


@pytest.mark.parametrize("struck", [1, 2, 5])
def test_an_outbreak_at_some_or_all_of_a_few_sites_is_found_among_shared_swings(struck):
    values, found = few_sites(700, 0.2), []
    for day in range(400, 700, 15):
        so_far = values[:day].copy()
        so_far[-3:, :struck] = np.round(1.7 * so_far[-3:, :struck])
        found.append(alarms_among_few(so_far)[-3:, :struck].any())
    assert np.mean(found) >= 0.8


def test_the_spread_comes_down_once_a_wave_has_left_the_baseline():
    values = few_sites(400, 0)
    values[320:360] *= np.round(1 + 20 * np.hanning(40))[:, None]
    slow, quick = (Residuals.of(values, np.ones_like(values), 21, 2, 112, w) for w in (0, 0.75))
    assert np.all(quick.scale[-10:] < slow.scale[-10:] / 2)


def test_days_that_are_always_closed_do_not_count_as_spread():
    factors = np.tile(np.where(np.arange(400) % 7 == 1, 0.02, 1.0)[:, None], 5)
    residuals = Residuals.of(few_sites(400, 0) * (factors == 1), factors, 21, 2, 112, 0.75)
    assert residuals.scale[200:].mean() == pytest.approx(1, abs=0.25)
