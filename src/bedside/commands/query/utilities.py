"""--utilities: a table that adds a decision, and what its outcomes are worth, to a network."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bedside.errors import InputError, in_words, listing
from bedside.networks.draft import LARGEST_UTILITY
from bedside.networks.model import Network, Utility, match
from bedside.networks.writing import distinct
from bedside.tables import Table

MOST_CELLS = 100_000
_VALUES = ("value", "utility", "values", "utilities", "payoff", "qaly", "qalys")
ACTIONS = ("action", "actions", "decision")
_STATES = ("state", "states", "outcome")
_REMARKS = ("note", "comment", "remark", "source", "reference", "reason", "description")
_CHANCES = ("p", "prob", "probability", "prior", "prevalence", "chance", "risk")
_ANY = ("*", "otherwise")
_FORM = 'Give it the columns "action", "state" and "value".'


@dataclass(frozen=True)
class _UtilityEntry:
    action: str
    states: Sequence[str]
    value: float
    where: str


def with_utilities(
    network: Network, table: Table, target: int | None
) -> tuple[Network, int | None]:
    """The diagram, and the target, which by default is the one variable that the table is about."""
    if network.utilities:
        raise InputError("--utilities: this network has utilities of its own. Leave it out.")
    heading, columns, entries = _entries(network, table)
    if not entries:
        raise InputError(f"--utilities: {table.origin.name} has no rows. {_FORM}")
    network, decision = _with_decision(network, heading, entries)
    variables, entries = _variables(network, columns, entries, target)
    family = [decision, *variables]
    shape = [network.sizes[variable] for variable in family]
    if len(set(family)) < len(family) or np.prod(shape, dtype=float) > MOST_CELLS:
        raise InputError(
            f"--utilities: {table.origin.name} must name each variable once, and may cover at "
            f"most {MOST_CELLS:,} combinations of states."
        )
    values, exactness = np.full(shape, np.nan), np.full(shape, -1)
    for entry in sorted(entries, key=lambda entry: -sum(map(_is_any, entry.states))):
        if not abs(entry.value) <= LARGEST_UTILITY:
            raise InputError(f'{entry.where}: "{entry.action}" needs a value, as a finite number.')
        at = tuple(
            slice(None)
            if _is_any(text) and match(text, network.states[variable]) is None
            else network.state(variable, text, entry.where)
            for variable, text in zip(family, [entry.action, *entry.states], strict=True)
        )
        named = sum(isinstance(state, int) for state in at)
        if ((exactness[at] == named) & (values[at] != entry.value)).any():
            raise InputError(
                f'{entry.where}: another row gives "{entry.action}" a different value in this '
                "state. Keep one."
            )
        values[at], exactness[at] = entry.value, named
    for gap in np.argwhere(np.isnan(values))[:1].tolist():
        spelt = network.spell(dict(zip(family, gap, strict=True)))
        raise InputError(
            f"--utilities: {table.origin.name} has no value for "
            f"{in_words(f'{name}={state}' for name, state in spelt.items())}. Add its row, or one "
            'with the state "*" for all that are not listed.'
        )
    utility = Utility(distinct([*network.names, "value"], str)[-1], tuple(family), values)
    only = variables[0] if len(variables) == 1 else None
    return replace(network, utilities=(utility,)), only if target is None else target


def _is_any(text: str) -> bool:
    return text.lower() in _ANY


def _entries(network: Network, table: Table) -> tuple[str, list[str], list[_UtilityEntry]]:
    """The heading of the actions, those of the states, and the values; from rows or a grid."""

    def among(known: Sequence[str]) -> list[str]:
        return [name for name in table.names if name.strip().lower() in known]

    def cells(name: str) -> list[str]:
        # "none" and "NA" are actions and states here, not gaps.
        return [(cell or "").strip() for cell in typed[name].cast(str)]

    typed, rows = table.as_typed(), range(table.rows)
    first, *others = table.names
    if valued := among(_VALUES)[-1:]:
        rest = [name for name in table.names if name not in valued]
        columns = [
            name for name in rest if network.find(name) is not None or name in among(_STATES)
        ]
        actions = among(ACTIONS) or [name for name in rest if name not in columns] or rest
        if len(rest) == 2 and len(columns) < 2:
            columns = rest
        if columns := [name for name in columns if name != actions[0]]:
            _refuse_strangers(table, [actions[0], *columns, *valued])
            states = zip(*map(cells, columns), strict=True)
            places, values = map(table.where, rows), table.numbers(valued[0]).tolist()
            return (
                actions[0],
                columns,
                list(map(_UtilityEntry, cells(actions[0]), states, values, places)),
            )
    elif others and all(table.kind(name) != "text" for name in others):
        if chances := among(_CHANCES):
            raise InputError(
                f"--utilities: {listing(chances)} in {table.origin.name} would count as an action. "
                "Remove it: the probabilities come from the network."
            )
        by_action = first in among(ACTIONS)
        entries = [
            _UtilityEntry(
                own if by_action else name, [name if by_action else own], value, table.where(row)
            )
            for name in others
            for row, own, value in zip(rows, cells(first), table.numbers(name), strict=True)
        ]
        return "action", ["state" if by_action else first], entries
    raise InputError(f"--utilities: {table.origin.name} has {listing(table.names)}. {_FORM}")


def _refuse_strangers(table: Table, used: Sequence[str]) -> None:
    others = (name for name in table.names if name not in used)
    if left := [name for name in others if name.strip().lower().rstrip("s") not in _REMARKS]:
        raise InputError(
            f"--utilities: the network has no variable for {listing(left)} in "
            f'{table.origin.name}. Correct the heading, or call it "note".'
        )


def _with_decision(
    network: Network, heading: str, entries: Sequence[_UtilityEntry]
) -> tuple[Network, int]:
    for entry in entries:
        if not entry.action:
            raise InputError(f"{entry.where}: the action is empty. Name it in every row.")
    actions: list[str] = []
    for action in dict.fromkeys(entry.action for entry in entries):
        actions += [action] if match(action, actions) is None else []
    variable = network.find(heading)
    if network.decisions:
        if variable in network.decisions or len(network.decisions) == 1:
            return network, variable if variable in network.decisions else network.decisions[0]
        names = listing(network.names[decision] for decision in network.decisions)
        raise InputError(f"--utilities: head the actions with the name of a decision: {names}.")
    if variable is None:
        if not 2 <= len(actions) <= 100:
            raise InputError(f"--utilities needs 2 to 100 actions, and has {listing(actions)}.")
        variable = len(network)
        network = replace(
            network, names=(*network.names, heading), states=(*network.states, tuple(actions))
        )
    elif any(variable in arc for arc in network.arbitrary):
        raise InputError(
            f'--utilities: the data left open whether "{heading}" is a cause or an effect, so it '
            "cannot be a decision. Settle that with --require or --tier in `discover`."
        )
    else:
        note = f'"{heading}" is taken as a decision, so every arc from it is read as a cause.'
        network = replace(network, notes=(*network.notes, note))
    even = np.full(network.sizes[variable], 1 / network.sizes[variable])
    parents = (*network.parents[:variable], (), *network.parents[variable + 1 :])
    tables = (*network.tables[:variable], even, *network.tables[variable + 1 :])
    counts = {v: its for v, its in network.counts.items() if v != variable}
    network = replace(network, parents=parents, tables=tables, counts=counts)
    return replace(network, decisions=(variable,)), variable


def _variables(
    network: Network, columns: Sequence[str], entries: list[_UtilityEntry], target: int | None
) -> tuple[list[int], list[_UtilityEntry]]:
    """A column is headed by its variable, or its cells are VARIABLE=STATE, or it is the target's,
    or only one variable has its states."""
    if len(columns) > 1 or network.find(columns[0]) is not None:
        return [network.variable(name, "--utilities") for name in columns], entries
    typed = list(dict.fromkeys(e.states[0] for e in entries if not _is_any(e.states[0])))
    named = {
        network.find(text.partition("=")[0].strip()) if "=" in text else None for text in typed
    }
    if len(named) == 1 and (variable := named.pop()) is not None:
        bare = [replace(e, states=[e.states[0].split("=", 1)[-1].strip()]) for e in entries]
        return [variable], bare
    if target is not None:
        return [target], entries
    fitting = [
        variable
        for variable, states in enumerate(network.states)
        if variable not in network.decisions and all(match(t, states) is not None for t in typed)
    ]
    if len(fitting) != 1:
        raise InputError(
            f"--utilities: say whose states {listing(typed)} are. Pass --target, or head the "
            "column with the variable's name."
        )
    return fitting, entries
