import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import stats

import bedside
from bedside.studies.series import read_series
from bedside.surveillance.known import Known
from bedside.surveillance.quantiles import distribution, network
from bedside.surveillance.quantiles.cycles import cycle_factors, seasonality
from bedside.surveillance.quantiles.distribution import LEVELS, QUANTILES
from bedside.surveillance.quantiles.paths import sample_paths, season_peak
from bedside.surveillance.quantiles.task import Task
from bedside.surveillance.quantiles.trend import trend_paths, trend_quantiles
from bedside.tables.timeline import Timeline
from bedside.tables.total_sites import total_sites

pytestmark = pytest.mark.usefixtures("brief_training")
WEEKS, DAYS = (Timeline.regular("2022-01-01", days, 300) for days in (7, 1))
WEEKDAYS = np.array([1.4, 1.2, 1.1, 1.1, 1.0, 0.7, 0.5])


def rng(seed=0):
    return np.random.default_rng(seed)


def dated(step, **columns):
    length = len(next(iter(columns.values())))
    first = np.datetime64("2020-01", "M") if step == "M" else np.datetime64("2022-01-01")
    dates = first + np.arange(length, dtype=f"m8[{step}]")
    return pl.DataFrame({"date": dates.astype("datetime64[D]"), **columns})


def waves(weeks=60, seed=0):
    means = 20 + 300 * np.sin(np.pi * np.arange(weeks) / 40) ** 4
    return dated("W", north=rng(seed).poisson(means), south=rng(seed + 1).poisson(means / 10))


def forecast(data, **options):
    usual = {"time": "date", "quantiles": True, "refit_every": 999}
    return bedside.forecast(data, **usual | options)


def medians(result, at=0):
    return np.array([each["0.5"] for each in result.series[at].quantiles.values()])


@pytest.mark.parametrize("observed", [0.0, 47.0, 300.0])
def test_the_weighted_interval_score_is_brachers(observed):
    quantiles = np.sort(np.random.default_rng(0).gamma(5, 10, 23))
    total = abs(observed - quantiles[11]) / 2
    for k, level in enumerate(QUANTILES[:11]):
        low, high, alpha = quantiles[k], quantiles[-1 - k], 2 * level
        missed = max(low - observed, 0) + max(observed - high, 0)
        total += alpha / 2 * (high - low + 2 / alpha * missed)
    score = distribution.weighted_interval_scores(quantiles, np.array(observed))
    assert score == pytest.approx(total / 11.5)


def test_chances_and_mixtures_agree_with_the_exact_ones():
    parts = stats.norm.ppf(LEVELS, np.array([50, 55, 70])[:, None, None], 5)
    values = np.array([[44.0, 52.5, 61.0]])
    assert distribution.chance_below(parts[0], values) == pytest.approx(
        stats.norm.cdf(values, 50, 5)
    )
    mixed = distribution.pooled(parts)[0]
    assert stats.norm.cdf(mixed[:, None], [50, 55, 70], 5).mean(axis=1) == pytest.approx(
        LEVELS, abs=0.01
    )


def test_the_networks_slopes_are_those_of_the_pinball_loss():
    terms, outcomes = rng().normal(size=(30, 3)), rng(1).normal(size=(30, 2))
    seen = np.array([[True, True, False]])
    fitted = network.train(network.Examples(terms, outcomes, np.ones(30)), np.zeros(3), seen, rng())

    def loss():
        miss = outcomes[..., None] - fitted.quantiles(terms, network.TRAINED_LEVELS)
        return (miss * (network.TRAINED_LEVELS - (miss < 0))).sum()

    slopes = fitted.slopes(terms[None], outcomes[None], np.ones((1, 30, 2), bool))
    for weights, slope in zip(fitted.weights, slopes, strict=True):
        direction, before = rng(2).normal(size=weights.shape), loss()
        weights += 1e-8 * direction
        assert (loss() - before) / 1e-8 == pytest.approx((slope * direction).sum(), rel=1e-3)


