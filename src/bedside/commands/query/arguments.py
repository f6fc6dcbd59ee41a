"""Findings, interventions and costs, as users type them."""

import os
import re
from collections.abc import Iterator, Mapping

from bedside.commands.query.options import Assignments
from bedside.errors import InputError, listing, shorten
from bedside.networks.intervals import typed_number
from bedside.networks.model import Network, match
from bedside.studies.lists import Names, listed, number
from bedside.tables import Origin, Source, read_table


def read_findings(network: Network, typed: Assignments | None, option: str) -> dict[int, int]:
    findings: dict[int, int] = {}
    for name, value in _pairs(network, typed, option, "VARIABLE=STATE"):
        variable = network.variable(name, option)
        state = network.state(variable, value, option)
        if findings.setdefault(variable, state) != state:
            both = [network.states[variable][code] for code in (findings[variable], state)]
            raise InputError(f'{option} sets "{name}" to both {listing(both)}. Keep one.')
    return findings


def read_variables(network: Network, names: Names | None, option: str) -> list[int]:
    typed = [names] if isinstance(names, str) and names in network.numbers else listed(names)
    return list(dict.fromkeys(network.variable(name, option) for name in typed))


def read_costs(
    network: Network, typed: "Assignments | Source | None"
) -> tuple[dict[int, float], list[Origin]]:
    """From `test=cost` pairs, or from a table with the tests and their costs."""
    inline = isinstance(typed, str) and "=" in typed and not os.path.exists(typed)
    origins = []
    if typed is None or inline or isinstance(typed, Mapping | list | tuple):
        pairs = _pairs(network, typed, "--costs", "TEST=COST")  # type: ignore[arg-type]
        rows = [(name, number(cost, "--costs"), "--costs") for name, cost in pairs]
    else:
        table = read_table(typed)
        if len(table.names) != 2:
            raise InputError(
                f"--costs: {table.origin.name} must have two columns, the test and its cost, "
                f"and has {listing(table.names)}."
            )
        if network.find(table.names[0]) is not None and table.names[1][:1].isdigit():
            raise InputError(
                f'--costs: {table.origin.name} needs a first line such as "test,cost".'
            )
        names, amounts = table.text(table.names[0]).fill_null(""), table.numbers(table.names[1])
        rows = [(names[row], float(amounts[row]), table.where(row)) for row in range(table.rows)]
        origins.append(table.origin)
    costs: dict[int, float] = {}
    for name, cost, place in rows:
        if not (cost >= 1e-12 or (cost == 0 and network.decisions)):
            raise InputError(
                f'{place}: "{name}" needs a cost above 0. Give free tests a small one.'
            )
        if costs.setdefault(network.variable(name, place), cost) != cost:
            raise InputError(f'{place}: "{name}" has two costs. Keep one.')
    return costs, origins


def _pairs(
    network: Network, typed: Assignments | None, option: str, form: str
) -> Iterator[tuple[str, str]]:
    if isinstance(typed, Mapping):
        yield from ((str(name), str(value)) for name, value in typed.items() if value is not None)
        return
    for text in [typed] if isinstance(typed, str) else typed or []:
        # Names and states may hold commas and equals signs, as in CO2Report=>=7.5.
        for item in [text] if _known_pair(network, text) else listed(text):
            name, sign, value = item.partition("=")
            known = _known_pair(network, item)
            if not (sign or known):
                raise InputError(f'{option}: write "{shorten(item)}" as {form}.')
            yield known or (name.strip(), value.strip())


def _known_pair(network: Network, text: str) -> tuple[str, str] | None:
    for at in [at for at, letter in enumerate(text[:500]) if letter == "="]:
        name, value = text[:at].strip(), text[at + 1 :].strip()
        variable = network.find(name)
        if variable is None:
            continue
        if match(value, network.states[variable]) is not None or typed_number(value) is not None:
            return name, value
    # A state such as >=50 needs no sign of its own.
    if found := re.fullmatch(r"([^<>]+)([<>].*)", text):
        name, value = found[1].strip(), found[2].replace(" ", "")
        if (variable := network.find(name)) is not None:
            states = network.states[variable]
            if (state := match(value, [its.replace(" ", "") for its in states])) is not None:
                return name, states[state]
    return None
