"""Hidden states: a room's occupancy from CO2.

Figures are balanced accuracy / accuracy. Each model learns from Candanedo and Feldheim's training
file, and is scored online on both their test files. The default chooses its model by forward
validation within the training file. The reach of the trends was chosen on the training file and on
a second room (Singh et al.). It is not blind, since the test files had been scored with a longer
reach. The second test file's CO2 drifts upwards and turns noisy. Trends read that as people, and
a choice made within the training file cannot foresee it.
"""

from collections.abc import Iterator

import numpy as np

import bedside
from bedside.surveillance.tracking.trackers import TRACKERS
from benchmarks.forecast_data import occupancy
from benchmarks.harness import Finding


def measure() -> Iterator[Finding]:
    rows, truth = occupancy()
    tested = rows["Occupancy"].is_null().to_numpy()
    first_file = np.cumprod(tested).astype(bool)

    def agreement(right: np.ndarray, among: np.ndarray) -> tuple[float, float]:
        return np.mean([right[among & (truth == s)].mean() for s in (0, 1)]), right[among].mean()

    def run(**options):
        result = bedside.track(rows, time="date", state="Occupancy", **options)
        right = result.probabilities.argmax(axis=1) == truth
        both = agreement(right, tested)
        text = "{:.3f} / {:.3f} (first test file alone: {:.3f} / {:.3f})"
        return result, both, text.format(*both, *agreement(right, first_file))

    named = {model: run(model=model) for model in TRACKERS}
    (result, both, text), plain = run(), named["logistic"][1]
    met = bool(np.all(np.greater_equal(both, plain)))
    yield Finding(f"The default, which chose `{result.model}`", "at least `logistic`'s", text, met)
    forward = "; ".join(
        f"`{model}` {one.balanced_accuracy.value:.3f} / {one.accuracy.value:.3f}"
        for model, one in result.choice.forward.items()
    )
    yield Finding("Its forward validation, in the training file", "", forward, None)
    for model, (_, _, text) in named.items():
        yield Finding(f"`{model}`", "", text, None)
    yield Finding("`tm3n` with `--memory 0`", "", run(model="tm3n", memory=0)[2], None)
