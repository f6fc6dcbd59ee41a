"""A network as a file states it, and the checks that every format's reader shares."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal
from urllib.parse import quote, unquote

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.errors import InputError, counted, listing, shorten
from bedside.networks.graphs import ancestors, find_cycle, topological_order
from bedside.networks.model import Network, Utility
from bedside.networks.noisy import NoisyMax

MOST_VARIABLES = 10_000
MOST_STATES = 100_000
MOST_PARENTS = 30
MOST_PARENTS_WITHOUT_A_TABLE = 1000
MOST_DEPTH = 20
MOST_PROBABILITIES = 20_000_000
ROW_TOLERANCE = 1e-3
# Sums and differences of utilities must stay finite.
LARGEST_UTILITY = 1e100

Kind = Literal["chance", "decision", "utility"]


@dataclass
class Variable:
    """`place`, here and below, is anything that the draft's `where` turns into a line."""

    name: str
    states: list[str]
    place: int
    properties: list[str] = field(default_factory=list)
    kind: Kind = "chance"
    label: str = ""
    state_labels: list[str] = field(default_factory=list)
    cuts: list[float] = field(default_factory=list)


@dataclass
class NodeDefinition:
    child: str
    parents: list[str]
    place: int
    rows: list[tuple[list[str], str, int]] = field(default_factory=list)
    """The parents' states, the numbers as text, and the place."""
    default: tuple[str, int] | None = None
    whole: tuple[str, int] | None = None
    """All the numbers at once."""
    child_first: bool = False
    """Whether the child's state changes slowest in `whole`, as in BIF, or fastest, as in XMLBIF."""
    places: list[int] = field(default_factory=list)
    """Of each number in `whole`, where they are known."""
    results: list[tuple[str, int]] | None = None
    """For a deterministic variable, its state in each row, and the place."""
    strengths: tuple[str, int] | None = None
    """For a noisy-MAX, the parents' states to which the rows of `whole` belong."""
    weighted_sum: bool = False
    """Whether the parents are utilities, and `whole` has their weights."""
    ones_are_even: bool = False
    """Whether a row of ones gives each state the same chance, as in Hugin."""

    def list_numbers(self, words: Sequence[tuple[str, int]], place: int) -> None:
        self.whole = (" ".join(word for word, _ in words), place)
        self.places = [its for _, its in words]


