"""Learning networks and blankets.

Each figure is the mean over five seeded samples of 5,000 rows from a published network, the same
samples for bnlearn as for bedside. Blanket F1 is the mean over all nodes. The distance is the
number of pairs of nodes that the learnt and the true network join differently, comparing their
equivalence classes, so less is better.

Tests use α = 0.01, and bnlearn's tabu search its default, BIC. K2 is given the columns in a random
order, as a user who knows none would give it. The default score was chosen with alarm and hepar2 in
view, so expect its lead to be smaller elsewhere.

Sachs's measurements are judged against the reference graph that comes with them, counting only
arcs between the 11 proteins.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

import bedside
from bedside.networks.graphs import Pattern, hamming_distance, markov_blanket, parents_of
from bedside.networks.knowledge import Knowledge
from bedside.networks.local import LocalSearch, Testing
from bedside.networks.observations import Discrete
from benchmarks.harness import DATA, Finding
from benchmarks.network_peers import NO_R, bnlearn, f1, has_bnlearn, published, sample

SEEDS = range(7001, 7006)
TARGETED = ("alarm", "hepar2")
WHOLE = {
    "default": {},
    "`--score bic`": {"score": "bic"},
    "`--score bdeu`": {"score": "bdeu"},
    **{f"`{name}`": {"method": name} for name in ("sparse-candidate", "mmhc", "pc-stable", "k2")},
}


def blanket_f1(blankets, truth):
    return np.mean([f1(found, markov_blanket(truth, node)) for node, found in enumerate(blankets)])


def judged(parents, truth, pattern=None):
    blankets = [markov_blanket(parents, node) for node in range(len(truth))]
    distance = hamming_distance(pattern or Pattern.of(parents), Pattern.of(truth))
    return blanket_f1(blankets, truth), distance


def whole(network, rows, seed, options):
    shuffled = rows[:, np.random.default_rng(seed).permutation(rows.width)]
    arcs = bedside.discover(shuffled, **options).arcs
    ends = {(network.numbers[a.from_], network.numbers[a.to]): a.directed for a in arcs}
    pattern = Pattern(len(network), ends)
    for arc in filter(ends.get, ends):
        pattern.direct(*arc)
    return judged(parents_of(len(network), ends), network.parents, pattern)


def local(network, rows, method):
    data = Discrete(np.ascontiguousarray(rows.to_numpy().T, np.uint8), np.array(network.sizes))
    search = LocalSearch(data, Testing(), Knowledge(), max_min=method == "mmpc")
    find = search.iamb if method == "iamb" else search.blanket
    return blanket_f1([find(node).markov_blanket for node in range(len(data))], network.parents)


def against(work, target, ours, theirs, met, digits):
    if theirs is None:
        return Finding(work, target, f"{ours:.{digits}f}; bnlearn {NO_R}", None)
    measured = f"{ours:.{digits}f} against {theirs:.{digits}f}"
    return Finding(work, target, measured, bool(met(ours, theirs)) if target else None)


def on_network(name):
    network = published(name)
    truth, samples = network.parents, {seed: sample(network, seed) for seed in SEEDS}
    ours = {
        label: np.mean([whole(network, rows, seed, options) for seed, rows in samples.items()], 0)
        for label, options in WHOLE.items()
    }
    near = {
        method: np.mean([local(network, rows, method) for rows in samples.values()])
        for method in ("hiton", "mmpc", "iamb")
    }
    tabu, iamb = (None, None), None
    if has_bnlearn():
        graphs = [tuple(map(tuple, bnlearn("tabu", rows)[1])) for rows in samples.values()]
        tabu = np.mean([judged(graph, truth) for graph in graphs], axis=0)
        iamb = np.mean([blanket_f1(bnlearn("iamb", rows)[1], truth) for rows in samples.values()])
    blanket, distance = ours.pop("default")
    for work, peer, *figures in [
        ("blanket F1 of the default, and of bnlearn's tabu", "no worse", blanket, tabu[0],
         np.greater_equal, 3),
        ("blanket F1 of `hiton`, and of bnlearn's IAMB", "higher", near.pop("hiton"), iamb,
         np.greater, 3),
        ("distance of the default, and of bnlearn's tabu", "no worse", distance, tabu[1],
         np.less_equal, 1),
    ]:  # fmt: skip
        yield against(f"{name}: {work}", peer if name in TARGETED else "", *figures)
    others = [f"{label} {score:.2f} / {far:.0f}" for label, (score, far) in ours.items()]
    others += [f"`{method}` {score:.2f}" for method, score in near.items()]
    yield Finding(f"{name}: blanket F1 / distance of the others", "", "; ".join(others), None)


def on_sachs():
    folder = DATA / "data" / "networks"
    cells = pl.read_csv(folder / "sachs_measurements.csv.gz")
    reference = set(pl.read_csv(folder / "sachs_reference_arcs.csv").rows())
    proteins, conditions = cells.columns[:11], cells.columns[11:]
    for label, options in {
        "defaults": {},
        "conditions as the first `--tier`": {"tier": [conditions, proteins]},
        "the same with `--bins 3`": {"tier": [conditions, proteins], "bins": 3},
        "proteins alone": {"features": proteins},
    }.items():
        arcs = [
            a for a in bedside.discover(cells, **options).arcs if {a.from_, a.to} <= {*proteins}
        ]
        right = sum(a.directed and (a.from_, a.to) in reference for a in arcs)
        reverse = sum(a.directed and (a.to, a.from_) in reference for a in arcs)
        joined = sum(bool({(a.from_, a.to), (a.to, a.from_)} & reference) for a in arcs)
        measured = (
            f"{joined} of {len(reference)} found ({right} directed rightly, {reverse} reversed, "
            f"{joined - right - reverse} undirected), and {len(arcs) - joined} others"
        )
        yield Finding(f"Sachs, {label}", "", measured, None)


def measure() -> Iterator[Finding]:
    for name in (*TARGETED, "child"):
        yield from on_network(name)
    yield from on_sachs()
