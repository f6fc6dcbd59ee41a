import io
import itertools
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import bedside
from bedside.commands.query.loading import LoadedNetwork, load_network
from bedside.commands.query.network_files import example_network
from bedside.errors import InputError
from bedside.networks import bif
from bedside.networks.decisions import Diagram, downstream
from bedside.networks.model import Utility

VALUES = "action,embolism,value\ntreat,yes,92\ntreat,no,97.5\nnone,yes,75\nnone,no,100\n"
# Of treating: the benefit with the disease and the harm without it. The scan's accuracy.
BENEFIT, HARM, SENSITIVITY, SPECIFICITY = 17, 2.5, 0.92, 0.97
PRIOR = 0.15 * 0.28 + 0.85 * 0.10


@pytest.fixture(scope="module")
def embolism():
    return LoadedNetwork(bif.parse(example_network("embolism"), "example"))


def frame(text):
    return pl.read_csv(io.StringIO(text))


def with_decisions(network, seed):
    rng = np.random.default_rng(seed)
    decisions = tuple(sorted(rng.choice(len(network), 2, replace=False).tolist()))
    tables = [
        np.full(size, 1 / size) if variable in decisions else network.tables[variable]
        for variable, size in enumerate(network.sizes)
    ]
    families = [tuple(rng.choice(len(network), 2, replace=False).tolist()) for _ in range(3)]
    utilities = [
        Utility(f"u{number}", family, rng.normal(size=[network.sizes[v] for v in family]))
        for number, family in enumerate(families)
    ]
    return replace(network, tables=tuple(tables), decisions=decisions, utilities=tuple(utilities))


def by_enumeration(network, findings, seen=(), weights=None):
    """Sum and maximise backwards over the whole joint table."""
    grid = np.indices(network.sizes)
    chance = np.ones(network.sizes)
    for v in set(range(len(network))) - set(network.decisions):
        chance *= network.tables[v][tuple(grid[[*network.parents[v], v]])]
    for v, its in (weights or {}).items():
        chance *= its[grid[v]]
    for v, state in findings.items():
        chance *= grid[v] == state
    total = chance * sum(its.values[tuple(grid[list(its.parents)])] for its in network.utilities)
    order = [*seen, *(v for d in network.decisions for v in (*network.parents[d], d))]
    for v in reversed(list(dict.fromkeys([*order, *range(len(network))]))):
        reduce = np.max if v in network.decisions else np.sum
        total, chance = reduce(total, v, keepdims=True), reduce(chance, v, keepdims=True)
    return total.item() / chance.item()


@pytest.mark.parametrize("seed", range(40))
def test_random_diagrams_match_enumeration(random_network, seed):
    network = with_decisions(random_network(seed, zeros=seed % 2), seed)
    free = sorted(set(range(len(network))) - downstream(network, network.decisions))
    findings = {v: 0 for v in free[-1:] if seed % 2 == 0}
    diagram = Diagram(network, findings, 1e6)
    assert diagram.solve()[0].maximum == pytest.approx(by_enumeration(network, findings))
    for v in set(free) - set(findings):
        seeing = diagram.seeing(v).solve()[0].maximum
        assert seeing == pytest.approx(by_enumeration(network, findings, [v]))
        weights = np.array([5.0, 0.1, 1])[: network.sizes[v]]
        varied = diagram.varying(v).solve(weights=weights)[0].maximum
        assert varied == pytest.approx(by_enumeration(network, findings, (), {v: weights}))


@pytest.mark.parametrize("seed", range(6))
def test_following_the_rules_gives_the_maximum(random_network, seed):
    network = with_decisions(random_network(seed, size=5), seed)
    found = bedside.query(LoadedNetwork(network))
    total = 0
    for at in itertools.product(*map(range, network.sizes)):
        spelt, chance = network.spell(dict(enumerate(at))), 1
        for v, name in enumerate(network.names):
            if v in network.decisions:
                rules = found.decision.policy[name]
                rule = next(r for r in rules if all(spelt[n] in s for n, s in r.when.items()))
                chance *= rule.action == spelt[name]
            else:
                chance *= network.tables[v][tuple(at[p] for p in (*network.parents[v], v))]
        total += chance * sum(u.values[tuple(at[p] for p in u.parents)] for u in network.utilities)
    assert total == pytest.approx(found.maximum_expected_utility)
    assert found.to_json() and str(found)


def test_thresholds_are_pauker_and_kassirers(embolism):
    found = bedside.query(embolism, utilities=frame(VALUES), costs="ct_angiogram=0.4")
    assert (found.target, found.best, found.decision.test_first) == (
        "embolism",
        "none",
        "ct_angiogram",
    )
    worth = PRIOR * SENSITIVITY * BENEFIT - (1 - PRIOR) * (1 - SPECIFICITY) * HARM
    assert found.next_tests[0].value == pytest.approx(worth, abs=1e-12)
    (thresholds,) = found.decision.thresholds
    assert thresholds.bands[0].high == pytest.approx(HARM / (HARM + BENEFIT), abs=1e-9)
    false_alarm, missed = (1 - SPECIFICITY) * HARM, (1 - SENSITIVITY) * BENEFIT
    band = thresholds.bands_with_test[1]
    assert band.low == pytest.approx((false_alarm + 0.4) / (false_alarm + SENSITIVITY * BENEFIT))
    assert band.high == pytest.approx((SPECIFICITY * HARM - 0.4) / (SPECIFICITY * HARM + missed))


