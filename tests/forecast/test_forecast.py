"""`forecast`, as a user runs it."""

import json
from functools import partial

import numpy as np
import polars as pl
import pytest

import bedside
from bedside.report.document import Grid
from bedside.surveillance.backtest import backtest
from bedside.surveillance.levels import LevelRule
from bedside.surveillance.scores import score
from benchmarks import forecast_data

WEEKS = np.datetime64("2015-01-04") + np.arange(160, dtype="m8[W]")
QUICK = {"time": "week", "model": "ordinal", "horizon": 1}


@pytest.fixture
def wide():
    rng = np.random.default_rng(0)
    season = np.cos(2 * np.pi * np.arange(160) / 52.18) + rng.normal(0, 0.2, 160)
    counts = rng.poisson(20 * np.exp(1.5 * season)[:, None], (160, 4))
    return pl.DataFrame(counts, ["North", "South", "East", "West"]).with_columns(week=WEEKS)


def until(site, periods):
    return pl.when(pl.int_range(pl.len()) < periods).then(site).alias(site)


def test_the_command_writes_what_the_contract_names(run, wide, tmp_path):
    hostile = "=1+1 <b>$x$"
    wide = wide.with_columns(until("East", 158), until("West", 150)).rename({"North": hostile})
    wide.write_csv("visits.csv")
    done = run("forecast", "visits.csv", "--time", "week", "--horizon", 2, "--out", "out", "--json")
    results = json.loads(done.out)
    assert (done.status, results["model"], results["origin"]) == (0, "ensemble", str(WEEKS[-1]))
    assert list(results["backtest"]) == ["ensemble", "persistence", "transition", "seasonal"]
    assert list(results["backtest"]["ensemble"]) == ["0", "1", "2"]
    assert results["without_forecast"] == [
        {
            "site": "West",
            "channel": "value",
            "last_report": str(WEEKS[149]),
            "reason": "no recent report",
        }
    ]
    assert [one["site"] for one in results["series"] if one["late"]] == ["East"]
    assert any('"East"' in warning and "estimate" in warning for warning in results["warnings"])

    forecast, tested = pl.read_csv("out/forecast.csv"), pl.read_csv("out/backtest.csv")
    shared = ["origin", "site", "channel", "horizon", "level", "probability"]
    assert forecast.columns == [*shared, "period", "chance_elevated"]
    assert tested.columns == [*shared, "model", "observed"]
    south = forecast.filter(site="South", horizon=2)
    assert set(south["period"]) == {results["periods"]["2"]}
    assert south["chance_elevated"][0] == pytest.approx(south["probability"][1:].sum())
    sums = forecast.group_by("site", "horizon").agg(pl.sum("probability")).sort("site", "horizon")
    assert sums["probability"].to_numpy() == pytest.approx(1)
    assert sums["horizon"].to_list() == [1, 2, 0, 1, 2, 1, 2]
    assert sums["site"].unique().sort().to_list() == [f"'{hostile}", "East", "South"]

    own = tested.filter(model="ensemble", horizon=2)
    chances, observed = (
        own["probability"].to_numpy().reshape(-1, 5),
        own["observed"][::5].to_numpy(),
    )
    rps = ((chances.cumsum(axis=1) - (observed[:, None] <= np.arange(5))) ** 2).sum(axis=1).mean()
    scores = results["backtest"]["ensemble"]["2"]
    assert scores["rps"]["low"] < scores["rps"]["value"] == pytest.approx(rps)
    assert scores["accuracy"]["value"] == pytest.approx((chances.argmax(axis=1) == observed).mean())

    page = (tmp_path / "out/report.html").read_text()
    assert "&lt;b&gt;" in page and "<b>$x$" not in page
    assert "What TM3N learnt" in page and "where the report is late" in page


def test_observed_levels_use_the_thresholds_of_the_time(wide):
    result = bedside.forecast(wide, **QUICK, backtest_from=str(WEEKS[100]), refit_every=99)
    north = wide["North"].to_numpy()
    expected = np.clip(np.floor((north[101:] - north[:100].mean()) / north[:100].std()), 0, 4)
    rows = result.tables["backtest"].filter(site="North", model="ordinal", level=0)
    assert rows["origin"].to_list() == WEEKS[100:-1].astype(str).tolist()
    assert rows["observed"].to_list() == expected.tolist()
    today = result.tables["thresholds"].filter(site="North")["threshold"].to_numpy()
    assert today == pytest.approx(north.mean() + north.std() * np.arange(1, 5))


