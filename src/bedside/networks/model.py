"""A discrete Bayesian network. Variables and states are numbered; only the edges use names."""

import difflib
import math
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.errors import InputError, listing, shorten
from bedside.networks import intervals
from bedside.networks.graphs import Arc, Parents, arcs_of, topological_order
from bedside.networks.noisy import NoisyMax

Findings = Mapping[int, int]
"""The state of each of some variables."""

# A noisy-MAX with a larger table is worked through one parent at a time.
_SMALL_TABLE = 256


@dataclass(frozen=True, eq=False)
class Utility:
    """A network's utilities are added, and the sum is to be made as large as possible."""

    name: str
    parents: tuple[int, ...]
    values: Floats
    """One axis for each parent."""
    label: str = ""


@dataclass(frozen=True, eq=False)
class Network:
    names: tuple[str, ...]
    states: tuple[tuple[str, ...], ...]
    parents: Parents
    tables: tuple[Floats | NoisyMax, ...]
    """One axis for each parent, in order, and a last one for the variable itself."""
    arbitrary: frozenset[Arc] = frozenset()
    """Arcs that the data could not direct."""
    title: str = "network"
    labels: Mapping[int, str] = field(default_factory=dict)
    """Names for display, of the variables that have one."""
    state_labels: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    cuts: Mapping[int, tuple[float, ...]] = field(default_factory=dict)
    """Where states are intervals, their n + 1 rising bounds. Each holds its lower bound."""
    decisions: tuple[int, ...] = ()
    """In the order in which they are taken. A decision's parents are what is known by then, and
    its table, which gives each action the same chance, has no axes for them."""
    utilities: tuple[Utility, ...] = ()
    notes: tuple[str, ...] = ()
    """What the user should know about how its file was read."""
    counts: Mapping[int, Integers] = field(default_factory=dict)
    """Where a table was learnt, the rows behind each of its probabilities."""

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        return tuple(map(len, self.states))

    @cached_property
    def order(self) -> list[int]:
        """The variables, parents before children."""
        return topological_order(self.parents)

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.names)}

    @property
    def arcs(self) -> list[Arc]:
        return arcs_of(self.parents)

    def table(self, variable: int) -> Floats:
        """In full, even for a noisy-MAX."""
        table = self.tables[variable]
        return table.table() if isinstance(table, NoisyMax) else table

    @cached_property
    def tabulated(self) -> "Network":
        """The same distribution in plain tables, for inference. Decisions are left to chance, and
        a large noisy-MAX becomes a chain of new variables, numbered after the network's own."""
        if not self.decisions and not any(isinstance(its, NoisyMax) for its in self.tables):
            return self
        states, tables = list(self.states), list(self.tables)
        parents = [() if v in self.decisions else its for v, its in enumerate(self.parents)]
        for variable, table in enumerate(self.tables):
            if not isinstance(table, NoisyMax):
                continue
            if table.cells <= _SMALL_TABLE:
                tables[variable] = table.table()
                continue
            family = self.parents[variable][:1]
            for parent, step in zip(self.parents[variable][1:], table.steps, strict=False):
                states.append(self.states[variable])
                parents.append(family)
                tables.append(step)
                family = (len(states) - 1, parent)
            parents[variable], tables[variable] = family, table.steps[-1]
        names = self.names + ("",) * (len(states) - len(self))
        return Network(names, tuple(states), tuple(parents), tuple(tables))

    def find(self, name: str) -> int | None:
        """A variable, by its name or else by its label."""
        found = self.numbers.get(name, None)
        if found is None and (found := match(name, self.names)) is None:
            alike = [v for v, label in self.labels.items() if _key(label) == _key(name)]
            return alike[0] if len(alike) == 1 else None
        return found

    def variable(self, name: str, option: str) -> int:
        if (found := self.find(name)) is None:
            raise InputError(
                f'{option}: the network has no variable "{shorten(name)}". '
                + _choices(name, self.names, "variables")
            )
        return found

    def state(self, variable: int, name: str, option: str) -> int:
        """States are matched by name, never by position. A number finds its interval."""
        states = self.states[variable]
        found = match(name, states)
        if (
            found is not None
            or (found := match(name, self.state_labels.get(variable, ()))) is not None
        ):
            return found
        fault, value = f'has no state "{shorten(name)}"', intervals.typed_number(name)
        if value is not None and (spans := self.spans(variable)):
            if len(holders := intervals.holding(spans, value)) == 1:
                return holders[0]
            fault = f"has no state that holds {value:g}"
            if holders:
                fault = f"has {value:g} on the border of {listing(states[at] for at in holders)}"
        raise InputError(
            f'{option}: "{self.names[variable]}" {fault}. ' + _choices(name, states, "states")
        )

    def spans(self, variable: int) -> dict[int, intervals.Interval]:
        """Those of its states that are intervals."""
        if variable not in self._spans:
            self._spans[variable] = (
                intervals.of_cuts(self.cuts[variable])
                if variable in self.cuts
                else intervals.of_names(self.state_labels.get(variable, ()))
                or intervals.of_names(self.states[variable])
            )
        return self._spans[variable]

    @cached_property
    def _spans(self) -> dict[int, dict[int, intervals.Interval]]:
        return {}

    def spell(self, findings: Findings) -> dict[str, str]:
        return {self.names[v]: self.states[v][state] for v, state in findings.items()}

    def intervened(self, actions: Findings) -> "Network":
        """The network in which these variables are set by hand, whatever their parents do."""
        parents, tables = list(self.parents), list(self.tables)
        for variable, state in actions.items():
            parents[variable] = ()
            tables[variable] = (np.arange(self.sizes[variable]) == state).astype(float)
        return replace(self, parents=tuple(parents), tables=tuple(tables), arbitrary=frozenset())


def interval_names(cuts: Sequence[float]) -> list[str]:
    """For intervals that a file leaves unnamed, as Netica shows them."""

    def name(low: float, high: float) -> str:
        if low == high:
            return f"{low:.12g}"
        if math.isinf(low) != math.isinf(high):
            return f"< {high:.12g}" if math.isinf(low) else f">= {low:.12g}"
        return f"{low:.12g} to {high:.12g}"

    return [name(low, high) for low, high in pairwise(cuts)]


def match(name: str, names: Sequence[str]) -> int | None:
    """The position of a name. Letter case, and blanks for underscores, count only in a tie."""
    if name in names:
        return names.index(name)
    key = _key(name)
    alike = [number for number, other in enumerate(names) if _key(other) == key]
    return alike[0] if len(alike) == 1 else None


def _key(name: str) -> str:
    return "_".join(unicodedata.normalize("NFKC", name).casefold().split())


def _choices(typed: str, names: Sequence[str], noun: str) -> str:
    close = difflib.get_close_matches(_key(typed)[:100], list(map(_key, names)), n=1, cutoff=0.7)
    guess = [name for name in names if _key(name) in close] if len(names) > 5 else []
    return (f'Did you mean "{guess[0]}"? ' if guess else "") + (
        f"Its {noun} are {listing(names, 120)}."
    )