def test_weekdays_are_found_only_where_they_are():
    means = np.resize(WEEKDAYS, 73) * 1.02 ** np.arange(73) * 200
    assert cycle_factors(rng().poisson(means[:, None]) * 1.0, 7)[:, 0] == pytest.approx(
        WEEKDAYS, abs=0.05
    )
    assert np.abs(cycle_factors(rng().poisson(3, (73, 20)) * 1.0, 7) - 1).mean() < 0.04


@pytest.mark.parametrize(("period", "low", "high"), [(52.18, 0.9, 1), (37, -1, 0.2)])
def test_the_calendar_counts_only_if_waves_keep_to_it(period, low, high):
    values = 2 + np.sin(2 * np.pi * np.arange(300) / period)
    assert low < seasonality(values[:, None], WEEKS.season(), 1, 52.18) <= high


@pytest.mark.parametrize("growth", [0.97, 1.0, 1.05])
def test_the_trends_intervals_hold_what_follows(growth):
    means = np.resize(WEEKDAYS, 49) * 30 * growth ** np.arange(49)
    counts = rng().poisson(means[:, None] * rng(1).gamma(20, 1 / 20, (49, 60))) * 1.0
    paths = trend_paths(counts[:42], np.empty((1, 0, 60)), DAYS, 7, rng(), 400)
    low, high = np.quantile(paths, [0.025, 0.975], axis=0)
    assert 0.9 < np.mean((low <= counts[42:]) & (counts[42:] <= high)) < 0.995


def test_a_doubtful_nowcast_widens_the_forecast():
    values, task = np.full((30, 1), 400.0), Task(WEEKS, 1, 1)
    doubtful = Known.drawn(
        values, np.rint(400 * rng().lognormal(0, 0.3, (200, 1, 1)) * np.ones((3, 1)))
    )
    sure, unsure = (
        trend_quantiles(task, each, rng())[0, 0] for each in (Known.exactly(values), doubtful)
    )
    assert unsure[-4] - unsure[3] > 2 * (sure[-4] - sure[3])


def test_paths_keep_the_quantiles_and_the_correlation():
    forecasts = stats.norm.ppf(LEVELS, np.array([100, 200])[:, None, None], 10)
    paths = sample_paths(forecasts, np.array([[1, 0.7], [0.7, 1]]), 5000, rng())[:, 0]
    assert (*paths.mean(axis=1), *paths.std(axis=1)) == pytest.approx([100, 200, 10, 10], abs=0.5)
    assert np.corrcoef(paths)[0, 1] == pytest.approx(0.7, abs=0.03)


def test_the_peak_is_the_highest_of_the_seasons_past_and_future():
    past = np.array([[999.0], [100], [40]])
    forecasts = stats.norm.ppf(LEVELS, np.array([100, 10, 500])[:, None, None], 1)
    peak = season_peak(past, forecasts, np.eye(3), np.arange(1, 5), rng())
    assert peak.week[0] == pytest.approx([0.5, 0, 0.5, 0], abs=0.05)
    assert peak.size[0, 0] == 100 and peak.size[0, -1] < 105


@pytest.fixture(scope="module")
def result(brief_training):
    return forecast(waves())


def test_the_file_has_rising_whole_quantiles(result):
    rows = result.tables["quantiles"]
    assert rows.columns == ["origin", "site", "channel", "horizon", "quantile", "value"]
    values = rows["value"].to_numpy().reshape(2, 4, 23)
    assert values.dtype == np.int64 and values.min() >= 0 and (np.diff(values) >= 0).all()
    assert "Weighted interval score" in result.to_html()


def test_the_scores_are_those_of_the_backtests_file(result):
    rows = result.tables["quantiles_backtest"]
    miss = rows["observed"] - rows["value"]
    pinball = (miss * (rows["quantile"] - (miss < 0))).mean()
    assert result.overall["blend"].wis.value == pytest.approx(2 * pinball)
    assert 2 * pinball < result.overall["persistence"].wis.value


def test_neither_the_future_nor_that_of_related_series_is_seen():
    def earlier(data, related):
        found = forecast(data, related=related, backtest_from="2022-10-01", horizon=1)
        return found.tables["quantiles_backtest"].filter(origin="2022-10-01").drop("observed")

    def changed(data, day):
        return data.with_columns(
            pl.exclude("date") * (1 + 9 * (pl.col("date") > pl.date(2022, *day)))
        )

    data, related = waves(44), waves(seed=5)
    usual = earlier(data, related)
    assert_frame_equal(usual, earlier(changed(data, (10, 1)), changed(related, (9, 24))))
    assert not usual.equals(earlier(data, changed(related, (6, 1))))