@dataclass
class Draft:
    source: str
    line_of: Callable[[int], int]
    title: str = "network"
    variables: dict[str, Variable] = field(default_factory=dict)
    definitions: dict[str, NodeDefinition] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    saved_tables: list[str] = field(default_factory=list)
    """Variables whose table may be older than the equation beside it."""

    def error(self, place: int, problem: str) -> InputError:
        return InputError(f"{self.source}, line {max(1, self.line_of(place))}: {problem}")

    def unsupported(self, place: int, name: str, what: str) -> InputError:
        return self.error(
            place,
            f'"{shorten(name)}" {what}, which is not supported. bedside reads discrete variables '
            "with tables, decisions and utilities.",
        )

    def no_table(self, place: int, name: str, what: str) -> InputError:
        return self.error(
            place,
            f'"{shorten(name)}" has {what} and no table, which is not supported. Have the program '
            "that made it turn that into a table, and save it again.",
        )

    def bounds(self, words: Sequence[str], place: int, may_fall: bool = False) -> list[float]:
        cuts = list(map(_number, words))
        rising = cuts[::-1] if may_fall and cuts[0] > cuts[-1] else cuts
        if len(cuts) < 2 or not all(low <= high for low, high in pairwise(rising)):
            raise self.error(place, "the bounds of the intervals must be numbers, in order.")
        return cuts

    def declare(self, variable: Variable) -> None:
        name, place = shorten(variable.name), variable.place
        if not name:
            raise self.error(place, "a variable has no name.")
        if variable.name in self.variables:
            raise self.error(place, f'"{name}" is declared twice. Remove or rename one.')
        if variable.kind != "utility" and not (variable.states and all(variable.states)):
            raise self.error(place, f'"{name}" needs a name for each of its states.')
        if twice := _repeated(variable.states):
            raise self.error(place, f'"{name}" lists the state {listing(twice)} twice.')
        if kept := _property(variable, "cuts"):
            variable.cuts = self.bounds(kept, place)
        if variable.cuts and len(variable.cuts) != len(variable.states) + 1:
            raise self.error(
                place,
                f'"{name}" has {counted(len(variable.states), "state")}, but bounds for '
                f"{counted(len(variable.cuts) - 1, 'interval')}.",
            )
        if len(self.variables) == MOST_VARIABLES:
            raise self.error(place, f"a network may have at most {MOST_VARIABLES:,} variables.")
        self.variables[variable.name] = variable

    def define(self, definition: NodeDefinition) -> None:
        child, place = shorten(definition.child), definition.place
        if definition.child in self.definitions:
            raise self.error(place, f'"{child}" has a second table. Remove one.')
        if twice := _repeated(definition.parents):
            raise self.error(place, f'"{child}" lists the parent {listing(twice)} twice.')
        decided = definition.child in self.variables and self._is(definition.child, "decision")
        untabled = decided or definition.strengths or definition.weighted_sum
        most = MOST_PARENTS_WITHOUT_A_TABLE if untabled else MOST_PARENTS
        if len(definition.parents) > most:
            raise self.error(place, f'"{child}" has more than the limit of {most:,} parents.')
        self.definitions[definition.child] = definition

    def network(self) -> Network:
        self._check_names_and_size()
        variables = [its for its in self.variables.values() if its.kind != "utility"]
        nodes = variables + [its for its in self.variables.values() if its.kind == "utility"]
        number = {its.name: index for index, its in enumerate(nodes)}
        definitions = [self.definitions[name] for name in number]
        parents = tuple(tuple(number[name] for name in item.parents) for item in definitions)
        if cycle := find_cycle(parents):
            path = " → ".join(shorten(definitions[node].child) for node in cycle)
            raise self.error(
                max(definitions[node].place for node in cycle),
                f"the arcs form a cycle, {shorten(path, 400)}. Remove or reverse one of them.",
            )
        names, states = self._original_spelling(variables)
        arbitrary = {
            (number[parent], number[variable.name])
            for variable in variables
            for parent in self._arbitrary_parents(variable)
        }
        tables = tuple(map(self._distribution, definitions[: len(variables)]))
        order = topological_order(parents)
        decisions = tuple(node for node in order if nodes[node].kind == "decision")
        utilities = self._utilities([nodes[node] for node in order], number)
        if any(a not in ancestors(parents, b) for a, b in pairwise(decisions)):
            self.notes.append(
                "No path of arcs runs through all the decisions, so their order is assumed: "
                f"{listing(names[node] for node in decisions)}. An arc between them settles it."
            )
        if self.saved_tables:
            self.notes.append(
                f"For {listing(self.saved_tables)} the saved table was read, not the equation. "
                "If the equation has changed since, make the table again."
            )
        counts = {v: self._counts(its) for v, its in enumerate(variables) if _property(its, "rows")}
        labels = [" ".join(_property(its, "label") or its.label.split()) for its in variables]
        return Network(
            names,
            states,
            parents[: len(variables)],
            tables,
            frozenset(arbitrary),
            self.title,
            labels={v: label for v, label in enumerate(labels) if label not in ("", names[v])},
            state_labels={v: its for v, its in enumerate(map(_state_labels, variables)) if its},
            cuts={v: tuple(its.cuts) for v, its in enumerate(variables) if its.cuts},
            decisions=decisions,
            utilities=utilities,
            notes=tuple(self.notes),
            counts=counts,
        )

    def _counts(self, variable: Variable) -> Integers:
        words = _property(variable, "rows")
        shape = self._sizes([*self.definitions[variable.name].parents, variable.name])
        if len(words) != math.prod(shape) or not all(w.isdecimal() and len(w) < 13 for w in words):
            raise self.error(
                variable.place,
                f'the property "rows" of "{shorten(variable.name)}" does not give a count for each '
                "probability. If the table was edited, remove the property.",
            )
        return np.array(list(map(int, words))).reshape(shape)

    def _is(self, name: str, kind: Kind) -> bool:
        return self.variables[name].kind == kind

    def _sizes(self, names: Sequence[str]) -> list[int]:
        return [len(self.variables[name].states) for name in names]

    def _check_names_and_size(self) -> None:
        if all(its.kind == "utility" for its in self.variables.values()):
            raise self.error(0, "the file declares no variables. Give a Bayesian network.")
        cells = 0
        for child, definition in self.definitions.items():
            if unknown := [n for n in [*definition.parents, child] if n not in self.variables]:
                raise self.error(
                    definition.place,
                    f"{listing(unknown[:1])} is not declared. "
                    f"The variables are {listing(self.variables)}.",
                )
            for parent in definition.parents:
                if self._is(parent, "utility") != definition.weighted_sum:
                    what = f'has the {self.variables[parent].kind} node "{shorten(parent)}"'
                    raise self.unsupported(definition.place, child, f"{what} as a parent")
            *shape, size = self._sizes([*definition.parents, child])
            if definition.strengths:
                cells += (sum(shape) + 1) * size**2
            elif not (self._is(child, "decision") or definition.weighted_sum):
                cells += math.prod(shape) * max(size, 1)
            if cells > MOST_PROBABILITIES:
                raise self.error(
                    definition.place,
                    f"the tables pass the limit of {MOST_PROBABILITIES:,} probabilities.",
                )
        for name, variable in self.variables.items():
            if variable.kind == "decision":
                self.definitions.setdefault(name, NodeDefinition(name, [], variable.place))
                continue
            its = self.definitions.get(name)
            if not (its and (its.whole or its.rows or its.default or its.results)):
                what = "table" if variable.kind == "utility" else "probability table"
                raise self.error((its or variable).place, f'"{shorten(name)}" has no {what}.')

    def _original_spelling(
        self, variables: Sequence[Variable]
    ) -> tuple[tuple[str, ...], tuple[tuple[str, ...], ...]]:
        spelt: dict[str, tuple[str, ...]] = {}
        for variable in variables:
            name, *states = _property(variable, "spelling") or [variable.name, *variable.states]
            if name in spelt or not len(set(states)) == len(states) == len(variable.states):
                raise self.error(
                    variable.place,
                    f'the property "spelling" of "{shorten(variable.name)}" does not give a name '
                    "of its own and one for each state. Correct it or remove it.",
                )
            spelt[name] = tuple(states)
        return tuple(spelt), tuple(spelt.values())

    def _utilities(self, order: Sequence[Variable], number: dict[str, int]) -> tuple[Utility, ...]:
        """Each is scaled by the weight that it has in the sums that take it in."""
        weights: dict[str, float] = {}
        found = []
        for node in (its for its in reversed(order) if its.kind == "utility"):
            definition = self.definitions[node.name]
            parents = definition.parents
            shape = [len(parents)] if definition.weighted_sum else self._sizes(parents)
            with np.errstate(over="ignore", invalid="ignore"):
                values = weights.get(node.name, 1.0) * self._whole(definition, math.prod(shape))
            if not (np.abs(values) <= LARGEST_UTILITY).all():
                raise self.error(definition.place, "the weights make these utilities too large.")
            if definition.weighted_sum:
                for parent, weight in zip(parents, values.tolist(), strict=True):
                    weights[parent] = weights.get(parent, 0.0) + weight
            else:
                family = tuple(number[parent] for parent in parents)
                label = " ".join(node.label.split())
                found.append(Utility(node.name, family, values.reshape(shape), label))
        return tuple(sorted(found, key=lambda utility: number[utility.name]))

    def _distribution(self, definition: NodeDefinition) -> Floats | NoisyMax:
        states = self.variables[definition.child].states
        if self._is(definition.child, "decision"):
            return np.full(len(states), 1 / len(states))
        if definition.strengths:
            return self._noisy(definition, *definition.strengths)
        if definition.results is None:
            return self._table(definition)
        shape = self._sizes(definition.parents)
        if len(definition.results) != math.prod(shape):
            raise self.error(
                definition.results[0][1],
                f"there should be {counted(math.prod(shape), 'state')} here, "
                f"not {len(definition.results):,}.",
            )
        own = NodeDefinition("", [definition.child], definition.place)
        codes = [{state: code for code, state in enumerate(states)}]
        results = [self._row_number(own, codes, [text], at) for text, at in definition.results]
        return np.equal.outer(results, range(len(states))).astype(float).reshape(*shape, -1)

    def _noisy(self, definition: NodeDefinition, strengths: str, place: int) -> NoisyMax:
        *shape, size = self._sizes([*definition.parents, definition.child])
        rows = self._whole(definition, (sum(shape) + 1) * size).reshape(-1, size)
        totals = rows.sum(axis=1, keepdims=True)
        child = shorten(definition.child)
        for row in np.flatnonzero(np.abs(totals - 1) > ROW_TOLERANCE + 1e-12)[:1]:
            raise self.error(
                (definition.whole or ("", place))[1],
                f'row {row + 1} of the parameters of "{child}" adds up to {totals[row, 0]:.6g}, '
                "not 1. Correct it.",
            )
        rows /= totals
        words, causes, start = strengths.split(), [], 0
        for count in shape:
            row_of = {word: row for row, word in enumerate(words[start : start + count], start)}
            if len(words) != sum(shape) or row_of.keys() != set(map(str, range(count))):
                raise self.error(
                    place, f'the strengths of "{child}" must number each parent\'s states once.'
                )
            causes.append(rows[[row_of[str(state)] for state in range(count)]])
            start += count
        return NoisyMax(tuple(causes), rows[-1])

    def _whole(self, definition: NodeDefinition, count: int) -> Floats:
        text, place = definition.whole or ("", definition.place)
        utility = self._is(definition.child, "utility")
        return np.array(self._numbers(text, count, place, definition.places, utility))

    def _arbitrary_parents(self, variable: Variable) -> list[str]:
        marked = _property(variable, "arbitrary_parents")
        if strangers := set(marked) - set(self.definitions[variable.name].parents):
            raise self.error(
                variable.place,
                f"{listing(sorted(strangers))} is marked as an arbitrary parent of "
                f'"{shorten(variable.name)}", but is not a parent. Correct the property.',
            )
        return marked

    def _table(self, definition: NodeDefinition) -> Floats:
        states = [self.variables[name].states for name in definition.parents]
        shape = [len(its) for its in states]
        size = len(self.variables[definition.child].states)
        rows = np.zeros((math.prod(shape), size))
        places = np.full(len(rows), -1)
        if definition.whole:
            numbers = self._whole(definition, rows.size)
            rows[:] = (
                numbers.reshape(size, -1).T if definition.child_first else numbers.reshape(-1, size)
            )
            known = len(definition.places) == rows.size
            places[:] = definition.places[::size] if known else definition.whole[1]
            if definition.ones_are_even and size > 1 and (ones := (rows == 1).all(axis=1)).any():
                rows[ones] = 1 / size
                self.notes.append(
                    f'The table of "{shorten(definition.child)}" has {counted(ones.sum(), "row")} '
                    "of ones, which Hugin leaves where nothing was entered. Each state was given "
                    "the same chance there."
                )
        codes = [{state: code for code, state in enumerate(its)} for its in states]
        for given, text, place in definition.rows:
            row = self._row_number(definition, codes, given, place)
            if places[row] >= 0:
                raise self.error(place, f"the row ({', '.join(given)}) is given twice.")
            rows[row], places[row] = self._numbers(text, size, place), place
        if definition.default:
            text, place = definition.default
            rows[places < 0] = self._numbers(text, size, place)
            places[places < 0] = place

        def describe(row: int) -> str:
            given = zip(definition.parents, states, np.unravel_index(row, shape), strict=True)
            condition = ", ".join(f"{name}={its[code]}" for name, its, code in given)
            return f'"{shorten(definition.child)}"' + (f" given {condition}" if condition else "")

        for row in np.flatnonzero(places < 0)[:1]:
            raise self.error(definition.place, f"the row of {describe(row)} is missing. Add it.")
        totals = rows.sum(axis=1)
        for row in np.flatnonzero(np.abs(totals - 1) > ROW_TOLERANCE + 1e-12)[:1]:
            raise self.error(
                places[row],
                f"the probabilities of {describe(row)} add up to {totals[row]:.6g}, not 1. "
                "Correct them.",
            )
        return (rows / totals[:, None]).reshape(*shape, size)

    def _row_number(
        self, definition: NodeDefinition, codes: list[dict[str, int]], given: list[str], place: int
    ) -> int:
        if len(given) != len(codes):
            raise self.error(
                place,
                f'the row names {counted(len(given), "state")}, but "{shorten(definition.child)}" '
                f"has {counted(len(codes), 'parent')}.",
            )
        row = 0
        for parent, its, state in zip(definition.parents, codes, given, strict=True):
            if state not in its:
                raise self.error(
                    place,
                    f'"{shorten(parent)}" has no state "{shorten(state)}". '
                    f"Its states are {listing(its)}.",
                )
            row = row * len(its) + its[state]
        return row

    def _numbers(
        self, text: str, count: int, place: int, places: Sequence[int] = (), utility: bool = False
    ) -> list[float]:
        low, high = (-LARGEST_UTILITY, LARGEST_UTILITY) if utility else (0, 1 + ROW_TOLERANCE)
        numbers: list[float] = []
        for word in text.replace(",", " ").split():
            if not low <= (value := _number(word)) <= high:
                raise self.error(
                    places[len(numbers)] if len(numbers) < len(places) else place,
                    f'"{shorten(word)}" is not '
                    + ("a finite number." if utility else "a probability from 0 to 1."),
                )
            numbers.append(value)
        if len(numbers) != count:
            raise self.error(
                place, f"there should be {counted(count, 'number')} here, not {len(numbers):,}."
            )
        return numbers


