"""Multiple imputation: coverage, and honesty of the validation.

Coverage is of the 95% intervals of three coefficients whose columns have gaps, in 200 simulated
studies of 400 patients with 10 completions each, so its standard error is 1.5 points. The columns
are two numbers, one of them skewed, and a category of three levels. Each lacks about 30% of their
values, more often with a worse outcome and a higher age.

Bias is a share of the true coefficient, and includes the regression's own in small samples.
"Typical value" is `fit` without `--imputations`. The joint test is of a fourth column with gaps,
which has four levels and no effect, so it should reject in 5% of studies. The row with patients has
200 of them, each seen twice.

Validation is in 40 studies of 300 patients with 8 columns, of which 6 lack 40% of their values at
random. It is the 5-fold cross-validated AUC, less that of the saved model in 4,000 new patients
with such gaps. "Imputing first" is the common shortcut: impute all rows with their outcomes, and
cross-validate the completed table.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit
from scipy.stats import rankdata

from bedside.fitted.features import Features
from bedside.learners.imputation import Imputation
from bedside.learners.procedure import Procedure
from bedside.outcomes.continuous.target import Amounts
from bedside.outcomes.names import kind_named
from bedside.outcomes.ordinal.target import Grades
from bedside.outcomes.time_to_event.target import EventTimes
from bedside.splits import stratified_folds
from bedside.targets import Events
from benchmarks.harness import Finding

STUDIES, ROWS, COMPLETIONS = 200, 400, 10
NAMES = ("age", "pressure", "marker", "stage", "ward")
LEVELS = {"stage": ("I", "II", "III"), "ward": ("a", "b", "c", "d")}
TRUTH = {"pressure": 0.5, "marker": 0.4, "stage = III": 0.8}
CASES = {
    "Binary": "binary",
    "Binary, with sampling weights": "binary",
    "Continuous": "continuous",
    "Continuous, with patients": "continuous",
    "Ordinal": "ordinal",
    "Time to an event": "time-to-event",
}


def study(case, rng):
    """Features with gaps, the target, and the rows' patients."""
    rows = ROWS * (2 if "weights" in case else 1)
    groups = np.arange(rows) // 2 if "patients" in case else None
    age = rng.normal(size=rows)
    pressure = 0.5 * age + rng.normal(size=rows)
    marker = np.exp(0.3 * pressure + rng.normal(0, 0.4, rows))
    stage = np.digitize(0.5 * age + rng.logistic(size=rows), [-0.5, 0.8])
    values = np.c_[age, pressure, marker, stage, rng.integers(4, size=rows)]
    score = 0.3 * age + 0.5 * pressure + 0.4 * marker + 0.4 * stage - 1.4
    if CASES[case] == "binary":
        target = Events.where(worse := rng.logistic(score) > 0)
    elif CASES[case] == "ordinal":
        target = Grades(np.digitize(rng.logistic(score), [-1.5, 0, 1]), count=4)
        worse = target.y > 1
    elif CASES[case] == "continuous":
        own = rng.normal(size=rows)[np.arange(rows) if groups is None else groups]
        target = Amounts(score + own + rng.normal(size=rows))
        worse = target.y > 0
    else:
        event, end = rng.exponential(np.exp(-score)), rng.uniform(0, 3, rows)
        target = EventTimes(np.c_[np.minimum(event, end), worse := event < end], horizon=1.0)
    values[:, 1:][rng.random((rows, 4)) < expit(0.5 * age + worse - 1.4)[:, None]] = np.nan
    features = Features(NAMES, values, LEVELS)
    if "weights" not in case:
        return features, target, groups
    chances = np.where(worse, 0.8, 0.3) * np.where(age > 0, 1.2, 0.8)
    kept = rng.random(rows) < chances
    return features.take(kept), Events(target.y, 1 / chances).take(kept), None


def coverage(case):
    kind = kind_named(CASES[case])
    pooled = Procedure(kind.plain, learners=kind.learners, imputation=Imputation(COMPLETIONS))
    typical = Procedure(kind.plain, learners=kind.learners)
    truth, covered, errors, rejected = np.array(list(TRUTH.values())), [], [], []
    for seed in range(STUDIES):
        features, target, groups = study(case, np.random.default_rng([7, seed]))
        equation = pooled.fit(features, target, groups, seed, inference=True).equation
        places = [equation.terms.index(term) for term in TRUTH]
        covered.append((equation.low[places] < truth) & (truth < equation.high[places]))
        wards = np.flatnonzero([column == "ward" for column in equation.features])
        rejected.append(equation.pooled.test(wards)[2] < 0.05)
        other = typical.fit(features, target, groups).equation
        others = [other.terms.index(term) for term in TRUTH]
        errors.append([equation.values[places] / truth - 1, other.values[others] / truth - 1])
    shares, (bias, other_bias) = np.mean(covered, axis=0), np.mean(errors, axis=0)

    def listed(figures, style):
        return ", ".join(format(each, style) for each in figures).replace("-", "−")

    measured = (
        f"covers {listed(shares, '.1%')}; bias {listed(bias, '+.0%')} (typical value: "
        f"{listed(other_bias, '+.0%')}); the joint test rejects {np.mean(rejected):.1%}"
    )
    return Finding(
        case, "Covers 92.5% to 97.5%", measured, bool(np.all(abs(shares - 0.95) <= 0.02501))
    )


def cohort(rows, effect, rng):
    values = 0.6 * rng.normal(size=(rows, 1)) + 0.8 * rng.normal(size=(rows, 8))
    target = Events.where(rng.logistic(effect * values @ [1, 0, 1, -1, 1, 0, 0, 1] - 0.5) > 0)
    values[:, 2:][rng.random((rows, 6)) < 0.4] = np.nan
    return Features(tuple("abcdefgh"), values), target


def auc(target, risks):
    cases = target.y.sum()
    return (rankdata(risks)[target.y == 1].mean() - (cases + 1) / 2) / (len(target) - cases)


def cross_validated(procedure, features, target, rng):
    found = []
    for train, test in stratified_folds(target.strata, 5, rng, None):
        model = procedure.fit(features.take(train), target.take(train)).model
        found.append(auc(target.take(test), model.risks(features.take(test))))
    return np.mean(found)


def flattery(work, effect):
    procedure, gaps = Procedure("logistic", imputation=Imputation(COMPLETIONS)), []
    for seed in range(40):
        rng = np.random.default_rng([8, seed])
        (features, target), new = cohort(300, effect, rng), cohort(4000, effect, rng)
        fitted = procedure.fit(features, target, seed=seed, inference=True)
        honest = cross_validated(procedure, features, target, rng)
        shortcut = cross_validated(Procedure("logistic"), fitted.completions[0], target, rng)
        gaps.append(np.array([honest, shortcut]) - auc(new[1], fitted.model.risks(new[0])))
    (ours, theirs), error = np.mean(gaps, axis=0), np.std(gaps, axis=0)[0] / np.sqrt(len(gaps))
    measured = f"{ours:+.3f} (standard error {error:.3f}); imputing first: {theirs:+.3f}"
    return Finding(work, "At most +0.01", measured.replace("-", "−"), bool(ours <= 0.01))


def measure() -> Iterator[Finding]:
    yield from map(coverage, CASES)
    yield flattery("Validated less true AUC, pure noise", 0)
    yield flattery("Validated less true AUC, real effects", 0.5)
