from dataclasses import replace

import numpy as np
import pytest
from scipy.special import ndtri

from bedside.surveillance.backtest import Trial, backtest
from bedside.surveillance.blocks import block_means
from bedside.surveillance.cases import Cases
from bedside.surveillance.counts import elevated_sites
from bedside.surveillance.forecasters.names import BASELINES, FORECASTERS
from bedside.surveillance.levels import FITTED, LevelRule
from bedside.surveillance.scores import compare, ranked_probability_scores, score
from bedside.surveillance.series import learn_coding
from bedside.tables.panel import Panel
from bedside.tables.timeline import Timeline


def epidemics(periods=190, sites=2, channels=2, days=7, jitter=0.3):
    rng = np.random.default_rng(0)
    season = np.cos(2 * np.pi * np.arange(periods) / 52.18) + rng.normal(0, jitter, periods)
    values = rng.poisson(20 * np.exp(1.5 * season)[:, None, None], (periods, sites, channels)) * 1.0
    values[rng.random(values.shape) < 0.02] = np.nan
    timeline = Timeline.regular("2010-01-03", days, periods)
    return Panel(timeline, tuple("abcdefgh"[:sites]), tuple("xy"[:channels]), values)


def rule_of(kind):
    if kind == "thresholds":
        return LevelRule(kind, 3, window=2, given=np.array([30.0, 70.0]))
    return LevelRule(kind, 5 if kind == "mem" else 3)


@pytest.mark.parametrize("kind", [*FITTED, "thresholds"])
def test_changing_the_future_moves_no_earlier_forecast(kind):
    panel, last_kept = epidemics(days=1 if kind == "sax" else 7), 161
    values = panel.values.copy()
    values[last_kept + 1 :] = np.random.default_rng(1).gamma(1, 300, values[last_kept + 1 :].shape)
    values[last_kept + 1 :: 2, 0] = np.nan
    horizons = [0, 2] if kind == "sax+" else [2]
    before, after = (
        backtest(one, rule_of(kind), list(FORECASTERS), horizons, [np.arange(160, 165)])
        for one in (panel, replace(panel, values=values))
    )
    for horizon in horizons:
        earlier = before[horizon].origins <= last_kept
        assert earlier.sum() == 2
        for model, chances in before[horizon].probabilities.items():
            changed = after[horizon].probabilities[model]
            assert np.array_equal(chances[earlier], changed[earlier]), model
            assert model == "seasonal" or not np.array_equal(chances, changed), model
            assert (changed >= 0).all() and changed.sum(axis=2) == pytest.approx(1), model


def test_a_late_site_is_estimated_without_its_own_report():
    panel, block = epidemics(sites=3), [np.array([170])]
    values = panel.values.copy()
    values[170, 1] = 500
    before, after = (
        backtest(one, LevelRule(), ["ordinal"], [0], block)[0].probabilities["ordinal"][0]
        for one in (panel, replace(panel, values=values))
    )
    assert np.array_equal(before[2:4], after[2:4])
    assert (after[[0, 1, 4, 5], 0] < before[[0, 1, 4, 5], 0]).all()


def test_models_learn_what_there_is_to_learn():
    panel = epidemics(periods=260, sites=4, channels=1, jitter=0.05)
    models = [name for name in FORECASTERS if name not in ("tm3n-lp", "ensemble")]
    trials = backtest(panel, LevelRule(count=3), models, [1, 4], [np.arange(156, 260)])

    def skill(model, horizon):
        """Against the best forecast that never changes, which has learnt nothing."""
        known = trials[horizon].observed[trials[horizon].observed >= 0]
        constant = ranked_probability_scores(np.bincount(known) / known.size, known).mean()
        return 1 - score(trials[horizon], model, horizon, 1, 0).rps.value / constant

    assert skill("seasonal", 4) > skill("transition", 4) > skill("persistence", 4)
    for model in set(models) - {*BASELINES, "hmm", "kalman"}:
        assert min(skill(model, 1), skill(model, 4)) > 0.9 * skill("seasonal", 4) > 0.6, model
    # Filters have no calendar, so they can only follow the level and its trend.
    for horizon in (1, 4):
        assert skill("kalman", horizon) > skill("transition", horizon)
        assert skill("hmm", horizon) > skill("persistence", horizon)


