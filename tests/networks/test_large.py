import math
from dataclasses import replace

import numpy as np
import pytest

import bedside
from bedside.commands.query.loading import LoadedNetwork
from bedside.errors import InputError
from bedside.networks import xdsl
from bedside.networks.beliefs import BeliefPropagation
from bedside.networks.junction import JunctionTree
from bedside.networks.model import Network
from bedside.networks.noisy import NoisyMax
from bedside.networks.sampling import LikelihoodWeighting


def noisy_or(priors, links, leak=0.01):
    """`links` has a row for each finding, with 0 where a disease is no parent."""
    parents = [()] * len(priors) + [tuple(np.flatnonzero(row).tolist()) for row in links]
    tables = [np.array([p, 1 - p]) for p in priors]
    for row in links:
        causes = tuple(np.array([[link, 1 - link], [0, 1]]) for link in row[row > 0])
        tables.append(NoisyMax(causes, np.array([leak, 1 - leak])))
    names = tuple(f"v{number}" for number in range(len(tables)))
    return Network(names, (("yes", "no"),) * len(names), tuple(parents), tuple(tables))


@pytest.mark.parametrize("inference", ["auto", "belief-propagation"])
def test_a_noisy_or_of_100_parents_is_exact(inference):
    priors, links = np.random.default_rng(0).uniform(0, [[0.02], [1]], (2, 100))
    network = xdsl.parse(xdsl.write(noisy_or(priors, links[None])), "saved")
    found = bedside.query(LoadedNetwork(network), given="v100=yes", inference=inference)
    absent = 0.99 * np.prod(1 - priors * links)
    assert found.p_evidence == pytest.approx(1 - absent)
    expected = priors * (1 - absent * (1 - links) / (1 - priors * links)) / (1 - absent)
    assert [found.marginals[f"v{v}"]["yes"] for v in range(100)] == pytest.approx(expected)
    assert set(found._files()) == {"network.xdsl", "network.dot"}


def test_a_noisy_max_is_the_strongest_of_its_causes():
    rng = np.random.default_rng(1)
    noisy = NoisyMax(tuple(rng.dirichlet(np.ones(3), (5, 3))), rng.dirichlet(np.ones(3)))
    at_least = noisy.leak[::-1].cumsum()
    for cause in noisy.causes:
        at_least = at_least[..., None, :] * cause[:, ::-1].cumsum(axis=1)
    table = np.diff(at_least, prepend=0)[..., ::-1]
    priors = tuple(rng.dirichlet(np.ones(3), 5))
    parents = ((),) * 5 + (tuple(range(5)),)
    network = Network(tuple("abcdef"), (tuple("xyz"),) * 6, parents, (*priors, noisy))
    exact = JunctionTree(replace(network, tables=(*priors, table))).posterior({5: 1}).marginals
    assert network.table(5) == pytest.approx(table)
    assert np.array(JunctionTree(network).posterior({5: 1}).marginals) == pytest.approx(
        np.array(exact)
    )
    sampled = LikelihoodWeighting(network, 20_000, 0).posterior({5: 1}).marginals
    assert np.array(sampled) == pytest.approx(np.array(exact), abs=0.04)


@pytest.mark.parametrize("seed", range(10))
def test_belief_propagation_is_exact_without_loops(random_network, seed):
    network = random_network(seed, 9, zeros=True)
    tables = tuple(its[(0,) * max(0, its.ndim - 2)] for its in network.tables)
    tree = replace(network, parents=tuple(its[-1:] for its in network.parents), tables=tables)
    findings = {8: 0, 5: 1}
    exact, found = (
        JunctionTree(tree).posterior(findings),
        BeliefPropagation(tree).posterior(findings),
    )
    assert found.log_evidence == pytest.approx(exact.log_evidence)
    if exact.possible:
        assert np.concatenate(found.marginals) == pytest.approx(np.concatenate(exact.marginals))


def test_a_network_too_wide_for_a_tree_passes_beliefs():
    rng = np.random.default_rng(0)
    links = rng.uniform(size=(300, 120)) * (rng.random((300, 120)) < 0.12)
    network = noisy_or(np.full(120, 0.01), links)
    seen = 120 + np.flatnonzero(links[:, 0])[:3]
    given = dict.fromkeys((network.names[v] for v in seen), "yes")
    found = bedside.query(LoadedNetwork(network), given=given)
    assert (found.inference.method, found.inference.megabytes) == ("belief-propagation", math.inf)
    assert "approximate" in found.warnings[0]
    exact = JunctionTree(noisy_or(np.full(120, 0.01), links[seen - 120]))
    expected = exact.posterior({120: 0, 121: 0, 122: 0}).marginals[0][0]
    assert found.marginals["v0"]["yes"] == pytest.approx(expected, abs=0.03)
    with pytest.raises(InputError, match="more memory than any machine has"):
        bedside.query(found.network, inference="junction-tree")


def test_findings_too_rare_to_sample_pass_beliefs():
    network = noisy_or(np.full(3, 1e-4), 0.9 * np.eye(3), leak=1e-5)
    found = bedside.query(LoadedNetwork(network), given="v3=yes,v4=yes", max_memory=0)
    assert found.inference.method == "belief-propagation"
    assert found.marginals["v0"]["yes"] == pytest.approx(0.9, abs=1e-4)
