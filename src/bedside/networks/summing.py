"""The joint distribution of a few variables, by summing out the rest one at a time."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from bedside.arrays import Floats
from bedside.networks.graphs import with_ancestors

Factor = tuple[tuple[int, ...], Floats]
"""Variables, and logarithms with an axis for each."""

_MOST_AXES = 30


class TooLargeError(Exception):
    """A table would pass the limit that was set."""


def joint(
    parents: Sequence[Sequence[int]],
    tables: Sequence[Floats],
    wanted: Sequence[int],
    findings: Mapping[int, int],
    most_cells: float,
) -> Floats:
    """Of variables that were not observed, given findings that are possible."""
    factors: dict[int, Factor] = {}
    holding: dict[int, set[int]] = {}
    for child in sorted(with_ancestors(parents, [*wanted, *findings])):
        family = (*parents[child], child)
        table = tables[child][tuple(findings.get(v, slice(None)) for v in family)]
        with np.errstate(divide="ignore"):
            factors[child] = (tuple(v for v in family if v not in findings), np.log(table))
        for variable in factors[child][0]:
            holding.setdefault(variable, set()).add(child)
    sizes = {variable: tables[variable].shape[-1] for variable in holding}

    def around(variable: int) -> set[int]:
        return {other for key in holding[variable] for other in factors[key][0]}

    def cells(variable: int) -> int:
        return math.prod(sizes[other] for other in around(variable))

    def product(parts: Sequence[Factor], axes: Sequence[int]) -> Floats:
        shape = [sizes[variable] for variable in axes]
        if math.prod(shape) > most_cells or len(shape) > _MOST_AXES:
            raise TooLargeError
        total = np.zeros(shape)
        for scope, logs in parts:
            order = sorted(range(len(scope)), key=[axes.index(v) for v in scope].__getitem__)
            total += logs.transpose(order).reshape([sizes[v] if v in scope else 1 for v in axes])
        return total

    prices = {variable: cells(variable) for variable in holding if variable not in wanted}
    while prices:
        variable = min(prices, key=prices.__getitem__)
        rest = tuple(sorted(around(variable) - {variable}))
        keys = holding.pop(variable)
        del prices[variable]
        logs = product([factors.pop(key) for key in sorted(keys)], (variable, *rest))
        factors[min(keys)] = (rest, np.logaddexp.reduce(logs, axis=0))
        for other in rest:
            holding[other] = holding[other] - keys | {min(keys)}
        prices |= {other: cells(other) for other in rest if other in prices}
    logs = product([factor for factor in factors.values() if factor[0]], wanted)
    shares: Floats = np.exp(logs - logs.max())
    return shares / shares.sum()