def test_peers_help_a_late_site():
    trials = backtest(
        epidemics(sites=6, channels=1), LevelRule(), ["ordinal"], [0, 1], [np.arange(110, 189)]
    )
    late, ahead = (score(trials[h], "ordinal", h, 1, 0).rps.value for h in (0, 1))
    assert late < 0.7 * ahead


def test_transition_is_the_table_of_what_followed():
    values = np.tile([0, 0, 0, 5.0], 500).reshape(-1, 1, 1)
    panel = Panel(Timeline.regular("2010-01-03", 7, 2000), ("a",), ("x",), values)
    series = learn_coding(panel, LevelRule("thresholds", 2, given=np.array([1.0]))).apply(values)
    predict = FORECASTERS["transition"].train(Cases(series, np.arange(1999), 1), None)
    chances = predict(Cases(series, np.array([0, 3]), 1))[:, 0]
    assert chances == pytest.approx(np.array([[2 / 3, 1 / 3], [1, 0]]), abs=0.005)


def test_ranked_probability_scores_grow_with_distance():
    chances = np.array([[1, 0, 0], [1, 0, 0], [1, 0, 0], [0.2, 0.5, 0.3]])
    assert ranked_probability_scores(chances, np.array([0, 1, 2, 1])) == pytest.approx(
        [0, 1, 2, 0.13]
    )


def test_scores_of_a_worked_example():
    current, observed = np.array([[0, 0, 1, 1, 0]]), np.array([[0, 1, 1, 0, -1]])
    high = np.array([[0.1, 0.1, 0.8, 0.4, 0.9]])
    chances = {"model": np.stack([1 - high, high], axis=2)}
    chances |= dict.fromkeys(BASELINES, np.eye(2)[current]) | {"seasonal": np.full((1, 5, 2), 0.5)}
    trial = Trial(np.array([0]), current, observed, chances)
    scores, comparison = score(trial, "model", 1, 1, 0), compare(trial, "model", 1, 0)
    assert (scores.forecasts, scores.changes) == (4, 2)
    assert (scores.accuracy.value, scores.accuracy_on_changes.value) == (0.75, 0.5)
    assert scores.rps.value == pytest.approx((0.01 + 0.81 + 0.04 + 0.16) / 4)
    assert scores.calibration_error.value == pytest.approx((0.8 + 0.2 + 0.4) / 4)
    assert np.isnan(scores.rps.low)
    assert (comparison.baseline, comparison.beats_baseline) == ("seasonal", False)
    assert comparison.rps_difference.value == pytest.approx(0.005)


def test_block_intervals_allow_for_errors_that_last():
    noise = np.random.default_rng(0).normal(size=(405, 200))
    lasting = sum(noise[lag : 400 + lag] for lag in range(5))
    estimates = block_means(lasting, np.ones(lasting.shape), 5, 0)
    assert 0.87 <= np.mean([not one.excludes(0) for one in estimates]) <= 0.98


@pytest.mark.parametrize("correlation", [0, 0.5])
def test_the_count_of_elevated_sites_allows_for_a_shared_surprise(correlation):
    rng = np.random.default_rng(0)
    chances = rng.uniform(0.1, 0.6, (500, 40))
    shared, own = rng.normal(size=(500, 1)), rng.normal(size=chances.shape)
    happened = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own < ndtri(chances)
    count = elevated_sites(np.full(40, 0.25), chances, happened, np.arange(500), 1, rng)
    assert count.expected.value == 10
    assert count.correlation == pytest.approx(correlation, abs=0.06)
    assert 0.93 <= count.coverage <= 0.99
    width = count.expected.high - count.expected.low
    assert width > 28 if correlation else 10 <= width <= 12