def test_earlier_backtest_rows_do_not_depend_on_how_much_follows(wide):
    whole, cut = (
        bedside.forecast(frame, **QUICK, backtest_from=str(WEEKS[60])).tables["backtest"]
        for frame in (wide, wide.head(110))
    )
    earlier = whole.filter(pl.col("origin") <= cut["origin"].max())
    assert earlier.drop("probability").equals(cut.drop("probability"))
    assert earlier["probability"].to_numpy() == pytest.approx(
        cut["probability"].to_numpy(), abs=1e-12
    )


def test_the_number_of_jobs_changes_nothing(wide):
    one, two = (
        bedside.forecast(wide, time="week", model="tm3n", horizon=1, jobs=n) for n in (1, 2)
    )
    assert one.to_json() == two.to_json()


def test_the_first_line_admits_a_loss_to_a_baseline(wide):
    report = bedside.forecast(wide, time="week", model="persistence", horizon=3)._document()
    assert not any("TM3N" in section.title for section in report.sections)
    lead = report.lead
    assert lead[1].startswith("In the latest week")
    assert lead[0].startswith("In the backtest, persistence did not beat the best baseline")
    assert "beat every baseline" not in lead[-1]


def test_an_outbreak_without_precedent_carries_a_warning(wide):
    assert not bedside.forecast(wide, **QUICK).warnings
    surge = pl.col("South") + 200 * (pl.int_range(pl.len()) - 155).clip(0)
    (warning,) = bedside.forecast(wide.with_columns(surge), **QUICK).warnings
    assert warning.startswith('Recent values of "South" are far above any before.')


def test_channels_are_forecast_together(wide):
    long = wide.unpivot(index="week", variable_name="site", value_name="visits")
    long = long.with_columns(sales=3 * pl.col("visits") + pl.int_range(pl.len()) % 5)
    borders = pl.DataFrame({"from": ["North"], "to": ["South"]})
    result = bedside.forecast(long, **QUICK, site="site", neighbours=borders)
    assert result.tables["forecast"].height == 4 * 2 * 5
    assert set(result.elevated_sites) == {"visits", "sales"}
    assert result.tm3n.channels.agreement > 0.1
    assert result.to_dict()["neighbours"] == {"learnt": False, "pairs": [["North", "South"]]}


def test_as_of_forecasts_see_the_first_version_and_are_scored_on_the_last(wide):
    final = wide.unpivot(index="week", variable_name="site").with_columns(value=pl.lit(10))
    first = final.with_columns(value=pl.lit(1), as_of=pl.col("week"))
    revised = final.with_columns(as_of=pl.col("week").dt.offset_by("1w"))
    versions = pl.concat([first, revised]).filter(pl.col("as_of") <= WEEKS[-1].item())
    result = bedside.forecast(versions, **QUICK, site="site", as_of="as_of", thresholds=5)
    rows = result.tables["backtest"].filter(model="persistence", level=0)
    assert rows["probability"].unique().to_list() == [1]
    assert rows.filter(pl.col("origin") < str(WEEKS[-2]))["observed"].unique().to_list() == [1]
    assert result.backtest_period.as_of


def test_saved_thresholds_can_be_given_back(wide):
    fitted = bedside.forecast(wide, **QUICK, level_count=3).tables["thresholds"]
    given = fitted.filter(pl.col("site") != "West").reverse()
    result = bedside.forecast(wide, **QUICK, site_thresholds=given)
    assert result.tables["thresholds"].equals(given.reverse())
    assert [(one.site, one.reason) for one in result.without_forecast] == [
        ("West", "no thresholds given")
    ]


@pytest.mark.parametrize("model", ["ensemble", "tm3n,crf,hmm,kalman"])
def test_a_series_that_never_moves_is_forecast_with_a_warning(model):
    flat = pl.DataFrame({"week": WEEKS[:30], "cases": 0})
    result = bedside.forecast(flat, time="week", model=model, horizon=1)
    assert result.series[0].elevated[1] < 0.1
    assert any("100.0% of all reports are at level 0" in warning for warning in result.warnings)
    assert isinstance(result._document().headline, Grid) and "<img" in result.to_html()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"horizon": 0}, "--horizon must be a whole number from 1 to 52"),
        ({"model": "arima"}, '--model does not know "arima"'),
        ({"window": 150}, "takes at least 168"),
        ({"level_count": 11}, "--level-count must be"),
        ({"elevated": 5}, "--elevated must be a whole number from 1 to 4"),
        ({"thresholds": "4,2"}, "rising numbers"),
        ({"thresholds": "2,4", "levels": "sax"}, "finds its own thresholds"),
        ({"levels": "thresholds"}, "needs --thresholds"),
        ({"levels": "mem", "level_count": 3}, "gives 5 levels"),
        ({"backtest_from": "2015-01-11"}, "must lie between 2015-04-12 and 2017-12-24"),
        ({"site_thresholds": pl.DataFrame({"site": ["Nord"], "threshold": [1]})}, 'no site "Nord"'),
    ],
)
def test_bad_options_are_named(wide, options, message):
    with pytest.raises(bedside.InputError, match=message):
        bedside.forecast(wide, **QUICK | options)


