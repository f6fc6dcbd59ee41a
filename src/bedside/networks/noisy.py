"""Noisy-MAX, of which noisy-OR is the case with two states.

Each parent, and a leak for all other causes, brings about a state of the child by itself. The
child takes the strongest of them. Its first state is the strongest and its last is "absent".
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from bedside.arrays import Floats, Integers


@dataclass(frozen=True, eq=False)
class NoisyMax:
    causes: tuple[Floats, ...]
    """For each parent, what each of its states (the rows) brings about by itself."""
    leak: Floats

    @property
    def cells(self) -> int:
        """The size of the full table."""
        return len(self.leak) * math.prod(map(len, self.causes))

    def rows(self, given: Sequence[Integers]) -> Floats:
        """The child's distribution for arrays of the parents' states, which broadcast."""
        shares = self.leak
        for cause, states in zip(self.causes, given, strict=True):
            shares = _stronger(shares, cause[states])
        return shares

    def table(self) -> Floats:
        return self.rows(np.ix_(*(np.arange(len(cause)) for cause in self.causes)))

    @cached_property
    def steps(self) -> list[Floats]:
        """The tables of a chain that takes in one parent at a time. The first has that parent's
        axis alone; the others have the strongest state so far, and then the parent."""
        if not self.causes:
            return [self.leak]
        so_far = np.eye(len(self.leak))[:, None]
        later = _stronger(so_far, np.concatenate(self.causes))
        bounds = np.cumsum([len(cause) for cause in self.causes]).tolist()
        steps = [later[:, start:end] for start, end in pairwise(bounds)]
        return [_stronger(self.leak, self.causes[0]), *steps]


def _stronger(first: Floats, second: Floats) -> Floats:
    """Without subtraction, so that a tiny probability keeps its digits."""
    return first * (second + _weaker(second)) + second * _weaker(first)


def _weaker(shares: Floats) -> Floats:
    tails = np.zeros(shares.shape)
    tails[..., :-1] = shares[..., :0:-1].cumsum(axis=-1)[..., ::-1]
    return tails
