"""XMLBIF 0.3, as Weka, JavaBayes, pgmpy and pyAgrum write it, with pyAgrum's decisions."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from xml.sax.saxutils import escape

from bedside.arrays import Floats
from bedside.errors import printable, shorten
from bedside.networks import xml_tree
from bedside.networks.draft import Draft, Kind, NodeDefinition, Variable, properties
from bedside.networks.model import Network
from bedside.networks.writing import distinct, numbers

_KINDS: dict[str, Kind] = {
    "nature": "chance",
    "chance": "chance",
    "discrete": "chance",
    "explanation": "chance",
    "decision": "decision",
    "utility": "utility",
}
_NUMBER = r"(-?(?:inf|\d+(?:\.\d*)?(?:e[+-]?\d+)?))"
_INTERVAL = re.compile(rf"([\[(]){_NUMBER};{_NUMBER}([\[\])])")


def parse(text: str, source: str) -> Network:
    draft = Draft(source, int)
    root = xml_tree.read(text, draft)
    networks = root.all("NETWORK")
    if len(networks) != 1:
        raise draft.error(root.line, "expected XMLBIF: a <BIF> element with one <NETWORK> in it.")
    draft.title = " ".join(networks[0].texts("NAME")) or "network"
    for element in networks[0].all("VARIABLE"):
        name, states = element.only("NAME", draft).text, element.texts("OUTCOME", "VALUE")
        kind = element.attributes.get("TYPE", "nature").lower()
        if kind not in _KINDS:
            raise draft.unsupported(element.line, name, f'has the type "{shorten(kind)}"')
        variable = Variable(name, states, element.line, element.texts("PROPERTY"), _KINDS[kind])
        variable.cuts = _cuts(states)
        for key, _, value in (text.partition("=") for text in variable.properties):
            if key.strip() == "description":
                variable.label = value.strip()
        draft.declare(variable)
    for element in networks[0].all("DEFINITION", "PROBABILITY"):
        child = element.only("FOR", draft).text
        definition = NodeDefinition(child, element.texts("GIVEN"), element.line)
        if child not in draft.variables or draft.variables[child].kind != "decision":
            table = element.only("TABLE", draft)
            definition.whole = (table.text, table.line)
        draft.define(definition)
    return draft.network()


def _cuts(states: Sequence[str]) -> list[float]:
    """aGrUM writes `[0;40[`. A round bracket at either end takes in all that lies beyond."""
    found = [its for state in states if (its := _INTERVAL.fullmatch(state))]
    if not found or len(found) < len(states) or any(a[3] != b[2] for a, b in pairwise(found)):
        return []
    if any(a[4] != "[" or b[1] != "[" for a, b in pairwise(found)):
        return []
    low = -math.inf if found[0][1] == "(" else float(found[0][2])
    high = math.inf if found[-1][4] == ")" else float(found[-1][3])
    return [low, *(float(its[2]) for its in found[1:]), high]


def write(network: Network) -> str:
    def tagged(tag: str, text: str) -> str:
        return f"  <{tag}>{escape(printable(text))}</{tag}>"

    def definition(name: str, parents: Sequence[int], table: Floats | None) -> list[str]:
        given = [tagged("GIVEN", names[parent]) for parent in parents]
        values = [] if table is None else [tagged("TABLE", numbers(table))]
        return ["<DEFINITION>", tagged("FOR", name), *given, *values, "</DEFINITION>"]

    lines = ['<?xml version="1.0" encoding="UTF-8"?>', '<BIF VERSION="0.3">', "<NETWORK>"]
    lines.append(tagged("NAME", network.title))
    names = [printable(name).strip() for name in network.names]
    utilities = distinct([*names, *(its.name for its in network.utilities)], str)[len(names) :]
    definitions = []
    for variable, name in enumerate(names):
        states = [printable(state).strip() for state in network.states[variable]]
        decided = variable in network.decisions
        lines += [f'<VARIABLE TYPE="{"decision" if decided else "nature"}">', tagged("NAME", name)]
        lines += [tagged("OUTCOME", state) for state in states]
        lines += [tagged("PROPERTY", text) for text in properties(network, variable, names, states)]
        lines.append("</VARIABLE>")
        table = None if decided else network.table(variable)
        definitions += definition(name, network.parents[variable], table)
    for name, utility in zip(utilities, network.utilities, strict=True):
        lines += ['<VARIABLE TYPE="utility">', tagged("NAME", name), tagged("OUTCOME", "0")]
        lines.append("</VARIABLE>")
        definitions += definition(name, utility.parents, utility.values)
    return "\n".join([*lines, *definitions, "</NETWORK>", "</BIF>", ""])
