"""Speed of fit.

Times are processor seconds, and the data are GUSTO-I's 40,830 rows except in the last row. Nested
cross-validation has 5 outer and 5 inner folds and 13 penalties, the same on both sides. The
optimism correction is of a logistic model of 14 predictors, for AUC, Brier score and calibration
slope; the statsmodels loop runs 10 replicates and is scaled to 200.

The whole command reads the file, checks it, validates, and writes the model and the report. Its
peer only fits and predicts: ridge and spline ridge by `LogisticRegressionCV`, boosting, and the
plain logistic baseline, on one training set, scaled to the command's six. The last row is
simulated: 60 correlated normal predictors, a curve, an interaction, and a tenth of the values
missing. There the peer first fills and flags the gaps.
"""

import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import statsmodels.api as sm
from scipy.special import expit
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler
from threadpoolctl import threadpool_limits

from bedside.learners import RidgeLogistic
from bedside.learners.procedure import Procedure
from bedside.outcomes.binary.optimism import measures
from bedside.parallel import generator
from bedside.preparation.encode import learn_encoding
from bedside.preparation.tuning import inner_folds
from bedside.splits import stratified_folds
from bedside.targets import Events
from bedside.validation.candidates import Candidates
from bedside.validation.optimism import bootstrap_optimism
from bedside.validation.sample import Sample
from benchmarks.clinical import clinical
from benchmarks.evaluate_speed import faster
from benchmarks.harness import BEDSIDE, DATA, Finding, run_command, seconds
from benchmarks.risk_quality import tuned_logistic

PENALTIES = np.logspace(4, -2, 13)
PREDICTORS = "age,sex,Killip,sysbp,pulse,miloc,pmi,dia,smk,height,weight,htn,ste,ttr"
REPLICATES, LOOPED = 200, 10
MOST_SECONDS = 55
processor_seconds = partial(seconds, clock=time.process_time)


class SameInnerFolds:
    def get_n_splits(self, *_, **__):
        return 5

    def split(self, X, y, groups=None):
        return iter(inner_folds(y, None, 5, 0))


def nested_ridge(X, y, folds):
    pipeline = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    grid = {"logisticregression__C": 1 / PENALTIES}
    search = GridSearchCV(pipeline, grid, scoring="neg_log_loss", cv=SameInnerFolds())
    predicted = partial(cross_val_predict, X=X, y=y, cv=folds, method="predict_proba")
    ours, theirs = processor_seconds(
        lambda: predicted(RidgeLogistic(PENALTIES)), lambda: predicted(search), rounds=1
    )
    return faster("Nested cross-validation of ridge, against `GridSearchCV`", 5, ours, theirs)


def optimism(features, y):
    features = features.only(features.names.index(name) for name in PREDICTORS.split(","))
    design = sm.add_constant(learn_encoding(features, reference=True).matrix(features))
    plain = Procedure("logistic")

    def corrected():
        apparent = {"logistic": plain.fit(features, Events(y)).model.risks(features)}
        candidates = Candidates({"logistic": plain})
        bootstrap_optimism(
            Sample(features, Events(y)), candidates, apparent, measures, REPLICATES, seed=0
        )

    def loop():
        for rows in generator(0).integers(y.size, size=(LOOPED, y.size)):
            log_odds = design @ sm.Logit(y[rows], design[rows]).fit(disp=False).params
            for judged in (rows, slice(None)):
                roc_auc_score(y[judged], log_odds[judged])
                brier_score_loss(y[judged], expit(log_odds[judged]))
            sm.Logit(y, sm.add_constant(log_odds)).fit(disp=False)

    ours, theirs = processor_seconds(corrected, loop, rounds=2)
    work = "Optimism correction, 200 replicates, against statsmodels"
    return faster(work, 25, ours, theirs * REPLICATES / LOOPED)


def scikit_learns_fits(X, y, folds):
    train, test = folds[0]
    curved = [at for at, column in enumerate(X.T) if np.unique(column).size >= 10]
    splines = SplineTransformer(4, knots="quantile", extrapolation="linear", include_bias=False)
    basis = ColumnTransformer([("splines", splines, curved)], remainder="passthrough")
    members = [
        make_pipeline(StandardScaler(), tuned_logistic(1 / PENALTIES)),
        make_pipeline(basis, StandardScaler(), tuned_logistic(1 / PENALTIES)),
        HistGradientBoostingClassifier(learning_rate=0.15, max_depth=3, max_iter=1000),
        make_pipeline(StandardScaler(), LogisticRegression(C=np.inf, max_iter=1000)),
    ]
    (one_set,) = processor_seconds(
        lambda: [each.fit(X[train], y[train]).predict_proba(X[test]) for each in members], rounds=1
    )
    return one_set * (len(folds) + 1)


def whole_command(file, outcome):
    with tempfile.TemporaryDirectory() as out:
        return run_command(*BEDSIDE, "fit", file, "--outcome", outcome, "--out", out, "--quiet")


def gusto(X, y, folds):
    theirs = scikit_learns_fits(X, y, folds)
    ours = whole_command(DATA / "data" / "clinical" / "gusto.csv.gz", "day30")
    yield faster("`fit` with no options, against scikit-learn's fits", 4, ours.processor, theirs)
    yield Finding("Its memory", "under 1 GB", f"{ours.gigabytes:.2f} GB", ours.gigabytes < 1)


def with_gaps(rows=50_000, columns=60):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns)) + 0.5 * rng.normal(size=(rows, 1))
    straight = X[:, :10] @ np.linspace(0.6, -0.4, 10)
    y = (rng.random(rows) < expit(straight + 0.3 * X[:, 10] ** 2 + 0.4 * X[:, 0] * X[:, 1] - 2)) * 1
    X = np.where(rng.random(X.shape) < 0.1, np.nan, X.round(3))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "gaps.csv"
        pl.DataFrame(X).fill_nan(None).with_columns(died=y).write_csv(file)
        ours = whole_command(file, "died")
    filled = SimpleImputer(strategy="median", add_indicator=True).fit_transform(X)
    theirs = scikit_learns_fits(filled, y, stratified_folds(y, 5, generator(0)))
    return Finding(
        f"`fit` with no options, {rows:,} × {columns} with gaps",
        f"at most {MOST_SECONDS} s",
        f"{ours.processor:.1f} s, {ours.gigabytes:.2f} GB; scikit-learn's fits {theirs:.0f} s",
        ours.processor <= MOST_SECONDS,
    )


def measure() -> Iterator[Finding]:
    features, y = clinical("GUSTO-I")
    X, folds = learn_encoding(features).matrix(features), stratified_folds(y, 5, generator(0))
    with threadpool_limits(1):
        yield optimism(features, y)
        yield nested_ridge(X, y, folds)
        yield from gusto(X, y, folds)
        yield with_gaps()
