"""Risk models: held-out log loss.

Cells give the log loss, where lower is better, and after a slash the AUC. "ridge" and "boosting"
are scikit-learn's. Every method meets the same stratified folds: 5, repeated 3 times on the three
small sets, and 3 on GUSTO-I and SUPPORT2. Leaking columns are excluded.

scikit-learn's ridge is `LogisticRegressionCV` over 13 penalties, given bedside's imputed terms. Its
boosting takes gaps and categories natively, with the depth (2 or 4) and the number of trees (up to
300, at a rate of 0.05) tuned by inner cross-validation. The settings of `auto` were chosen on other
data: the small sets that come with scikit-learn and statsmodels.

The last five rows set the methods of [the thesis](thesis.md) against plain logistic regression.
There, `sir` and `smooth` recalibrate that regression. A method wins or loses where its log loss
differs by more than 0.5%.
"""

from collections.abc import Iterator

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bedside.learners.procedure import Procedure
from bedside.preparation.encode import learn_encoding
from bedside.splits import stratified_folds
from bedside.targets import Events
from benchmarks.clinical import ORDINARY, clinical
from benchmarks.harness import Finding

THESIS = {
    "dp-svm": Procedure("dp-svm"),
    "ac-lr": Procedure("ac-lr"),
    "ac-lr-literal": Procedure("ac-lr-literal"),
    "sir": Procedure("logistic", calibrator="sir"),
    "smooth": Procedure("logistic", calibrator="smooth"),
}
OURS = {"auto": Procedure(), "logistic": Procedure("logistic"), **THESIS}
INNER = StratifiedKFold(3, shuffle=True, random_state=0)


def tuned_logistic(costs, **options):
    return LogisticRegressionCV(
        Cs=costs,
        l1_ratios=(0,),
        scoring="neg_log_loss",
        cv=StratifiedKFold(5, shuffle=True, random_state=0),
        max_iter=1000,
        use_legacy_attributes=False,
        **options,
    )


def peer_ridge(train, y, test):
    encoding = learn_encoding(train)
    model = make_pipeline(StandardScaler(), tuned_logistic(np.logspace(-4, 2, 13)))
    return model.fit(encoding.matrix(train), y).predict_proba(encoding.matrix(test))[:, 1]


def peer_boosting(train, y, test):
    def model(depth, trees):
        return HistGradientBoostingClassifier(
            learning_rate=0.05,
            max_depth=depth,
            max_iter=trees,
            early_stopping=False,
            categorical_features=[name in train.levels for name in train.names],
        )

    X, losses = train.values, {2: 0, 4: 0}
    for depth in losses:
        for own, held in INNER.split(X, y):
            stages = model(depth, 300).fit(X[own], y[own]).staged_decision_function(X[held])
            losses[depth] += np.logaddexp(0, np.array(list(stages)) * (1 - 2 * y[held])).sum(axis=1)
    depth = min(losses, key=lambda depth: losses[depth].min())
    return model(depth, int(losses[depth].argmin()) + 1).fit(X, y).predict_proba(test.values)[:, 1]


def held_out(name):
    """Each method's mean log loss and AUC over the folds."""
    features, y = clinical(name)
    rng = np.random.default_rng(1)
    plans = [5, 5, 5] if len(y) < 5000 else [3]
    scores = {}
    for own, held in [fold for count in plans for fold in stratified_folds(y, count, rng)]:
        train, test = features.take(own), features.take(held)
        risks = {key: way.fit(train, Events(y[own])).model.risks(test) for key, way in OURS.items()}
        risks["ridge"] = peer_ridge(train, y[own], test)
        risks["boosting"] = peer_boosting(train, y[own], test)
        for key, risk in risks.items():
            pair = log_loss(y[held], risk), roc_auc_score(y[held], risk)
            scores.setdefault(key, []).append(pair)
    return {key: np.mean(pairs, axis=0) for key, pairs in scores.items()}


def measure() -> Iterator[Finding]:
    results, ratios = {}, []
    for name in ORDINARY:
        results[name] = scores = held_out(name)
        auto, ridge, boosting = (scores[key][0] for key in ("auto", "ridge", "boosting"))
        ratios.append(auto / min(ridge, boosting))
        plain = "{:.4f} / {:.3f}".format(*scores["logistic"])
        text = f"`auto` {auto:.4f}; ridge {ridge:.4f}; boosting {boosting:.4f}; `logistic` {plain}"
        yield Finding(name, "", text, None)
    yield Finding(
        "`auto` over the better of scikit-learn's two on each set",
        "on average at most 1",
        f"{np.mean(ratios):.4f}",
        bool(np.mean(ratios) <= 1),
    )
    for method in THESIS:
        cells = []
        for name, scores in results.items():
            change = scores[method][0] / scores["logistic"][0] - 1
            verdict = "ties" if abs(change) <= 0.005 else "wins" if change < 0 else "loses"
            cells.append("{} {:.4f} / {:.3f} ({})".format(name, *scores[method], verdict))
        yield Finding(f"`{method}`", "", "; ".join(cells), None)
