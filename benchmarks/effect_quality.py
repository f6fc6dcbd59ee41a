"""Coverage and bias of treatment effects.

The first figure is the coverage of the doubly robust difference's 95% interval, and "ratio" is that
of the risk ratio's. Bias is in standard deviations of the estimated difference. Each row is 2,000
seeded cohorts, or 500 with gaps, so 95% is measured with a standard error of 0.5 or 1.0 points. The
truth is from 4 million patients.

Two normal confounders and a binary one raise both the chance of treatment and the outcome. In the
rows with a wrong model, one confounder has a curved effect on both, which that model lacks and the
other has. In the rows with gaps, 30% of one confounder is missing, more often among the treated.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from bedside.commands.effect.comparability import overlap
from bedside.commands.effect.contrasts import contrast
from bedside.commands.effect.estimators import estimate
from bedside.fitted.features import Features
from bedside.preparation.chained_equations import impute
from benchmarks.harness import Finding


@dataclass(frozen=True)
class World:
    rows: int = 1000
    is_binary: bool = True
    wrong: str = ""
    pull: float = 0.5
    gaps: bool = False

    def patients(self, rows, rng):
        x = np.column_stack([rng.normal(size=(rows, 2)), rng.random(rows) < 0.4])
        curve = (np.abs(x[:, 0]) - 0.8) * bool(self.wrong)
        chance = expit(self.pull * x.sum(axis=1) - 0.7 + 0.6 * curve)
        linear = x @ [0.7, 0.4, 0.5] - 1 + curve
        means = np.array([linear, linear - 0.5])
        return x, rng.random(rows) < chance, expit(means) if self.is_binary else means

    def fit(self, x, treated, y):
        curved = np.column_stack([x, np.abs(x[:, 0])])
        terms, others = {"outcome": (curved, x), "treatment": (x, curved)}.get(self.wrong, (x, x))
        arms = [np.insert(others, 0, arm, axis=1) for arm in (0, 1)]
        return estimate(y, treated, terms, arms, self.is_binary)

    def study(self, rng):
        x, treated, means = self.patients(self.rows, rng)
        mean = np.where(treated, means[1], means[0])
        y = (rng.random(self.rows) < mean) * 1.0 if self.is_binary else rng.normal(mean)
        completions = [x]
        if self.gaps:
            x[rng.random(self.rows) < 0.22 + 0.2 * treated, 0] = np.nan
            given = np.column_stack([treated, y, treated * (y - y.mean())])
            filled = impute(Features(("a", "b", "c"), x), given, 20, rng)
            completions = [filled[number].values for number in range(20)]
        fits = [self.fit(own, treated, y) for own in completions]
        found = contrast([fit.means["doubly_robust"] for fit in fits], None, self.is_binary)
        lone = fits[0].means["standardised" if self.wrong == "outcome" else "weighted"]
        return found, lone[1].value - lone[0].value, overlap(fits[0].propensity, treated).poor


def finding(work, world, rng):
    without, given = world.patients(4_000_000, rng)[2].mean(axis=1)
    runs = [world.study(rng) for _ in range(500 if world.gaps else 2000)]
    found, lone, poor = zip(*runs, strict=True)
    values = np.array([each.difference.value for each in found])
    bias = (values.mean() - (given - without)) / values.std()
    covered = [np.mean([not each.difference.excludes(given - without) for each in found])]
    if world.is_binary:
        covered.append(np.mean([not each.ratio.excludes(given / without) for each in found]))
    measured = f"{', ratio '.join(f'{share:.1%}' for share in covered)}; bias {bias:z.2f}"
    if world.wrong:
        measured += f" (that model alone: {(np.mean(lone) - (given - without)) / values.std():.2f})"
    if np.mean(poor) > 0.01:
        measured += f"; {np.mean(poor):.0%} warned of overlap"
    met = all(0.93 <= share <= 0.97 for share in covered) and abs(bias) < 0.1
    return Finding(work, "93-97%; bias under 0.1", measured, bool(met))


def worlds():
    for name, is_binary in (("Event", True), ("Amount", False)):
        for work, settings in {
            "1,000 patients": {},
            "200 patients": {"rows": 200},
            "wrong model of treatment": {"wrong": "treatment"},
            "wrong model of the outcome": {"wrong": "outcome"},
            "poor overlap": {"pull": 1.6},
            "500 patients with gaps": {"rows": 500, "gaps": True},
        }.items():
            yield f"{name}; {work}", World(is_binary=is_binary, **settings)


def measure() -> Iterator[Finding]:
    for seed, (work, world) in enumerate(worlds()):
        yield finding(work, world, np.random.default_rng(seed))
