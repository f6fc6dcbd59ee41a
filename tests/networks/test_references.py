"""Other programs' files, against values found by enumeration."""

import json

import pytest

import bedside
from bedside.commands.query import deciding
from bedside.commands.query.answering import Effort
from bedside.commands.query.loading import load_network
from bedside.commands.query.planning import Planner

EXACT = {"rel": 1e-9, "abs": 1e-9}


@pytest.fixture(scope="module")
def references(shared):
    def read(name):
        found = json.loads((shared / "reference" / "decisions" / f"{name}.json").read_text())
        return {shared / "data/networks/formats" / file: its for file, its in found.items()}

    return read


def test_every_file_gives_its_probabilities(references):
    assert len(references("networks")) == 14
    for file, expected in references("networks").items():
        found = bedside.query(file, given=expected["given"], target=expected["target"])
        assert found.marginals[found.target] == pytest.approx(expected["marginal"], **EXACT), file
        assert found.p_evidence == pytest.approx(expected["p_evidence"], **EXACT), file
        for name in expected["priors"].keys() - expected["given"].keys():
            assert found.priors[name] == pytest.approx(expected["priors"][name], **EXACT), file


def test_every_diagram_gives_its_utilities_and_values(references):
    diagrams = {file: its for file, its in references("diagrams").items() if file.exists()}
    assert len(diagrams) == 6
    for file, expected in diagrams.items():
        start = bedside.query(file)
        assert start.maximum_expected_utility == pytest.approx(
            expected["maximum_expected_utility"], **EXACT
        )
        assert {test.variable: test.value for test in start.next_tests} == pytest.approx(
            expected["value_of_information"][start.decision.name], **EXACT
        )
        for case in expected["cases"]:
            found = bedside.query(start.network, given=case["given"])
            assert found.expected_utility == pytest.approx(case["expected_utility"], **EXACT)
            assert list(found.decision.equally_good) == case["best"]
            assert found.p_evidence == pytest.approx(case["p_evidence"], **EXACT)
            assert {test.variable: test.value for test in found.next_tests} == pytest.approx(
                case["value_of_information"], **EXACT
            )


def test_each_history_gives_its_row_of_the_policy(references):
    for file, expected in references("diagrams").items():
        if not file.exists():
            continue
        network = load_network(file)._model
        planner = Planner(network, {}, Effort(1000, 100, 0))
        for row in (row for rows in expected["policy"].values() for row in rows):
            known = {network.numbers[name]: state for name, state in row["known"].items()}
            plan = planner.plan({v: network.states[v].index(s) for v, s in known.items()})
            assert deciding.expected_utilities(plan) == pytest.approx(
                row["expected_utility"], **EXACT
            )


def test_a_table_of_utilities_over_two_diseases(references, published, tmp_path):
    (expected,) = (its for f, its in references("diagrams").items() if f.name == "asia_treat_only")
    table = tmp_path / "health.csv"
    table.write_text(
        "treat,tub,lung,value\nyes,yes,yes,40\nyes,yes,no,85\nyes,no,yes,50\nyes,*,*,92\n"
        "no,yes,yes,5\nno,yes,no,40\nno,no,yes,15\nno,no,no,100\n"
    )
    for case in expected["cases"]:
        found = bedside.query(published("asia"), utilities=table, given=case["given"])
        assert found.expected_utility == pytest.approx(case["expected_utility"], **EXACT)
        assert {test.variable: test.value for test in found.next_tests} == pytest.approx(
            case["value_of_information"], **EXACT
        )