def properties(
    network: Network,
    variable: int,
    names: Sequence[str],
    states: Sequence[str],
    labelled: bool = False,
) -> list[str]:
    """What a file must add to a variable that it writes with these names and states, and
    perhaps with its label."""
    spelling = [network.names[variable], *network.states[variable]]
    marked = [names[p] for p in network.parents[variable] if (p, variable) in network.arbitrary]
    values = {
        "spelling": spelling if spelling != [names[variable], *states] else [],
        "arbitrary_parents": marked,
        "cuts": list(map(repr, map(float, network.cuts.get(variable, ())))),
        "label": [] if labelled else network.labels.get(variable, "").split(),
        "rows": list(map(str, np.ravel(network.counts.get(variable, ())).tolist())),
        "titles": list(network.state_labels.get(variable, ())),
    }
    return [
        f"{key} = {' '.join(quote(item, safe='') for item in items)}"
        for key, items in values.items()
        if items
    ]


def _property(variable: Variable, key: str) -> list[str]:
    for text in variable.properties:
        name, _, value = text.strip().strip('"').partition("=")
        if name.strip() == key:
            return [unquote(item) for item in value.split()]
    return []


def _state_labels(variable: Variable) -> tuple[str, ...]:
    given = _property(variable, "titles") or variable.state_labels
    if len(given) != len(variable.states):
        return ()
    labels = [a.strip() or b for a, b in zip(given, variable.states, strict=True)]
    return () if labels == variable.states or _repeated(labels) else tuple(labels)


def _number(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        return math.nan


def _repeated(items: Sequence[str]) -> list[str]:
    return [item for item, count in Counter(items).items() if count > 1][:1]
