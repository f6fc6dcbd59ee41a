"""Numbers as findings, readable cuts, the rows behind an answer, and contrasts."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bedside
from bedside import InputError
from bedside.commands.query.arguments import read_findings
from bedside.commands.query.loading import LoadedNetwork, load_network
from bedside.commands.query.network_files import example_network
from bedside.networks import bif, intervals
from bedside.networks.columns import round_cuts
from bedside.networks.model import Network

FILES = ("network.bif", "network.xml", "network.xdsl", "network.net")


def state_of(states, typed, **more):
    states = tuple(states.split("|"))
    network = Network(("x",), (states,), ((),), (np.full(len(states), 1 / len(states)),), **more)
    return states[network.state(0, typed, "--given")]


@pytest.mark.parametrize(
    ("states", "found"),
    [
        ("<5|5-12|12+", {"4.9": "<5", "5": "5-12", "12": "12+", "-3": "<5", "11,5": "5-12"}),
        ("<=3|3_to_7|7_to_9|>9", {"3": "<=3", "7": "3_to_7", "9": "7_to_9", "9.01": ">9"}),
        ("<-2|-2_to_-0.5|-0.5_to_1|>=1", {"-2": "-2_to_-0.5", "-0.5": "-0.5_to_1", "1e3": ">=1"}),
        ("under_65|65_or_over", {"64.9": "under_65", "65": "65_or_over"}),
        ("11-30_days|0-3_days|4-10_days|unknown", {"3": "0-3_days", "4.0": "4-10_days"}),
        ("menor_1|ano_1_a_79|ano_80_e_mais", {"0.5": "menor_1", "80": "ano_80_e_mais"}),
        ("a88_20|a19_7|a6_2", {"7": "a19_7"}),
        ("(0,1]|(1,2]", {"1": "(0,1]"}),
        ("0|1-2|3 or more", {"0.0": "0", "2": "1-2", "3": "3 or more"}),
    ],
)
def test_a_number_finds_the_state_that_names_its_interval(states, found):
    assert {typed: state_of(states, typed) for typed in found} == found


@pytest.mark.parametrize(
    ("states", "typed", "message"),
    [
        ("0-3|4-10", "3.5", "no state that holds 3.5"),
        ("0-3|4-10", "11", "no state that holds 11"),
        ("0-5|5-10", "5", 'on the border of "0-5" and "5-10"'),
        ("0-3_days|4-10_weeks", "2", "has no state"),
        ("dose_0_5|dose_1_0|dose_2_5", "3", "has no state"),
        ("low|high", "1", "has no state"),
        ("<5|>=5", "nan", "has no state"),
        ("<5|>=5", "1,234", "has no state"),
    ],
)
def test_a_number_in_doubt_is_refused(states, typed, message):
    with pytest.raises(InputError, match=message):
        state_of(states, typed)


def test_a_state_with_its_own_sign_needs_no_other():
    network = Network(("age",), (("<50", ">=50"),), ((),), (np.array([0.5, 0.5]),))
    for typed, state in {"age>=50": 1, "age < 50": 0, "age=>=50": 1}.items():
        assert read_findings(network, typed, "--given") == {0: state}
    with pytest.raises(InputError):
        read_findings(network, "age<60", "--given")


def test_stated_bounds_hold_their_lower_end_and_the_very_last():
    found = [state_of("a|b|c", typed, cuts={0: (0, 0, 5, 9)}) for typed in ("0", "1", "5", "9")]
    assert found == ["a", "b", "c", "c"]


@given(st.lists(st.floats(-1e9, 1e9, width=32), min_size=2, max_size=40), st.integers(2, 6))
def test_cuts_leave_no_group_empty(values, bins):
    ordered = np.sort(values)
    cuts = round_cuts(ordered, bins)
    assert np.bincount(cuts.searchsorted(ordered, "right"), minlength=cuts.size + 1).all()
    assert (cuts.size > 0) == (ordered[0] < ordered[-1])


@pytest.fixture(scope="module")
def learnt(tmp_path_factory):
    """No one under 55 has the sign, and the marker is of no account."""
    rng = np.random.default_rng(0)
    age = rng.normal(62.3, 16, 1500).round(1)
    ill = rng.random(1500) < np.where(age >= 70, 0.6, 0.15)
    sign = (rng.random(1500) < np.where(ill, 0.9, 0.2)) & (age >= 55)
    marker = rng.lognormal(-4, 1, 1500)
    data = pl.DataFrame({"age": age, "ill": ill * 1, "sign": sign * 1, "marker": marker})
    found = bedside.discover(data, bins=3, tier=["age", "ill", "sign"])
    folder = tmp_path_factory.mktemp("learnt")
    for name, write in found._files().items():
        with open(folder / name, "wb") as file:
            write(file)
    return data, found, folder


def test_bins_are_round_and_count_rows_as_they_are_named(learnt):
    data, found, _ = learnt
    assert found.network.states["age"] == ("<55", "55_to_70", ">=70")
    assert found.treatment.cuts["marker"] == (0.01, 0.03)
    counts = np.histogram(data["age"], [-np.inf, 55, 70, np.inf])[0]
    assert found.network._model.counts[0].tolist() == counts.tolist()


@pytest.mark.parametrize("name", FILES)
def test_intervals_and_rows_survive_the_file(learnt, name):
    _, found, folder = learnt
    network = load_network(folder / name)
    common = bedside.query(network, given="age=70,sign=1,marker=0.5", target="ill")
    assert common.given == {"age": ">=70", "sign": "1", "marker": ">=0.03"}
    assert common.warnings == ()
    unseen, fresh = (
        bedside.query(each, given={"age": 54.9, "sign": 1}, target="ill")
        for each in (network, found.network)
    )
    assert "Warning: This answer rests on none of the 1,500 rows" in repr(unseen)
    assert unseen.support.thin[0].states == fresh.support.thin[0].states


def test_expected_rows_are_of_the_findings_that_matter(learnt):
    data, found, _ = learnt
    answer = bedside.query(found.network, given="age=80,sign=1,marker=1", target="ill")
    rows = data.filter(pl.col("age") >= 70, sign=1).height
    assert answer.support.expected_rows == pytest.approx(rows, abs=0.5)


def test_damaged_counts_are_refused(learnt):
    text = (learnt[2] / "network.bif").read_text("utf-8").replace("rows = ", "rows = 7 ", 1)
    with pytest.raises(InputError, match=r'line \d+: the property "rows"'):
        bif.parse(text, "edited.bif")


def test_cases_take_numbers_and_mark_thin_answers(learnt, tmp_path):
    (file := tmp_path / "cases.csv").write_text("age;sign\n69,9;1\n70;1\n40,5;1\n;0\n")
    network = learnt[1].network
    answer = bedside.query(network, cases=file, target="ill")
    table = answer.tables["cases"]
    for row, state in enumerate(["55_to_70", ">=70", "<55"]):
        alone = bedside.query(network, given={"age": state, "sign": 1}, target="ill")
        assert table["ill=1"][row] == pytest.approx(alone.marginals["ill"]["1"])
    assert table["caution"].is_not_null().to_list() == [False, False, True, False]
    assert "For 1 patient," in " ".join(answer.warnings)


@pytest.fixture(scope="module")
def breathless():
    return LoadedNetwork(bif.parse(example_network(), "example"))


def test_a_contrast_is_the_difference_of_two_interventions(breathless):
    on, off = (
        bedside.query(
            breathless, target="home_in_3_days", given="age=67", do={"antibiotics": state}
        )
        for state in ("yes", "no")
    )
    (contrast,) = (each for each in on.contrasts if each.outcome == "yes")
    first, second = (each.marginals["home_in_3_days"]["yes"] for each in (on, off))
    assert [contrast.difference, contrast.ratio] == pytest.approx([first - second, first / second])
    assert (contrast.reference, contrast.assumed) == ("no", False)
    assert "assumed, not measured" not in repr(on)


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ({"do": "antibiotics=yes", "target": "diagnosis"}, "has no path"),
        ({"do": "smoker=no", "given": "diagnosis=other", "target": "fever"}, "is blocked"),
    ],
)
def test_a_zero_that_the_arcs_impose_is_called_assumed(breathless, question, reason):
    answer = bedside.query(breathless, **question)
    assert all(each.assumed and abs(each.difference) < 1e-12 for each in answer.contrasts)
    text = " ".join(repr(answer).split())
    assert text.index(reason) < text.index("bedside effect") < text.index("by assumption")


def test_a_learnt_variable_as_a_decision_says_what_is_assumed(learnt, tmp_path):
    values = pl.DataFrame({"sign": [0, 0, 1, 1], "ill": [0, 1, 0, 1], "value": [9, 2, 8, 1]})
    answer = bedside.query(learnt[1].network, utilities=values, given="age=80")
    assert 'no path from "sign" to "ill"' in " ".join(answer.warnings)
    written = bif.write(answer.diagram)
    assert written.count("rows = ") == 3


@pytest.mark.parametrize(
    ("states", "places"),
    [
        ("0-5|>5-10|>10-20", {5: [0], 7: [1], 10: [1], 20: [2]}),
        ("<5|>=5 and <10|≥10", {5: [1], 10: [2]}),
        ("up to 5|over 5 to 10|over 10", {5: [0], 10: [1]}),
        ("lt_2_5|2_5_to_5|gt_5", {3: []}),
        ("<5k|5k-10k|>10k", {7000: []}),
    ],
)
def test_a_range_may_have_signs_but_no_hidden_point_or_thousand(states, places):
    spans = intervals.of_names(states.split("|"))
    assert {value: intervals.holding(spans, value) for value in places} == places
