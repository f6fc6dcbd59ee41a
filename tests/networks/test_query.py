import json
import math

import numpy as np
import polars as pl
import pytest

import bedside
from bedside import InputError
from bedside.commands.query.loading import LoadedNetwork
from bedside.commands.query.network_files import example_network
from bedside.networks.model import Network


def whole_table(network, actions=None):
    """The slow, obvious joint distribution."""
    table = np.ones(network.sizes)
    for at in np.ndindex(*network.sizes):
        for child, family in enumerate(network.parents):
            if actions and child in actions:
                table[at] *= at[child] == actions[child]
            else:
                table[at] *= network.tables[child][(*(at[p] for p in family), at[child])]
    return table


def entropy(shares):
    return -sum(share * math.log2(share) for share in shares.ravel() if share)


@pytest.fixture
def example(tmp_path):
    (path := tmp_path / "example.bif").write_text(example_network())
    return path


@pytest.mark.parametrize("name", ["asia", "child", "alarm", "hepar2", "pathfinder"])
def test_posteriors_match_the_reference(shared, published, name):
    network = bedside.query(published(name)).network
    cases = json.loads((shared / f"reference/networks/posteriors_{name}.json").read_text())
    for case in cases["cases"]:
        found = bedside.query(network, given=case["evidence"])
        assert found.p_evidence == pytest.approx(case["p_evidence"], rel=1e-12)
        for variable, shares in case["marginals"].items():
            assert found.marginals[variable] == pytest.approx(shares, abs=1e-12, rel=0)


@pytest.mark.parametrize("seed", range(6))
def test_every_answer_matches_enumeration(random_network, seed):
    network = random_network(seed, zeros=seed % 2)
    table = whole_table(network)
    *_, fifth, sixth = np.unravel_index(table.argmax(), table.shape)
    given = table[..., fifth, sixth]
    found = bedside.query(
        LoadedNetwork(network), given=f"v5=s{fifth},v6=s{sixth}", target="v0", joint="v3,v1"
    )
    assert found.p_evidence == pytest.approx(given.sum())
    given = given / given.sum()
    assert list(found.marginals["v2"].values()) == pytest.approx(given.sum(axis=(0, 1, 3, 4)))
    assert [one.probability for one in found.joint] == pytest.approx(given.sum((0, 2, 4)).T.ravel())
    assert found.most_probable_explanation.probability == pytest.approx(given.max())
    assert len(found.next_tests) == 4
    for test in found.next_tests:
        pair = given.sum(axis=tuple({1, 2, 3, 4} - {int(test.variable[1])}))
        bits = entropy(pair.sum(axis=0)) + entropy(pair.sum(axis=1)) - entropy(pair)
        assert test.information == pytest.approx(bits, abs=1e-10)
    acted = bedside.query(LoadedNetwork(network), do="v3=s1")
    after = whole_table(network, {3: 1})
    assert list(acted.marginals["v6"].values()) == pytest.approx(after.sum(axis=tuple(range(6))))
    assert acted.marginals["v0"] == pytest.approx(acted.priors["v0"])


def test_hundreds_of_findings_do_not_underflow():
    table = np.array([[0.01, 0.99], [0.0101, 0.9899]])
    names = ("cause", *(f"f{n}" for n in range(400)))
    parents, tables = ((), *[(0,)] * 400), (np.array([0.5, 0.5]), *[table] * 400)
    network = LoadedNetwork(Network(names, (("a", "b"),) * 401, parents, tables))
    found = bedside.query(network, given=dict.fromkeys(names[1:], "a"))
    assert found.marginals["cause"]["a"] == pytest.approx(1 / (1 + 1.01**400))
    assert found.log_p_evidence < -1800


def test_sampling_says_so_and_keeps_within_its_error(example):
    exact, sampled = (bedside.query(example, given="bnp=raised", max_memory=m) for m in (10, 0))
    assert sampled.inference.method == "likelihood-weighting" and "approx" in sampled.warnings[0]
    for state, share in exact.marginals["diagnosis"].items():
        error = sampled.standard_errors["diagnosis"][state]
        assert abs(sampled.marginals["diagnosis"][state] - share) < 4 * error < 0.02


def test_costs_change_the_order_of_tests(example):
    def best(**options):
        return bedside.query(example, target="diagnosis", **options).next_tests[0].variable

    assert best(tests="wheeze,chest_xray") == "chest_xray"
    assert best(costs="wheeze=1,chest_xray=30") == "wheeze"


def test_many_cases_get_what_each_would(example, run, tmp_path):
    (tmp_path / "cases.csv").write_text("id,Fever,wheeze\n007,YES,no\n008,,yes\n")
    done = run("query", example, "--target", "diagnosis", "--cases", "cases.csv", "--out", "out")
    assert done.status == 0
    rows = pl.read_csv("out/cases.csv", infer_schema=False)
    (column,) = (name for name in rows.columns if "pneumonia" in name)
    for row, given in enumerate(["fever=yes,wheeze=no", "wheeze=yes"]):
        expected = bedside.query(example, given=given).marginals["diagnosis"]["pneumonia"]
        assert float(rows[column][row]) == pytest.approx(expected)
    assert rows["id"].to_list() == ["007", "008"]


def test_states_are_matched_by_name_and_never_by_position():
    network = LoadedNetwork(Network(("stage",), (("2", "3"),), ((),), (np.array([0.3, 0.7]),)))
    assert bedside.query(network, given="stage=2").p_evidence == pytest.approx(0.3)
    with pytest.raises(InputError, match=r'no state "1"\. Its states are "2" and "3"'):
        bedside.query(network, given="stage=1")
    with pytest.raises(InputError, match='Its variables are "stage"'):
        bedside.query(network, given="grade=1")


def test_impossible_evidence_names_the_findings_that_clash(published):
    with pytest.raises(InputError, match="network, tub=yes and either=no cannot occur together"):
        bedside.query(published("asia"), given="smoke=yes,tub=yes,xray=no,either=no")
