import json
from itertools import combinations, product

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bedside
from bedside import InputError
from bedside.commands.effect.graph import read_graph
from bedside.networks import drawn
from bedside.networks.adjustment import BackDoors
from bedside.networks.graphs import Pattern, ancestors, find_cycle, parents_of
from bedside.tables import read_table

BIAS = "A->Y, C->A, C->Y, U1->A, U1->M, U2->M, U2->Y, A->B->Y, B->D"


def graph_of(source, columns="A Y C M B D"):
    table = read_table(pl.DataFrame(dict.fromkeys(columns.split(), (0, 1))))
    return read_graph(source, table, "A", "Y")


def subsets(items):
    return [set(own) for size in range(len(items) + 1) for own in combinations(items, size)]


def is_accepted(graph, columns):
    try:
        graph.check(columns)
    except InputError:
        return False
    return True


def test_sets_agree_with_dagitty_and_pgmpy(shared):
    cases = json.loads((shared / "reference/decisions/adjustment_sets.json").read_text())
    for case in cases.values():
        names = {name for arc in case["arcs"] for name in arc} - set(case["unmeasured"])
        graph = graph_of(",".join(map("->".join, case["arcs"])), " ".join(names))
        valid = [sorted(own) for own in subsets(names - {"A", "Y"}) if is_accepted(graph, own)]
        assert sorted(valid) == sorted(case["valid_sets"])
        if valid:
            assert sorted(graph.choose()) in case["minimal_sets"]
        else:
            with pytest.raises(InputError, match="no set of columns"):
                graph.choose()


def removes_bias(arcs, size, treatment, outcome, adjusted, rng):
    """In a linear model with random coefficients, does the regression give the total effect?"""
    direct = np.zeros((size, size))
    for parent, child in arcs:
        direct[child, parent] = rng.uniform(0.5, 1.5)
    total = np.linalg.inv(np.eye(size) - direct)
    covariance, terms = total @ total.T, [treatment, *adjusted]
    slope = np.linalg.solve(covariance[np.ix_(terms, terms)], covariance[terms, outcome])[0]
    return abs(slope - total[outcome, treatment]) < 1e-9


def test_a_set_is_accepted_just_if_it_removes_the_bias():
    rng, refused = np.random.default_rng(0), 0
    for _ in range(60):
        arcs = {arc for arc in combinations(range(7), 2) if rng.random() < 0.4} | {(4, 6)}
        pattern = Pattern.of(parents := parents_of(7, arcs), arcs)
        doors = BackDoors(pattern, 4, 6)
        measured = [v for v in (0, 1, 2, 3, 5) if rng.random() < 0.8]
        valid = []
        for own in subsets([v for v in measured if 4 not in ancestors(parents, v)]):
            assert (not doors.open_path(own)) == removes_bias(arcs, 7, 4, 6, own, rng)
            valid += [] if doors.open_path(own) else [own]
        chosen = doors.minimal_set(measured)
        refused += chosen is None
        assert chosen in (valid or [None])
        assert not any(own < chosen for own in valid)
    assert 0 < refused < 40


def test_a_set_from_a_learnt_pattern_holds_in_every_graph_that_fits():
    rng, checked = np.random.default_rng(1), 0
    for _ in range(80):
        arcs = {arc for arc in combinations(range(6), 2) if rng.random() < 0.45} | {(3, 5)}
        pattern = Pattern.of(parents_of(6, arcs), [(3, 5)])
        doors = BackDoors(pattern, 3, 5)
        if doors.undecided or not pattern.undirected:
            continue
        free = [v for v in (0, 1, 2, 4) if v not in doors.consequences]
        accepted = [own for own in subsets(free) if not doors.open_path(own)]
        for turned in product(*((edge, edge[::-1]) for edge in pattern.undirected)):
            member = parents_of(6, own := [*pattern.directed, *turned])
            if not find_cycle(member) and Pattern.of(member, [(3, 5)]).directed == pattern.directed:
                checked += len(accepted)
                assert all(removes_bias(own, 6, 3, 5, each, rng) for each in accepted)
    assert checked > 100


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("C B", '"B" is a mediator'),
        ("C D", '"D" is affected by "A"'),
        ("C M", 'adjusting for "M" opens the path A ← U1 → M ← U2 → Y'),
        ("", 'leave open the path A ← C → Y. Adjust for "C"'),
        ("C Z", 'has no "Z"'),
    ],
)
def test_a_wrong_choice_is_explained(columns, message):
    with pytest.raises(InputError, match=message):
        graph_of(BIAS).check(columns.split())


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("A->Y->C->A", "cycle"),
        ("Y->C->A", "as a cause of the treatment"),
        ("A--C, C->Y", "--tier"),
        ("A<->Y", "no set of columns"),
        ("dag { C [latent] C -> {A Y} }", '"C" is not measured'),
        ("C->Y", 'has no "A"'),
        ("digraph {\nA -> Y\nsubgraph s { C } }", "line 3"),
    ],
)
def test_a_graph_that_cannot_answer_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        graph_of(source).choose()


@pytest.mark.parametrize(
    "text",
    [
        'dag {\nbb="0,0,1,1"\nA [exposure,pos="-1,2"]\nY [outcome]\nA <- C -> Y\nM <-> Y\n}\n',
        '// mine\r\ndigraph "g" { rankdir=LR; node [shape=box]; "c" -> {a; y} [label="x]"] }',
        "From;To\nC;A\nC;Y\n",
        "from,to,directed\nC,A,true\nC,Y,true\nA,Y,false\n",
        "C → A\r\nC → Y\r\n",
    ],
)
def test_each_way_of_writing_a_graph_is_read(text, tmp_path):
    (file := tmp_path / "graph.txt").write_text(text, "utf-8-sig", newline="")
    assert graph_of(file).choose() == ["C"]


@given(st.text('{}[]"\\-><=;, \nab/*', max_size=30))
def test_damaged_dot_is_read_or_refused(text):
    try:
        found = drawn.parse_dot("digraph {" + text + "}", "g.dot")
    except InputError as error:
        found = None
        message = str(error)
    assert {edge[0] for edge in found.edges} <= found.names.keys() if found else "g.dot" in message


def test_the_files_of_discover_serve_as_graphs(tmp_path):
    rng = np.random.default_rng(0)
    c = rng.random(800) < 0.5
    a = rng.random(800) < 0.25 + 0.5 * c
    data = pl.DataFrame({"C": c, "A": a, "Y": rng.random(800) < 0.2 + 0.4 * c + 0.25 * a})
    with pytest.raises(InputError, match="--tier"):
        graph_of(bedside.discover(data).network)
    learnt = bedside.discover(data, tier=["C", "A", "Y"])
    learnt.save(tmp_path)
    for name in ("network.bif", "network.xml", "network.dot", "arcs.csv"):
        assert graph_of(tmp_path / name).choose() == ["C"]
