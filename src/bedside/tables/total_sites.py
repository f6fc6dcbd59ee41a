"""The sites that sum up the others, such as a nation among its states."""

import re
from collections.abc import Sequence

import numpy as np

from bedside.arrays import Flags, Floats
from bedside.tables.roles.totals import is_total
from bedside.tables.us_states import STATES

_NEARLY, _MOSTLY = 0.03, 0.8
_WHOLE = re.compile(r"national|overall|all(?: (?:ages|sites|regions))?", re.IGNORECASE)
_NATION = re.compile(r"us|u\.s\.|usa|united states", re.IGNORECASE)
_NUMBERED = re.compile(r"(?:hhs ?)?(?:region ?)?\d+", re.IGNORECASE)
_STATES = {label.lower() for state in STATES for label in (state.name, state.letters)}


def total_sites(values: Floats, labels: Sequence[str]) -> Flags:
    """Sites by channels, from periods by both. A total is named so, or adds up in every period."""
    values = np.nan_to_num(values)
    sizes, apart = values.sum(axis=0), np.abs(2 * values - values.sum(axis=1, keepdims=True))
    # Of two sites that are much alike, each would be the sum of the rest.
    alike = np.sum(sizes > (1 - 2 * _NEARLY) * sizes.max(axis=0), axis=0) > 1
    sums = (apart.sum(axis=0) < _NEARLY * sizes) & ~alike
    named = np.array([is_named_as_total(label) for label in labels])
    named |= _nation_among_its_parts(labels)
    return sums | (named[:, None] & ~named.all())


def is_named_as_total(label: str) -> bool:
    return is_total(label) or _WHOLE.fullmatch(label) is not None


def _nation_among_its_parts(labels: Sequence[str]) -> Flags:
    """Among other countries, the US is a site like any."""
    nation = np.array([bool(_NATION.fullmatch(label)) for label in labels])
    parts = sum(label.lower() in _STATES or bool(_NUMBERED.fullmatch(label)) for label in labels)
    return nation & (parts >= _MOSTLY * np.sum(~nation))
