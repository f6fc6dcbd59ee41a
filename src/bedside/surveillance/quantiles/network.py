"""Small neural networks that give a skewed distribution for every horizon at once.

Each gives a centre and a spread on either side of it, and is trained on the pinball loss, which is
the interval score. Several are trained side by side, as one stack of arrays.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from bedside.arrays import Flags, Floats

FREEDOM, STEPS = 5, 400
_WIDTH, _BATCH, _RATE, _DECAY, _JITTERS = 32, 96, 0.01, 0.1, 4096
TRAINED_LEVELS = np.array([0.04, 0.2, 0.5, 0.8, 0.96])
_TRAINED_SCORES = stdtrit(FREEDOM, TRAINED_LEVELS)


@dataclass(frozen=True)
class Examples:
    """A row for each series and origin."""

    terms: Floats
    outcomes: Floats
    """By horizon; NaN where unknown."""
    weights: Floats


@dataclass(frozen=True)
class Networks:
    """The first axis of every array is networks."""

    weights: list[Floats]
    """Three layers and a straight path, then the layers' biases."""
    seen: Flags

    def quantiles(self, terms: Floats, levels: Floats) -> Floats:
        """From rows by terms, to networks by rows by horizons by levels."""
        output = self._layers(terms * self.seen)[2]
        centre, below, above = (part[..., None] for part in _shape(output))
        scores = stdtrit(FREEDOM, levels)
        return centre + np.where(scores < 0, below, above) * scores

    def slopes(self, terms: Floats, outcomes: Floats, known: Flags) -> list[Floats]:
        """Of the pinball loss at `TRAINED_LEVELS`, for each of `weights`."""
        terms = terms * self.seen
        lower, upper, output = self._layers(terms)
        centre, below, above = _shape(output)
        pulls = np.zeros((3, *centre.shape))
        for level, score in zip(TRAINED_LEVELS, _TRAINED_SCORES, strict=True):
            offset = score * (below if score < 0 else above)
            pull = ((outcomes < centre + offset) - level) * known
            pulls[0] += pull
            pulls[1 if score < 0 else 2] += pull * offset
        at_output = np.concatenate(pulls, axis=-1)
        at_upper = at_output @ self.weights[2].swapaxes(1, 2) * (upper > 0)
        at_lower = at_upper @ self.weights[1].swapaxes(1, 2) * (lower > 0)
        pairs = ((terms, at_lower), (lower, at_upper), (upper, at_output), (terms, at_output))
        return [
            *(given.swapaxes(1, 2) @ pull for given, pull in pairs),
            *(pull.sum(axis=1, keepdims=True) for pull in (at_lower, at_upper, at_output)),
        ]

    def _layers(self, terms: Floats) -> tuple[Floats, Floats, Floats]:
        first, second, last, straight, *biases = self.weights
        lower = np.maximum(terms @ first + biases[0], 0)
        upper = np.maximum(lower @ second + biases[1], 0)
        return lower, upper, upper @ last + terms @ straight + biases[2]


def _shape(output: Floats) -> tuple[Floats, Floats, Floats]:
    centre, below, above = np.split(output, 3, axis=-1)
    return centre, np.exp(below.clip(-6, 3) - 0.7), np.exp(above.clip(-6, 3) - 0.7)


def train(examples: Examples, blur: Floats, seen: Flags, rng: np.random.Generator) -> Networks:
    """Adam. Terms are jittered by `blur`, and each network gets those in its row of `seen`."""
    (count, inputs), outputs = seen.shape, 3 * examples.outcomes.shape[1]
    shapes = [(inputs, _WIDTH), (_WIDTH, _WIDTH), (_WIDTH, outputs), (inputs, outputs)]
    shapes += [(1, _WIDTH), (1, _WIDTH), (1, outputs)]
    ends = np.cumsum([count * rows * columns for rows, columns in shapes])
    every, mean, square = np.zeros((3, ends[-1]))
    parts = zip(np.split(every, ends[:-1]), shapes, strict=True)
    networks = Networks([part.reshape(count, *shape) for part, shape in parts], seen[:, None])
    for layer in networks.weights[:2]:
        layer += rng.normal(0, layer.shape[1] ** -0.5, layer.shape)

    known, outcomes = ~np.isnan(examples.outcomes), np.nan_to_num(examples.outcomes)
    chances = examples.weights / examples.weights.sum()
    batches = rng.choice(len(chances), (STEPS, count, _BATCH), p=chances)
    jitter = rng.standard_normal((_JITTERS + count * _BATCH, inputs)) * blur
    for step, batch in enumerate(batches, 1):
        noise = jitter[rng.integers(_JITTERS) :][: batch.size].reshape(*batch.shape, -1)
        slopes = networks.slopes(examples.terms[batch] + noise, outcomes[batch], known[batch])
        slope = np.concatenate([each.ravel() for each in slopes])
        mean += 0.1 * (slope - mean)
        square += 0.01 * (slope**2 - square)
        rate = _RATE * min(step / 20, 1) * (1 - step / (STEPS + 1))
        every[: ends[3]] *= 1 - rate * _DECAY
        every -= rate * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-3)
    return networks