def test_a_utility_changes_the_advice_where_the_lines_cross(embolism):
    found = bedside.query(embolism, utilities=frame(VALUES))
    (switch,) = (its for its in found.decision.switches if its.value == 92)
    assert switch.changes_at == pytest.approx(75 + HARM * (1 - PRIOR) / PRIOR, abs=1e-8)
    assert switch.then == "treat"


@pytest.mark.parametrize(
    ("text", "target"),
    [
        (VALUES.replace("embolism", "state"), "embolism"),
        (VALUES.replace("embolism", "State").replace("value", "Utility").upper(), "embolism"),
        (
            VALUES.replace("embolism", "state")
            .replace(",yes", ",embolism=yes")
            .replace(",no", ",*"),
            None,
        ),
        (VALUES.replace(",", ";").replace("97.5", "97,5"), None),
        ("embolism,treat,none\nyes,92,75\nno,97.5,100\n", None),
        ("action,yes,no\ntreat,92,97.5\nnone,75,100\n", "embolism"),
        (
            "embolism,therapy,value,note\nyes,treat,92,a\nno,treat,97.5,\nyes,none,75,\nno,none,100,",
            None,
        ),
    ],
)
def test_a_table_of_utilities_as_people_type_it(embolism, tmp_path, text, target):
    (tmp_path / "values.csv").write_text(text)
    found = bedside.query(embolism, utilities=tmp_path / "values.csv", target=target)
    expected = [97.5 - 5.5 * PRIOR, 100 - 25 * PRIOR]
    assert list(found.expected_utility.values()) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (VALUES.replace("none,no,100\n", ""), "no value for action=none and embolism=no"),
        (VALUES + "none,no,99\n", "different value"),
        (VALUES.replace("100", ""), "needs a value"),
        (VALUES.replace("treat,no", "treat,maybe"), 'no state "maybe"'),
        (VALUES.replace("embolism", "state"), "Pass --target"),
        ("action,embolism,sex,value\ntreat,yes,f,1\nnone,yes,f,2\n", 'no variable for "sex"'),
        ("action,value\ntreat,1\nnone,2\n", '"action", "state" and "value"'),
    ],
)
def test_a_faulty_table_is_refused(embolism, text, message):
    with pytest.raises(InputError, match=message):
        bedside.query(embolism, utilities=frame(text))


def test_a_grids_probabilities_are_not_an_action(embolism):
    grid = frame("embolism,probability,treat,none\nyes,0.1,-8,-25\nno,0.9,-2.5,0\n")
    with pytest.raises(InputError, match="would count as an action"):
        bedside.query(embolism, utilities=grid)


def test_an_accent_typed_in_two_ways_makes_one_action(embolism):
    text = VALUES.replace("treat,yes", "op\u00e9rer,yes").replace("treat,no", "ope\u0301rer,no")
    assert len(bedside.query(embolism, utilities=frame(text)).expected_utility) == 2


def test_a_patient_near_a_threshold_is_shown_on_one_side_of_it(embolism):
    # The threshold is 2.475 / 19.475, just above the prior of 12.7%.
    found = bedside.query(embolism, utilities=frame(VALUES.replace("97.5", "97.525")))
    assert "is 12.70%. Below 12.71%: none." in " ".join(str(found).split())


def test_costs_in_money_are_called_out(embolism):
    found = bedside.query(embolism, utilities=frame(VALUES), costs="ct_angiogram=300")
    assert "same scale" in str(found).split("Best choice")[0]


def test_a_variable_of_the_network_can_be_the_decision():
    network = LoadedNetwork(bif.parse(example_network(), "example"))
    values = frame("antibiotics,home_in_3_days,value\nyes,yes,1\nyes,no,0\nno,yes,1\nno,no,0\n")
    found = bedside.query(network, utilities=values)
    done = bedside.query(network, do="antibiotics=yes")
    assert found.expected_utility["yes"] == pytest.approx(done.marginals["home_in_3_days"]["yes"])
    with pytest.raises(InputError, match='only be known after the decision "antibiotics"'):
        bedside.query(network, utilities=values, given="home_in_3_days=yes")


def test_each_of_many_patients_gets_an_action(embolism):
    cases = pl.DataFrame({"ct_angiogram": ["clot", "clear", None]})
    found = bedside.query(embolism, utilities=frame(VALUES), costs="d_dimer=0.1", cases=cases)
    answers = found.tables["cases"]
    assert answers["best"].to_list() == ["treat", "none", "none"]
    assert answers["next_test"].to_list() == [None, None, "d_dimer"]
    assert answers["expected_utility.none"][2] == pytest.approx(100 - 25 * PRIOR)


def test_a_saved_diagram_gives_the_same_advice(embolism, tmp_path):
    found = bedside.query(embolism, utilities=frame(VALUES))
    for name in ("network.xdsl", "network.net", "network.xml"):
        with (tmp_path / name).open("wb") as file:
            found._files()[name](file)
        again = bedside.query(load_network(tmp_path / name))
        assert again.expected_utility == pytest.approx(found.expected_utility)