def test_an_enormous_value_is_refused(wide):
    with pytest.raises(bedside.InputError, match="too large to be a measurement"):
        bedside.forecast(wide.with_columns(North=1e200), **QUICK)


def test_moving_epidemic_levels_ask_for_whole_seasons(wide):
    with pytest.raises(bedside.InputError, match="2 whole seasons"):
        bedside.forecast(wide.head(70), **QUICK, levels="mem")


def test_ilinet_gives_the_reference_scores(shared):
    splits, models = forecast_data.ilinet(), ["persistence", "transition", "ordinal"]
    trial = backtest(splits.panel, LevelRule(), models, [1], splits.test)[1]
    persistence, transition, ordinal = (score(trial, m, 1, 1, 0).rps.value for m in models)
    assert (persistence, transition) == pytest.approx((0.144, 0.122), abs=0.001)
    assert ordinal < 0.095


def test_a_surge_without_precedent_is_not_expected_to_vanish():
    counts = np.random.default_rng(0).poisson(20, (160, 4))
    counts[-4:, 2] = 40, 80, 160, 320
    frame = pl.DataFrame(counts, [*"ABCD"]).with_columns(week=WEEKS)
    first = bedside.forecast(frame, time="week", refit_every=200).series[0]
    assert first.site == "C" and min(first.elevated.values()) > 0.6


def test_thresholds_of_another_channel_are_not_used(wide):
    long = wide.unpivot(index="week", variable_name="site", value_name="visits")
    rows = [(s, c, t) for s in wide.columns[:4] for c, t in (("visits", 50), ("deaths", 2))]
    given = pl.DataFrame(rows, ["site", "channel", "threshold"], orient="row")
    result = bedside.forecast(long, site="site", site_thresholds=given, **QUICK)
    assert {one.thresholds for one in result.series} == {(50,)}
    with pytest.raises(bedside.InputError, match='no channel "deaths"'):
        bedside.forecast(long, site="site", site_thresholds=given.filter(channel="deaths"), **QUICK)


def test_bare_thresholds_for_cells_with_a_percent_sign_are_refused(wide):
    shares = wide.with_columns(pl.format("{}%", name).alias(name) for name in wide.columns[:4])
    with pytest.raises(bedside.InputError, match="Give the thresholds a %"):
        bedside.forecast(shares, thresholds="20,40", **QUICK)
    assert bedside.forecast(shares, thresholds="20%", **QUICK).series[0].thresholds == (0.2,)


def high_sites(column, scale=1):
    values = scale * np.random.default_rng(0).uniform(3, 4, (60, 7))
    rows = [
        (WEEKS[week], f"R{site}", values[week, site]) for week, site in np.ndindex(values.shape)
    ]
    frame = pl.DataFrame(rows, schema=["week", "site", column], orient="row")
    return partial(bedside.forecast, frame, time="week", site="site", horizon=1, model="transition")


@pytest.mark.parametrize(
    ("column", "scale", "meant"), [("% WEIGHTED ILI", 1, 2.4), ("share", 0.01, 0.024)]
)
def test_a_threshold_with_a_percent_sign_is_in_the_datas_unit(column, scale, meant):
    by_site = pl.DataFrame({"site": [f"R{site}" for site in range(7)], "threshold": "2.4%"})
    for given in ({"thresholds": "2.4%"}, {"site_thresholds": by_site}):
        result = high_sites(column, scale)(**given)
        assert {one.thresholds for one in result.series} == {(meant,)}
        summary = " ".join(repr(result).split())
        assert f"elevated ({meant} or more)" in summary and "; and 3 more (" in summary


def test_a_percent_sign_is_refused_where_the_unit_is_unknown():
    with pytest.raises(bedside.InputError, match="has a % sign, but the values have none"):
        high_sites("rate")(thresholds="2.4%")