def test_a_related_series_is_taken_in_the_version_of_its_day():
    def version(day, value):
        return dated("W", value=[value] * 9).with_columns(as_of=pl.lit(day))

    def seen(origin):
        related = Task(WEEKS, 1, 1, (panel,)).cut_at(origin).related
        return [each.values.ravel().tolist() for each in related]

    versions = pl.concat([version("2022-04-06", 1), version("2022-05-04", 2)])
    panel, _ = read_series(versions, time="date", value="value", as_of="as_of")
    assert [seen(12), seen(13), seen(17)] == [[], [[1] * 9], [[2] * 9]]
    with pytest.raises(bedside.InputError, match="no version as old as the data"):
        forecast(waves(12), related=versions)


@pytest.mark.parametrize(
    ("sizes", "totals"),
    [
        ({"US": 900, "Ohio": 30, "TX": 80, "06": 90}, ["US"]),
        ({"US": 900, "Canada": 30, "Mexico": 80}, []),
        ({"US": 900, "CA": 30, "DE": 80, "FR": 90, "GB": 70}, []),
        ({"men": 30, "women": 40, "both": 70}, ["both"]),
        ({"east": 500, "west": 501, "isle": 0}, []),
        ({"All ages": 50, "65+": 20}, ["All ages"]),
        ({"Total": 50}, []),
    ],
)
def test_totals_are_told_from_sites(sizes, totals):
    found = total_sites(np.tile([*sizes.values()], (5, 1))[..., None], [*sizes])
    assert [name for name, total in zip(sizes, found[:, 0], strict=True) if total] == totals


def test_rates_in_any_unit_give_the_same_forecast():
    rates = waves(20).with_columns(pl.exclude("date") / 7.3)
    small = rates.with_columns(pl.exclude("date") / 1e6)
    assert medians(forecast(small)) * 1e6 == pytest.approx(medians(forecast(rates)), rel=1e-4)


@pytest.mark.parametrize(
    ("step", "pattern"), [("D", WEEKDAYS), ("M", 1 + 0.6 * np.cos(np.arange(12) / 6 * np.pi))]
)
def test_weekdays_and_months_are_carried_on(step, pattern):
    means = 500 * np.resize(pattern, 57)
    data = dated(step, cases=rng().poisson(means[:50]))
    found = forecast(data, horizon=7, backtest_from=str(data["date"][-4]))
    assert medians(found) == pytest.approx(means[50:], rel=0.2)


def test_channels_keep_their_places():
    sizes = {"a": (10, 1000), "b": (100, 10_000)}
    data = pl.concat(
        dated("W", visits=rng().poisson(one, 12), sales=rng(1).poisson(two, 12), site=[site] * 12)
        for site, (one, two) in sizes.items()
    )
    found = forecast(data, site="site", value="visits,sales", horizon=1)
    for at, one in enumerate(found.series):
        assert medians(found, at) == pytest.approx(sizes[one.site][one.channel == "sales"], rel=0.4)


def test_a_total_is_neither_scored_nor_ranked():
    parts = {name: rng(seed).poisson(50, 14) for seed, name in enumerate("abc")}
    found = forecast(dated("W", **parts, city=sum(parts.values())), model="trend", horizon=1)
    assert [one.site for one in found.series if one.total] == ["city"]
    assert found.overall["trend"].forecasts == 3 * found.backtest_period.origins


def test_late_silent_and_empty_series_are_told_apart():
    counts = rng().poisson(50, 12).tolist()
    data = dated(
        "W", ok=counts, late=[*counts[:-1], None], gone=[*counts[:6], *[None] * 6], none=[0] * 12
    )
    found = forecast(data)
    assert found.without_forecast == ("gone",) and 'no report from "late"' in str(found)
    assert medians(found, 1) == pytest.approx(50, abs=15) and not medians(found, 2).any()


