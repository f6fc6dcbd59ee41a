"""Wide data and text: held-out AUC.

Each AUC is a mean over the same 5 stratified folds, repeated 3 times. The linear SVM is
scikit-learn's, with C tuned by inner AUC. Its first figure is on standardised columns, and the
second on columns that keep their relative sizes, with one common scale. `auto` tunes that choice
for itself. It was given that ability with Arcene in view, though in other folds than these, so
Arcene is not a blind test.

The peer for text is `TfidfVectorizer` with `LogisticRegressionCV`, with its defaults and with
sublinear counts. To "match" it is to come within 0.005.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from bedside.learners.names import SELECTORS
from bedside.learners.procedure import Procedure
from bedside.splits import stratified_folds
from bedside.targets import Events
from benchmarks.clinical import clinical
from benchmarks.harness import Finding
from benchmarks.risk_quality import tuned_logistic


def ours(train, y, test, **options):
    return Procedure(**options).fit(train, Events(y)).model.risks(test)


def linear_svm(train, y, test, each_column):
    scaler = StandardScaler(with_std=each_column).fit(train.values)
    own, others = scaler.transform(train.values), scaler.transform(test.values)
    costs = {"C": np.logspace(-6, 0, 7) / own.var()}
    search = GridSearchCV(SVC(kernel="precomputed"), costs, scoring="roc_auc")
    return search.fit(own @ own.T, y).decision_function(others @ own.T)


def tf_idf(train, y, test, sublinear):
    model = make_pipeline(
        TfidfVectorizer(sublinear_tf=sublinear), tuned_logistic(np.logspace(-1, 3, 9))
    )
    return model.fit(train.texts["words"], y).decision_function(test.texts["words"])


def mean_aucs(data, *methods):
    features, y = data
    rng = np.random.default_rng(1)
    folds = [fold for _ in range(3) for fold in stratified_folds(y, 5, rng)]
    areas = [
        [
            roc_auc_score(y[held], method(features.take(own), y[own], features.take(held)))
            for method in methods
        ]
        for own, held in folds
    ]
    return np.mean(areas, axis=0)


def measure() -> Iterator[Finding]:
    for name, target in (("Arcene", "no worse than the SVM"), ("van 't Veer", "")):
        data = clinical(name)
        peers = [partial(linear_svm, each_column=each) for each in (True, False)]
        auto, svm, unscaled = mean_aucs(data, ours, *peers)
        text = f"`auto` {auto:.3f}; linear SVM {svm:.3f} (on a common scale {unscaled:.3f})"
        yield Finding(name, target, text, bool(auto >= svm) if target else None)
        areas = mean_aucs(data, *(partial(ours, model="ridge", select=way) for way in SELECTORS))
        text = "; ".join(f"`{way}` {area:.3f}" for way, area in zip(SELECTORS, areas, strict=True))
        yield Finding(f"{name}, ridge after `--select`", "", text, None)
    peers = [partial(tf_idf, sublinear=sublinear) for sublinear in (False, True)]
    auto, plain, sublinear = mean_aucs(clinical("antipsychotics"), ours, *peers)
    yield Finding(
        "Abstracts on antipsychotics",
        "match the better TF-IDF",
        f"`auto` {auto:.3f}; TF-IDF {plain:.3f} (sublinear {sublinear:.3f})",
        bool(auto >= max(plain, sublinear) - 0.005),
    )
