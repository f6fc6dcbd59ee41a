"""Forecasts of alert levels, and hidden states.

Scores are ranked probability scores of five SAX+ levels. They are not normalised, and lower is
better. ILINet is `%UNWEIGHTED ILI` of the 48 contiguous states and DC, forecast from the 52 weeks
that start at week 40 of 2017, 2018, 2023 and 2024. fluBYBW is influenza in 140 districts of
southern Germany, forecast from three blocks of 52 weeks from week index 234. Thresholds and models
are refitted before each block. The test of late reports holds back a third of the states at a time.

The default and every setting were chosen on the "earlier periods", which precede all the test
periods: ILINet's seasons of 2014 to 2016, and fluBYBW's weeks 130 to 233.

Occupancy learns from Candanedo and Feldheim's training file, and is scored online on both their
test files. The default's trends were chosen on the training file and on a second room (Singh et
al.). The test files were scored twice, with trends over 32 periods and then over 8, and both
missed. The second test file's CO2 drifts upwards and turns noisy, and trends read that as people.
The form without trends meets the target, but was not made the default on the strength of that.
"""

from collections.abc import Iterator, Sequence

import numpy as np

import bedside
from bedside.surveillance.backtest import Trial, backtest
from bedside.surveillance.forecasters.names import DEFAULT, FORECASTERS
from bedside.surveillance.levels import LevelRule
from bedside.surveillance.scores import ranked_probability_scores
from bedside.surveillance.tracking.trackers import TRACKERS
from benchmarks.forecast_data import flubybw, ilinet, occupancy
from benchmarks.harness import Finding

MODELS = [name for name in FORECASTERS if name != "tm3n-lp"]


def rps(trial: Trial, model: str) -> float:
    scores = ranked_probability_scores(trial.probabilities[model], trial.observed)
    return float(scores[trial.observed >= 0].mean())


def row(trials: Sequence[Trial], model: str) -> str:
    return " / ".join(f"{rps(trial, model):.3f}" for trial in trials)


def levels() -> Iterator[Finding]:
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


def states() -> Iterator[Finding]:
    rows, truth = occupancy()
    tested = rows["Occupancy"].is_null().to_numpy()
    first_file = np.cumprod(tested).astype(bool)
    commonest = 1 - truth[tested].mean()

    def agreement(right: np.ndarray, among: np.ndarray) -> tuple[float, float]:
        return np.mean([right[among & (truth == s)].mean() for s in (0, 1)]), right[among].mean()

    runs = [("tm3n", {}), ("tm3n", {"memory": 0})]
    for model, options in runs + [(name, {}) for name in TRACKERS if name != "tm3n"]:
        result = bedside.track(rows, time="date", state="Occupancy", model=model, **options)
        right = result.probabilities.argmax(axis=1) == truth
        balanced, accuracy = agreement(right, tested)
        judged = model == "tm3n"
        form = " with `--memory 0`" if options else " (the default)" * judged
        yield Finding(
            f"Occupancy from CO2, balanced accuracy / accuracy, `{model}`{form}",
            f"at least 0.750 / above {commonest:.3f}" if judged else "",
            "{:.3f} / {:.3f} (first test file alone: {:.3f} / {:.3f})".format(
                balanced, accuracy, *agreement(right, first_file)
            ),
            bool(balanced >= 0.75 and accuracy > commonest) if judged else None,
        )


def measure() -> Iterator[Finding]:
    yield from levels()
    yield from states()