def test_a_few_periods_give_a_forecast_that_says_it_is_untested():
    found = forecast(dated("W", cases=[3, 7, 13, 30]), horizon=1)
    assert found.backtest_period is None and "too short to test" in found.to_html()
    assert medians(found)[0] > 25


@pytest.fixture(scope="module")
def cases():
    onsets = np.repeat(np.arange(50), rng().poisson(40, 50))
    days = {"onset": onsets, "reported": onsets + rng(1).integers(0, 6, len(onsets))}
    first = np.datetime64("2024-01-01")
    return pl.DataFrame({name: first + day.astype("m8[D]") for name, day in days.items()})


def test_late_reports_are_not_taken_for_a_fall(cases):
    options = {
        "time": "onset",
        "reported": "reported",
        "model": "trend",
        "backtest_from": "2024-02-08",
    }
    found = forecast(cases, now="2024-02-19", **options)
    assert medians(found) == pytest.approx(40, abs=9)
    tested = found.tables["quantiles_backtest"]
    assert tested["observed"].min() > 20
    unseen = cases.filter(
        (pl.col("reported") <= pl.date(2024, 2, 8)) | (pl.col("onset").dt.day() % 2 == 0)
    )
    again = forecast(unseen, now="2024-02-19", **options).tables["quantiles_backtest"]
    assert_frame_equal(
        *(each.filter(origin="2024-02-08").drop("observed") for each in (tested, again))
    )


def test_alert_levels_allow_for_late_reports(cases):
    options = {
        "time": "onset",
        "now": "2024-02-19",
        "thresholds": 25,
        "horizon": 1,
        "model": "persistence",
    }
    found = bedside.forecast(cases, reported="reported", backtest_from="2024-02-08", **options)
    assert found.series[0].elevated[1] > 0.7
    assert found.tables["backtest"]["observed"].min() == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "tm3n"}, "blend"),
        ({"window": 3}, "--window is for alert levels"),
        ({"quantiles": False, "related": "x.csv"}, "--related needs --quantiles"),
        ({"related": dated("D", cases=[1, 2, 3, 4])}, "same step"),
        ({"related": waves(99).tail(30)}, "too late to learn from"),
        ({"related": waves().rename({"date": "when"})}, "name the columns"),
        ({"related": waves(), "model": "trend"}, "Only --model blend"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(bedside.InputError, match=message):
        forecast(waves(), **options)


def test_values_that_are_often_negative_are_refused():
    with pytest.raises(bedside.InputError, match="often below 0"):
        forecast(dated("W", temperature=rng().normal(size=40)))


def _first_reports_short(hours):
    """Each site's counts are 100, first published as 60, at its own hour of the week."""
    weeks = np.datetime64("2022-01-01T00") + np.arange(41) * np.timedelta64(7, "D")
    rows = [
        (str(weeks[at])[:10], site, f"{weeks[at + lag] + np.timedelta64(hour, 'h')}:00", count)
        for site, hour in zip("AB", hours, strict=True)
        for at in range(40)
        for lag, count in [(0, 60), (1, 100)][: 40 - at]
    ]
    return pl.DataFrame(rows, ["week", "site", "as_of", "cases"], orient="row")


_VERSIONS = {"time": "week", "site": "site", "as_of": "as_of"}
_QUICK_TREND = _VERSIONS | {"quantiles": True, "model": "trend", "horizon": 1}


@pytest.mark.parametrize("hours", [(9, 15), (9, 57)])
def test_a_site_that_publishes_later_is_corrected_too(hours):
    found = bedside.forecast(_first_reports_short(hours), **_QUICK_TREND)
    medians = found.tables["quantiles"].filter(quantile=0.5)["value"]
    assert medians.to_list() == pytest.approx([100, 100], abs=3)


def test_a_mistyped_version_is_named():
    early, late = _first_reports_short((9, 9)), _first_reports_short((9, 9))
    early[20, "as_of"], late[20, "as_of"] = "2021-03-12T09:00", "2023-03-12T09:00"
    assert "row 21, the version" in " ".join(bedside.forecast(early, **_QUICK_TREND).warnings)
    assert "--now 2022-10-01" in " ".join(bedside.nowcast(late, **_VERSIONS).warnings)
