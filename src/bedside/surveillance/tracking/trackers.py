"""Every model of hidden states, by name."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import softmax

from bedside.arrays import Flags, Floats, Integers
from bedside.surveillance.graph import learn_neighbours
from bedside.surveillance.hidden_markov import fit_hidden_markov
from bedside.surveillance.markov.margin import train_for_margin
from bedside.surveillance.markov.max_product import best_labellings, max_marginals_online
from bedside.surveillance.markov.network import MarkovNetwork, Weights, network, unrolled, whitening
from bedside.surveillance.markov.sum_product import (
    marginals,
    marginals_online,
    train_for_likelihood,
)
from bedside.surveillance.tracking.recording import (
    Recording,
    features,
    has_own_scales,
    standardised,
)

BASELINES = ("hmm", "logistic", "commonest")
_MARGIN_PENALTY = 0.003
_LONGEST_CHAIN, _NODES_IN_CHAIN, _MOST_NODES = 50, 400, 200_000
_IMPOSSIBLE = -200.0

Estimator = Callable[[Integers | None], Floats]
"""Gives periods by sites by states. It takes the states that may serve as evidence, if any."""


@dataclass(frozen=True)
class Tracker:
    train: Callable[[Recording, Integers, bool, np.random.Generator], Estimator]
    """Takes the recording, the labels to learn from (-1 elsewhere), and whether to smooth."""
    description: str


def site_pairs(recording: Recording, taught: Flags) -> Integers:
    if recording.neighbours is not None:
        return recording.neighbours
    signals = np.where(taught[..., None], recording.signals, np.nan)
    return learn_neighbours(np.arcsinh(standardised(signals, taught, by_site=True)))


def _commonest(
    recording: Recording, labels: Integers, smooth: bool, rng: np.random.Generator
) -> Estimator:
    counts = np.bincount(labels[labels >= 0], minlength=recording.n_states) + 0.5
    return lambda _: np.broadcast_to(counts / counts.sum(), (*labels.shape, len(counts)))


def _logistic(
    recording: Recording, labels: Integers, smooth: bool, rng: np.random.Generator
) -> Estimator:
    rows = features(recording, labels >= 0, in_time=False)
    link = _multinomial(rows, labels, recording.n_states)
    return lambda _: link(rows)


def _hmm(
    recording: Recording, labels: Integers, smooth: bool, rng: np.random.Generator
) -> Estimator:
    taught = labels >= 0
    # One missing signal is taken at its mean, so that the others still count.
    signals = np.nan_to_num(standardised(recording.carried, taught, has_own_scales(taught)))
    signals[np.isnan(recording.carried).all(axis=2)] = np.nan
    model = fit_hidden_markov(signals, labels, recording.n_states, recording.linked)
    logs = model.log_emissions(signals)
    return lambda known: model.probabilities(_clamped(logs, known), recording.linked, smooth)


def _structured(
    recording: Recording,
    labels: Integers,
    smooth: bool,
    rng: np.random.Generator,
    margin: bool = True,
    temporal: bool = True,
) -> Estimator:
    """Learn from whole stretches, in which the earlier state is as hidden as it will be in use."""
    taught, states = labels >= 0, recording.n_states
    raw = features(recording, taught, in_time=True)
    centre, matrix = whitening(raw[taught])
    rows = np.concatenate([(raw - centre) @ matrix, np.ones((*labels.shape, 1))], axis=2)
    pairs = site_pairs(recording, taught)
    graph = network(labels.shape[1], pairs, np.zeros(len(pairs), np.int64), [True])
    length = int(np.clip(_NODES_IN_CHAIN // labels.shape[1], 4, _LONGEST_CHAIN))
    chains = _chains(rows, labels, recording.linked, length, rng)
    shape = unrolled(graph, length, np.full(length, temporal))
    count = (chains[1] >= 0).sum()
    if margin:
        weights = train_for_margin(
            *chains, shape, states, max(_MARGIN_PENALTY, 3 / count), rng
        ).weights
    else:
        weights = train_for_likelihood(*chains, shape, states, 3 / count)
    scores = weights.scores(rows)

    def beliefs(known: Integers | None) -> Floats:
        logs = _infer(_clamped(scores, known), recording.linked, graph, weights, margin, smooth)
        return logs - logs.mean(axis=2, keepdims=True)

    unaided = beliefs(None)
    link = _multinomial(unaided, labels, states)
    return lambda known: link(unaided if known is None else beliefs(known))


def _chains(
    rows: Floats, labels: Integers, linked: Flags, length: int, rng: np.random.Generator
) -> tuple[Floats, Integers]:
    """Cut the periods into examples of one length. An unlabelled period marks each break."""
    place = np.arange(len(linked)) + np.cumsum(~linked) - 1
    source = np.full(-(-(place[-1] + 1) // length) * length, -1)
    source[place] = np.arange(len(linked))
    source = source.reshape(-1, length)
    source = source[((source >= 0) & (labels.max(axis=1) >= 0)[source]).any(axis=1)]
    if len(source) > (most := max(20, _MOST_NODES // (length * labels.shape[1]))):
        source = rng.choice(source, most, replace=False)
    chosen = np.where(source[..., None] >= 0, labels[source], -1)
    return rows[source].reshape(len(source), -1, rows.shape[2]), chosen.reshape(len(source), -1)


def _infer(
    scores: Floats,
    linked: Flags,
    graph: MarkovNetwork,
    weights: Weights,
    margin: bool,
    smooth: bool,
) -> Floats:
    """Max-marginals, or the logs of marginals."""
    if smooth:
        flat = scores.reshape(1, -1, scores.shape[2])
        whole = (flat, np.ones(flat.shape[:2], bool), unrolled(graph, len(scores), linked))
        found = (
            best_labellings(*whole, weights.tables)[1]
            if margin
            else marginals(*whole, weights.tables)
        )
    else:
        online = max_marginals_online if margin else marginals_online
        found = online(scores, linked, graph, weights.tables)
    return (found if margin else np.log(np.maximum(found, 1e-30))).reshape(scores.shape)


def _clamped(scores: Floats, known: Integers | None) -> Floats:
    if known is None:
        return scores
    certain = np.where(known[..., None] == np.arange(scores.shape[2]), 0.0, _IMPOSSIBLE)
    return np.where(known[..., None] >= 0, certain, scores)


def _multinomial(rows: Floats, labels: Integers, states: int) -> Callable[[Floats], Floats]:
    """Logistic regression. A light made-up row for each state keeps unseen states possible."""
    from sklearn.linear_model import LogisticRegression

    taught = rows[labels >= 0]
    fit = LogisticRegression(solver="newton-cholesky").fit(
        np.vstack([taught, np.tile(taught.mean(axis=0), (states, 1))]),
        np.append(labels[labels >= 0], np.arange(states)),
        np.append(np.ones(len(taught)), np.full(states, 0.1)),
    )
    # Of two states, the first is the reference and has no row of its own.
    table = np.zeros((states, rows.shape[2] + 1))
    table[-len(fit.coef_) :] = np.column_stack([fit.coef_, fit.intercept_])
    return lambda new: softmax(new @ table[:, :-1].T + table[:, -1], axis=2)


TRACKERS = {
    "tm3n": Tracker(_structured, "a temporal maximum-margin Markov network (TM3N)"),
    "m3n": Tracker(
        partial(_structured, temporal=False),
        "a maximum-margin Markov network without a temporal term",
    ),
    "crf": Tracker(partial(_structured, margin=False), "a conditional random field"),
    "hmm": Tracker(_hmm, "a hidden Markov model with Gaussian emissions"),
    "logistic": Tracker(_logistic, "logistic regression on each row's own signals, ignoring time"),
    "commonest": Tracker(_commonest, "the commonest state"),
}
