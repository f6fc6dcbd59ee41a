import json
from itertools import combinations, permutations

import numpy as np
import polars as pl
import pytest
from scipy import stats

from bedside.commands.query.loading import load_network
from bedside.networks import augmenting, counting
from bedside.networks.columns import prepare
from bedside.networks.graphs import Pattern, arcs_of, parents_of
from bedside.networks.observations import Discrete, Gaussian, Score


@pytest.fixture(scope="module")
def alarm(shared, published):
    network, folder = load_network(published("alarm"))._model, shared / "reference" / "networks"
    rows = pl.read_csv(folder / "alarm_5000.csv.gz", infer_schema=False)
    named = zip(network.names, network.states, strict=True)
    codes = [rows[name].cast(pl.Enum(states)).to_physical() for name, states in named]
    data = Discrete(np.array(codes, np.uint8), np.array(network.sizes))
    return network, data, json.loads((folder / "alarm_5000_statistics.json").read_text())


def test_g_squared_matches_bnlearn(alarm):
    network, data, reference = alarm
    for test in reference["g_squared"]:
        *given, x, y = (network.numbers[name] for name in (*test["given"], test["x"], test["y"]))
        family, other = np.array([*given, x]), np.array([y])
        ((statistic, df),) = counting.g_squared(data.codes, data.sizes, family, other, 0.0)
        assert statistic == pytest.approx(test["mi"]["statistic"], abs=1e-9)
        log_p = data.log_p(x, other, given)[0]
        if test["mi-adf"]["statistic"]:
            assert df == test["mi-adf"]["df"]
            assert np.exp(log_p) == pytest.approx(test["mi-adf"]["p"], abs=1e-10)
        else:
            assert np.isnan(log_p)


@pytest.mark.parametrize(
    ("key", "score"),
    [
        ("bdeu_ess1", Score("bdeu")),
        ("bdeu_ess10", Score("bdeu", 10)),
        ("k2", Score("k2")),
        ("bic", Score("bic")),
    ],
)
def test_scores_match_bnlearn(alarm, key, score):
    network, data, reference = alarm
    for name, expected in reference["scores"][key]["by_node"].items():
        node = network.numbers[name]
        assert data.family_score(score, node, network.parents[node]) == pytest.approx(
            expected, abs=1e-8
        )


def test_tans_tree_matches_bnlearn(alarm):
    network, data, reference = alarm
    label = network.numbers[reference["tan"]["class"]]
    order = [*(node for node in range(len(network)) if node != label), label]
    tree = augmenting.best_tree(Discrete(data.codes[order], data.sizes[order]))
    found = {frozenset(network.names[order[end]] for end in arc) for arc in arcs_of(tree)}
    assert found == {frozenset((arc["from"], arc["to"])) for arc in reference["tan"]["arcs"]}


def test_fishers_z_is_that_of_the_partial_correlation():
    values = np.random.default_rng(0).normal(size=(80, 4)).cumsum(axis=1)
    data = prepare(lambda columns: values[:, columns], 80, np.zeros(4, bool)).data
    precision = np.linalg.inv(np.cov(values.T))
    partial = -precision[0, 3] / np.sqrt(precision[0, 0] * precision[3, 3])
    expected = 2 * stats.norm.sf(abs(np.arctanh(partial)) * np.sqrt(80 - 2 - 3))
    assert np.exp(data.log_p(0, np.array([3]), [1, 2])[0]) == pytest.approx(expected)


def test_screening_together_keeps_every_p_below_the_ceiling():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(60, 300)) + 0.5 * rng.normal(size=(60, 1))
    values[:5, 1], values[:, 2] = np.nan, rng.integers(3, size=60)
    values[:, 3] = values[:, 0] + 0.01 * values[:, 4]
    data = prepare(lambda columns: values[:, columns], 60, np.arange(300) == 2).data
    for x, found in enumerate(data.associations(range(18), 0.05)):
        others = np.delete(np.arange(300), x)
        exact = np.concatenate([data.log_p(x, few) for few in np.array_split(others, 3)])
        dropped = (found[others] == 0) & (exact > np.log(0.05))
        assert found[others][~dropped] == pytest.approx(exact[~dropped], abs=1e-9)
        assert dropped.any() == (x not in (1, 2))


@pytest.mark.parametrize("seed", range(12))
def test_an_arc_is_directed_only_if_every_equivalent_graph_agrees(random_network, seed):
    def colliders(parents):
        joined = set(map(frozenset, arcs_of(parents)))
        pairs = (
            (child, {*pair}) for child, its in enumerate(parents) for pair in combinations(its, 2)
        )
        return {(child, frozenset(pair)) for child, pair in pairs if pair not in joined}

    parents = random_network(seed, 6).parents
    agreed = set(arcs_of(parents))
    for rank in permutations(range(6)):
        arcs = {(a, b) if rank[a] < rank[b] else (b, a) for a, b in arcs_of(parents)}
        if colliders(parents_of(6, arcs)) == colliders(parents):
            agreed &= arcs
    assert set(Pattern.of(parents).directed) == agreed


def test_screening_all_columns_at_once_agrees_with_one_at_a_time():
    values = np.random.default_rng(0).normal(0.2, size=(12, 200))
    values[1:4] += np.array([[0.3], [2], [1e4]]) * values[0]
    values[4], values[5, :20] = 1, np.nan
    data = Gaussian(values, np.array([0, 1, 2, 3, 4, 5, 6, 8, 9, 10, 11, 12]))
    for x in (0, 4, 5, 6):
        others = np.delete(np.arange(len(data)), x)
        singly = [data.log_p(x, np.array([other]))[0] for other in others]
        np.testing.assert_allclose(data.log_p(x, others), singly, rtol=1e-9, atol=1e-12)


def test_a_normal_familys_score_is_the_sum_of_its_gains():
    data = Gaussian(np.random.default_rng(0).normal(size=(6, 90)).cumsum(0), np.r_[0, 2, 3, 5, 6])
    parents = (3, 0, 1)
    gains = [data.gains(Score(), 2, parents[:n], np.array([p]))[0] for n, p in enumerate(parents)]
    assert data.family_score(Score(), 2, parents) == pytest.approx(sum(gains))
