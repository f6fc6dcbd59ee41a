"""Forecasts of alert levels.

Scores are ranked probability scores of five SAX+ levels. They are not normalised, and lower is
better. ILINet is `%UNWEIGHTED ILI` of the 48 contiguous states and DC, forecast from the 52 weeks
that start at week 40 of 2017, 2018, 2023 and 2024. fluBYBW is influenza in 140 districts of
southern Germany, forecast from three blocks of 52 weeks from week index 234. Thresholds and models
are refitted before each block. The test of late reports holds back a third of the states at a time.

The default and every setting were chosen on the "earlier periods", which precede all the test
periods: ILINet's seasons of 2014 to 2016, and fluBYBW's weeks 130 to 233.
"""

from collections.abc import Iterator, Sequence

from bedside.surveillance.backtest import Trial, backtest
from bedside.surveillance.forecasters.names import DEFAULT, FORECASTERS
from bedside.surveillance.levels import LevelRule
from bedside.surveillance.scores import ranked_probability_scores
from benchmarks.forecast_data import flubybw, ilinet
from benchmarks.harness import Finding

MODELS = [name for name in FORECASTERS if name != "tm3n-lp"]


def rps(trial: Trial, model: str) -> float:
    scores = ranked_probability_scores(trial.probabilities[model], trial.observed)
    return float(scores[trial.observed >= 0].mean())


def row(trials: Sequence[Trial], model: str) -> str:
    return " / ".join(f"{rps(trial, model):.3f}" for trial in trials)


def measure() -> Iterator[Finding]:
    states, districts, rule = ilinet(), flubybw(), LevelRule()
    weeks = list(backtest(states.panel, rule, MODELS, [1, 4], states.test).values())
    for model, targets in ((DEFAULT, (0.095, 0.220)), ("tm3n", (0.100, 0.235))):
        met = all(rps(trial, model) <= most for trial, most in zip(weeks, targets, strict=True))
        target = "at most {:.3f} / {:.3f}".format(*targets)
        yield Finding(f"ILINet, weeks 1 / 4, `{model}`", target, row(weeks, model), met)
    (week,) = backtest(districts.panel, rule, MODELS, [1], districts.test).values()
    met = rps(week, DEFAULT) <= 0.095
    yield Finding(f"fluBYBW, week 1, `{DEFAULT}`", "at most 0.095", row([week], DEFAULT), met)

    earlier = [
        *backtest(states.before_test, rule, MODELS, [1, 4], states.earlier).values(),
        *backtest(districts.before_test, rule, MODELS, [1], districts.earlier).values(),
    ]
    for model in MODELS:
        measured = f"{row([*weeks, week], model)} (earlier periods: {row(earlier, model)})"
        yield Finding(f"`{model}`: ILINet week 1 / week 4 / fluBYBW", "", measured, None)

    late = backtest(states.panel, rule, [DEFAULT], [0], states.test)[0]
    with_peers, without = (
        (trial.probabilities[DEFAULT].argmax(axis=2) == trial.observed)[trial.observed >= 0].mean()
        for trial in (late, weeks[0])
    )
    measured = f"{with_peers:.3f}, against {without:.3f} without the other states' reports"
    yield Finding("ILINet, accuracy for late reports", "", measured, None)
