"""Speed of network inference and search.

A query is all the marginals for new findings, in a network that is already loaded: the mean over
20 seeded patients with 1 to 20 findings. pyAgrum keeps one `LazyPropagation` on one thread, and
pgmpy eliminates variables for each marginal in turn, for four of the patients, on which bedside is
timed again. HITON-PC finds the neighbours of every node in 5,000 rows.
"""

import time
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np

from bedside.networks.junction import JunctionTree
from bedside.networks.knowledge import Knowledge
from bedside.networks.local import LocalSearch, Testing
from bedside.networks.observations import Discrete
from bedside.networks.sampling import draw
from benchmarks.harness import Finding, seconds
from benchmarks.network_peers import bnlearn, faster, has_bnlearn, published, sample


def patients(network):
    rng = np.random.default_rng(0)
    return [
        {int(v): int(states[v]) for v in rng.choice(len(network), count, replace=False)}
        for count, states in enumerate(draw(network, 20, rng).T, 1)
    ]


def with_bedside(network):
    tree = JunctionTree(network)
    return lambda findings: tree.posterior(findings).marginals


def with_pyagrum(network):
    import pyagrum

    model = pyagrum.BayesNet()
    for node, size in enumerate(network.sizes):
        model.add(pyagrum.LabelizedVariable(f"v{node}", "", size))
    for child, family in enumerate(network.parents):
        for parent in reversed(family):
            model.addArc(parent, child)
        model.cpt(child).fillWith(network.tables[child].ravel().tolist())
    engine = pyagrum.LazyPropagation(model)
    engine.setNumberOfThreads(1)

    def marginals(findings):
        engine.setEvidence(findings)
        engine.makeInference()
        return [engine.posterior(node) for node in range(len(network))]

    return marginals


def with_pgmpy(network):
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.inference import VariableElimination
    from pgmpy.models import DiscreteBayesianNetwork

    model = DiscreteBayesianNetwork([(f"v{a}", f"v{b}") for a, b in network.arcs])
    for child, (family, table) in enumerate(zip(network.parents, network.tables, strict=True)):
        *given, size = table.shape
        parents = [f"v{parent}" for parent in family]
        model.add_cpds(TabularCPD(f"v{child}", size, table.reshape(-1, size).T, parents, given))
    engine = VariableElimination(model)

    def marginals(findings):
        evidence = {f"v{node}": state for node, state in findings.items()}
        return [
            None if node in findings else engine.query([f"v{node}"], evidence, show_progress=False)
            for node in range(len(network))
        ]

    return marginals


def inference(name):
    network = published(name)
    ours = with_bedside(network)
    for peer, make, values, step, times in [
        ("pyAgrum", with_pyagrum, lambda answer: answer.toarray(), 1, 1),
        ("pgmpy", with_pgmpy, lambda answer: answer.values, 5, 50),
    ]:
        work = f"All marginals of {name}, against {peer}"
        target = "no slower" if times == 1 else f"{times} times faster"
        if not find_spec(peer.lower()):
            yield Finding(work, target, f"skipped: {peer} is not installed", None)
            continue
        theirs, cases = make(network), patients(network)[::step]
        for own, other in zip(ours(cases[-1]), theirs(cases[-1]), strict=True):
            assert other is None or np.allclose(own, values(other), atol=1e-9), (name, peer)
        mine, its = seconds(*(partial(answer_all, engine, cases) for engine in (ours, theirs)))
        measured = f"{1e3 * mine / len(cases):.2f} ms, {its / mine:,.1f} times faster"
        yield Finding(work, target, measured, its / mine >= times)


def answer_all(engine, cases):
    for findings in cases:
        engine(findings)


def hiton(name):
    network = published(name)
    rows = sample(network, 7001)
    data = Discrete(np.ascontiguousarray(rows.to_numpy().T, np.uint8), np.array(network.sizes))

    def everyone():
        search = LocalSearch(data, Testing(), Knowledge())
        return [search.parents_children(node) for node in range(len(data))]

    (mine,) = seconds(everyone, clock=time.process_time)
    its = min(bnlearn("hiton", rows)[0] for _ in range(3)) if has_bnlearn() else None
    return faster(f"HITON-PC on {name}, against bnlearn", 4, mine, its)


def measure() -> Iterator[Finding]:
    for name in ("alarm", "hepar2", "pathfinder"):
        yield from inference(name)
    yield from map(hiton, ("alarm", "hepar2"))
