import json
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import f_classif
from sklearn.metrics import mutual_info_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from bedside import preparation
from bedside.fitted.features import Features
from bedside.learners import Logistic
from bedside.preparation.encode import learn_encoding, learn_vocabulary
from bedside.preparation.filters import mutual_information
from bedside.preparation.splines import default_knots
from bedside.preparation.wrappers import evolve

SELECTORS = [
    preparation.TTestSelector,
    preparation.MutualInformationSelector,
    preparation.LassoSelector,
    preparation.RecursiveSVMSelector,
    preparation.GeneticSelector,
]


@parametrize_with_checks(
    [preparation.RestrictedCubicSplines(), SELECTORS[0](), *(kind(2) for kind in SELECTORS[1:])]
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_gaps_take_the_training_median_and_the_levels_shares():
    values = np.array([[1, 0], [2, 0], [10, 1], [np.nan, 3], [3, np.nan]])
    encoding = learn_encoding(Features(("age", "ward"), values, {"ward": ("a", "b", "c", "d")}))
    assert encoding.term_names() == ["age", "ward = a", "ward = b", "ward = d"]
    # The columns come in another order, the levels are numbered otherwise, and "c" was never seen.
    new = Features(("ward", "age"), np.array([[0, np.nan], [1, 50]]), {"ward": ("d", "c")})
    assert encoding.matrix(new).tolist() == [[2.5, 0, 0, 1], [50, 0.5, 0.25, 0.25]]
    assert new.values[0, 0] == 0


def test_a_column_with_many_gaps_says_when_it_was_missing():
    values = np.r_[np.arange(11.0), np.full(10, np.nan)][:, None]
    features = Features(("crp",), values)
    encoding = learn_encoding(features)
    assert encoding.term_names() == ["crp", "crp is missing"]
    assert encoding.matrix(features)[[0, -1]].tolist() == [[0, 0], [5, 1]]


def test_identifiers_do_not_become_levels():
    codes = np.r_[np.zeros(5), np.arange(1.0, 100)][:, None]
    features = Features(("id",), codes, {"id": tuple(f"p{number}" for number in range(100))})
    assert learn_encoding(features).columns.levels == {"id": ("p0",)}


def test_a_wide_matrix_is_not_copied():
    features = Features(tuple("abcde"), np.arange(15.0).reshape(3, 5))
    assert learn_encoding(features).matrix(features) is features.values


def test_term_weights_match_scikit_learn():
    texts = ["Chest pain, chest tightness", "no pain", "", "Fièvre; no CHEST signs", "fièvre Smith"]
    peer, ours = TfidfVectorizer(min_df=2, sublinear_tf=True).fit(texts), learn_vocabulary(texts)
    assert ours.words == ("chest", "fièvre", "no", "pain")
    assert ours.matrix(texts).toarray() == pytest.approx(peer.transform(texts).toarray())
    assert ours.matrix(["fie\u0300vre"]).toarray().tolist() == [[0, 1, 0, 0]]
    assert ours.matrix(["unheard of"]).toarray().tolist() == [[0, 0, 0, 0]]


def test_splines_are_straight_beyond_their_knots_and_leave_flags_alone():
    X = np.c_[np.linspace(0, 10, 200), np.arange(200) % 2]
    splines = preparation.RestrictedCubicSplines().fit(X)
    terms = splines.transform(np.c_[[-9, -5, -1, 4, 5, 6, 11, 15, 19], np.zeros(9)])
    bends = np.diff(terms.reshape(3, 3, 4), n=2, axis=1)[:, 0, 2:]
    assert bends[[0, 2]] == pytest.approx(0, abs=1e-10)
    assert np.all(bends[1] > 0)


@pytest.mark.parametrize(
    ("spread", "heaps", "count", "expected"),
    [
        (200, {0: 100}, 4, [1, 11.9, 101, 190.1]),
        (200, {0: 100}, 3, [1, 101, 180.2]),
        (200, {300: 100}, 5, [10.9, 70.3, 129.7, 189.1, 200]),
        (200, {0: 50, 300: 50}, 3, [1, 100.5, 200]),
        (60, {0: 50}, 4, [1, 4.9, 31, 56]),
        (200, {0: 100, 50: 100}, 4, [0, 40.65, 60.35, 180.05]),
        (20, {10: 180}, 3, []),
        (5, {0: 20}, 4, [1, 2, 3, 4]),
    ],
)
def test_knots_among_ties_are_those_of_hmisc(spread, heaps, count, expected):
    """The expected knots are from rcspline.eval of Hmisc 5.2.6."""
    x = np.r_[np.arange(1.0, spread + 1), np.repeat(list(heaps), list(heaps.values()))]
    assert default_knots(x, count).tolist() == pytest.approx(expected)


def test_splines_match_rms(shared):
    reference = json.loads((shared / "reference/risk/pima_splines.json").read_text())
    train, test = (pl.read_csv(shared / f"data/clinical/pima_{x}.csv") for x in ("train", "test"))
    for count in (3, 4, 5):
        for name, knots in reference["default_knots"].items():
            found = default_knots(train[name].to_numpy().astype(float), count)
            assert found == pytest.approx(knots[f"k{count}"])
        found = default_knots(train["glu"].to_numpy()[:60].astype(float), count)
        assert found == pytest.approx(reference["default_knots_glu_first_60_rows"][f"k{count}"])

    splines = make_column_transformer(
        (preparation.RestrictedCubicSplines(4), [0, 1]),
        (preparation.RestrictedCubicSplines(3), [2]),
        remainder="passthrough",
    )
    X, new = (table.select("glu", "age", "bmi", "ped").to_numpy() for table in (train, test))
    model = make_pipeline(splines, Logistic()).fit(X, train["type"])
    assert model.predict_proba(new)[:, 1] == pytest.approx(reference["predicted_test"], abs=1e-6)
    found = np.sort(model[-1].coef_[0])
    assert found == pytest.approx(np.sort(reference["coefficients"][1:]), abs=1e-4)


def needles(classes=2):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(90, 150)), np.arange(90) % classes
    X[:, [7, 70, 140]] += 1.5 * y[:, None]
    X[:, 0] = 3
    return X * rng.uniform(0.1, 10, 150), y


