"""Approximate inference.

The error is the largest in any posterior probability of one patient, and the table gives its median
and its worst over the patients. In a published network there are 20 patients, drawn from it, with
about a quarter of the variables observed. Likelihood weighting draws 100,000 samples.

The two-layer network is simulated at the size of the diagnostic network QMR: 600 diseases and 4,000
noisy-OR findings, each with 1 to 100 parents. Its 20 patients have two diseases each, up to 14
findings that are present and 30 that are absent. Its exact answers, for the diseases, are sums over
the subsets of the findings that are present, which is possible only for so few. Times are CPU
seconds. The rule that chooses the default was set with these networks in view, so this is not a
blind test of it.
"""

import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

import bedside
from bedside.commands.query.answering import Effort
from bedside.networks import xdsl
from bedside.networks.beliefs import BeliefPropagation
from bedside.networks.junction import JunctionTree
from bedside.networks.model import Network
from bedside.networks.noisy import NoisyMax
from bedside.networks.sampling import LikelihoodWeighting, draw
from benchmarks.harness import Finding
from benchmarks.network_peers import published

DISEASES, FINDINGS, PATIENTS, SAMPLES = 600, 4000, 20, 100_000


def two_layers(rng):
    priors = np.exp(rng.uniform(np.log(1e-4), np.log(2e-2), DISEASES))
    parents, tables = [()] * DISEASES, [np.array([p, 1 - p]) for p in priors]
    for count in np.clip(np.round(rng.lognormal(1.7, 1.15, FINDINGS)), 1, 100).astype(int):
        parents.append(tuple(rng.choice(DISEASES, count, replace=False).tolist()))
        links = rng.choice([0.025, 0.2, 0.5, 0.8, 0.985], count)
        leak = np.exp(rng.uniform(np.log(1e-5), np.log(1e-2)))
        causes = tuple(np.array([[link, 1 - link], [0, 1]]) for link in links)
        tables.append(NoisyMax(causes, np.array([leak, 1 - leak])))
    names = (*(f"d{n}" for n in range(DISEASES)), *(f"f{n}" for n in range(FINDINGS)))
    return Network(names, (("present", "absent"),) * len(names), tuple(parents), tuple(tables))


def ill_patient(network, rng):
    diseases = dict.fromkeys(range(DISEASES), 1)
    diseases |= dict.fromkeys(rng.choice(DISEASES, 2, replace=False).tolist(), 0)
    states = draw(network.intervened(diseases), 1, rng)[DISEASES:, 0]
    present, absent = (DISEASES + rng.permutation(np.flatnonzero(states == s)) for s in (0, 1))
    return dict.fromkeys(present[:14].tolist(), 0) | dict.fromkeys(absent[:30].tolist(), 1)


def exact_diseases(network, findings):
    """Forwards and backwards over the diseases; the state is which findings are explained yet."""
    present = [v for v, state in findings.items() if state == 0]
    weights = np.array(network.tables[:DISEASES])
    links = [[] for _ in range(DISEASES)]
    for finding, state in findings.items():
        for parent, cause in zip(
            network.parents[finding], network.tables[finding].causes, strict=True
        ):
            if state:
                weights[parent, 0] *= cause[0, 1]
            else:
                links[parent].append((present.index(finding), cause[0, 0]))

    def caused(table, its, backwards=False):
        for axis, link in its:
            step = np.array([[1, link], [0, 1 - link]])
            moved = np.tensordot(step.T if backwards else step, table, (1, axis))
            table = np.moveaxis(moved, 0, axis)
        return table

    forwards = [np.ones(())]
    for finding in present:
        forwards[0] = np.multiply.outer(forwards[0], network.tables[finding].leak)
    for (ill, well), its in zip(weights, links, strict=True):
        forwards.append(ill * caused(forwards[-1], its) + well * forwards[-1])
    after, shares = np.zeros(forwards[0].shape), np.zeros(DISEASES)
    after[(0,) * len(present)] = 1
    for disease in reversed(range(DISEASES)):
        if_ill = weights[disease, 0] * caused(after, links[disease], backwards=True)
        after = if_ill + weights[disease, 1] * after
        shares[disease] = (forwards[disease] * if_ill).sum() / (forwards[disease] * after).sum()
    return [np.array([share, 1 - share]) for share in shares]


def error(posterior, exact):
    return max(abs(a - b).max() for a, b in zip(posterior.marginals, exact, strict=False))


def spread(errors):
    return f"{np.median(errors):.4f} (worst {max(errors):.3f})"


def compared(name, sampled, passed, chosen):
    better = min(np.mean(sampled), np.mean(passed))
    return Finding(
        f"{name}: error of belief propagation, and of likelihood weighting",
        "the default has the lower mean",
        f"{spread(passed)} against {spread(sampled)}; the default, {spread(chosen)}",
        bool(np.mean(chosen) <= better),
    )


def only_observed(network, findings):
    """Findings that were not observed change no weight, and would only slow the sampling."""
    kept = [*range(DISEASES), *findings]
    parts = {key: getattr(network, key) for key in ("names", "states", "parents", "tables")}
    small = replace(network, **{key: tuple(its[v] for v in kept) for key, its in parts.items()})
    return small, dict(enumerate(findings.values(), DISEASES))


def measure() -> Iterator[Finding]:
    rng = np.random.default_rng(0)
    for name in ("alarm", "child", "hepar2", "pathfinder"):
        network = published(name)
        tree, beliefs = JunctionTree(network), BeliefPropagation(network)
        rows = []
        for seed, states in enumerate(draw(network, PATIENTS, rng).T):
            seen = rng.choice(len(network), len(network) // 4, replace=False)
            findings = {int(v): int(states[v]) for v in seen}
            exact = tree.posterior(findings).marginals
            sampled = LikelihoodWeighting(network, SAMPLES, seed).posterior(findings)
            passed = beliefs.posterior(findings)
            effort = Effort(0, SAMPLES, seed)
            default = effort.after_trying(effort.inference(tree), findings).inference(tree)
            chosen = passed if isinstance(default, BeliefPropagation) else sampled
            rows.append([error(its, exact) for its in (sampled, passed, chosen)])
        yield compared(name, *zip(*rows, strict=True))

    network = two_layers(rng)
    beliefs, rows = BeliefPropagation(network), []
    default = Effort(1000, SAMPLES, 0).inference(JunctionTree(network))
    for seed in range(PATIENTS):
        findings = ill_patient(network, rng)
        exact = exact_diseases(network, findings)
        small, seen = only_observed(network, findings)
        sampled = LikelihoodWeighting(small, SAMPLES, seed).posterior(seen)
        passed = beliefs.posterior(findings)
        chosen = passed if isinstance(default, BeliefPropagation) else sampled
        rows.append([error(its, exact) for its in (sampled, passed, chosen)])
    yield compared("Two layers", *zip(*rows, strict=True))

    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "qmr.xdsl")).write_text(xdsl.write(network))
        start = time.process_time()
        first = bedside.query(file, given=network.spell(findings))
        middle = time.process_time()
        bedside.query(first.network, given=network.spell(ill_patient(network, rng)))
        end = time.process_time()
    yield Finding(
        f"Two layers, {len(network.arcs):,} arcs: `query` from the file, and the next patient",
        "under 10 s",
        f"{middle - start:.1f} s and {end - middle:.1f} s",
        middle - start < 10,
    )