@pytest.mark.parametrize("kind", SELECTORS)
def test_selectors_find_the_signal_and_keep_few(kind):
    selector = kind().fit(*needles())
    kept = set(selector.get_support(indices=True))
    assert {7, 70, 140} <= kept
    assert len(kept) <= 20
    assert len(selector.sizes_) == len(selector.log_loss_) == len(selector.auc_)
    assert max(selector.auc_) > 0.9
    assert {7, 70, 140} & set(kind(keep=2).fit(*needles(3)).get_support(indices=True))


def test_the_inner_folds_select_afresh():
    X = np.random.default_rng(0).normal(size=(100, 3000))
    assert np.mean(preparation.TTestSelector().fit(X, np.arange(100) % 2).auc_) < 0.65


@pytest.mark.parametrize("classes", [2, 3])
def test_t_test_ranks_as_anova_does(classes):
    X, y = needles(classes)
    kept = preparation.TTestSelector(keep=12).fit(X[:, 1:], y).get_support(indices=True)
    assert set(kept) == set(np.argsort(-f_classif(X[:, 1:], y)[0])[:12])


def test_mutual_information_matches_scikit_learn_and_sees_rare_flags():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=120), rng.integers(3, size=120)
    rare = np.arange(120) < 6
    bins = [x.argsort().argsort() // 30, rare, ~rare]
    expected = [mutual_info_score(b, y) - (len(set(b)) - 1) * 2 / 240 for b in bins]
    assert mutual_information(np.c_[x, rare, ~rare], y, 4) == pytest.approx(expected)


def test_evolution_finds_the_subset_that_exhaustive_search_does():
    rng = np.random.default_rng(0)
    correlations, contrasts = np.corrcoef(rng.normal(size=(16, 20))), rng.normal(size=(16, 1))

    def fitness(subset):
        own = contrasts[list(subset), 0]
        return own @ np.linalg.solve(correlations[np.ix_(subset, subset)], own)

    best = max(combinations(range(16), 3), key=fitness)
    assert sorted(evolve(correlations, contrasts, 3, rng)) == list(best)
