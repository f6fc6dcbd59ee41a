"""GeNIe's and SMILE's .xdsl."""

from collections.abc import Sequence
from xml.sax.saxutils import escape, quoteattr

import numpy as np

from bedside.errors import printable, shorten
from bedside.networks import writing, xml_tree
from bedside.networks.draft import Draft, Kind, NodeDefinition, Variable, properties
from bedside.networks.model import Network, interval_names
from bedside.networks.noisy import NoisyMax
from bedside.networks.xml_tree import Element

_NODES: dict[str, tuple[Kind, set[str]]] = {
    "CPT": ("chance", {"PROBABILITIES"}),
    "DETERMINISTIC": ("chance", {"RESULTINGSTATES"}),
    "NOISYMAX": ("chance", {"STRENGTHS", "PARAMETERS"}),
    "DECISION": ("decision", set()),
    "UTILITY": ("utility", {"UTILITIES"}),
    "MAU": ("utility", {"WEIGHTS"}),
}
_IN_ANY_NODE = {"STATE", "PARENTS", "INTERVALS", "PROPERTY", "DOCUMENTATION", "COMMENT"}
# A browser may add an empty <script> to a file that it saves.
_SECTIONS = {"NODES", "EXTENSIONS", "PROPERTIES", "CASES", "OBSERVATIONCOST", "SCRIPT"}


def parse(text: str, source: str) -> Network:
    draft = Draft(source, int)
    root = xml_tree.read(text, draft)
    draft.title = root.attributes.get("id") or "network"
    for section in root.children:
        if section.tag not in _SECTIONS:
            what = "a dynamic network" if section.tag == "DYNAMIC" else "this section"
            raise draft.error(section.line, f"{_tag(section)}: {what} is not supported.")
        if section.tag == "OBSERVATIONCOST":
            draft.notes.append("The file's observation costs are not used. Give them as --costs.")
    labels = {
        node.attributes.get("id"): " ".join(node.texts("NAME"))
        for section in root.all("EXTENSIONS")
        for node in section.below("NODE")
    }
    for node in root.only("nodes", draft).children:
        variable = _variable(node, draft)
        variable.label = labels.get(variable.name, "")
        draft.declare(variable)
        draft.define(_definition(node, variable, draft))
    return draft.network()


def _tag(element: Element) -> str:
    return f"<{shorten(element.tag.lower())}>"


def _variable(node: Element, draft: Draft) -> Variable:
    name = node.attributes.get("id", "")
    if node.tag not in _NODES:
        raise draft.unsupported(node.line, name, f"is a node of the type {_tag(node)}")
    if node.attributes.get("dynamic", "normal") != "normal":
        raise draft.unsupported(node.line, name, "is part of a dynamic network")
    kind, own = _NODES[node.tag]
    for child in node.children:
        if child.tag not in own | _IN_ANY_NODE:
            raise draft.unsupported(child.line, name, f"holds {_tag(child)}")
    states = [state.attributes for state in node.all("STATE")]
    kept = [f"{its.attributes.get('id')} = {its.text}" for its in node.all("PROPERTY")]
    variable = Variable(name, [its.get("id", "") for its in states], node.line, kept, kind)
    variable.state_labels = [its.get("label", "") for its in states]
    for bounds in node.all("INTERVALS"):
        variable.cuts = draft.bounds(bounds.text.split(), bounds.line)
        if not any(variable.states):
            variable.states = interval_names(variable.cuts)
    return variable


def _definition(node: Element, variable: Variable, draft: Draft) -> NodeDefinition:
    def content(tag: str) -> tuple[str, int]:
        element = node.only(tag, draft)
        return element.text, element.line

    parents = content("parents")[0].split() if node.all("PARENTS") else []
    definition = NodeDefinition(variable.name, parents, node.line)
    if node.tag == "DETERMINISTIC":
        text, line = content("resultingstates")
        definition.results = [(state, line) for state in text.split()]
    elif node.tag == "NOISYMAX":
        definition.whole = content("parameters")
        definition.strengths = content("strengths") if parents else ("", node.line)
    elif node.tag != "DECISION":
        (tag,) = _NODES[node.tag][1]
        definition.whole = content(tag.lower())
        definition.weighted_sum = node.tag == "MAU"
    return definition


def write(network: Network) -> str:
    """Parents come before their children, as GeNIe demands."""
    names = writing.node_names(network)
    title = writing.identifier(network.title)
    nodes = [line for variable in network.order for line in _node(network, variable, names)]
    utilities = names[len(network) :]
    for name, utility in zip(utilities, network.utilities, strict=True):
        values = f"<utilities>{writing.numbers(utility.values)}</utilities>"
        nodes += _element("utility", name, [*_parents(utility.parents, names), values])
    labels = [network.labels.get(v, name) for v, name in enumerate(network.names)]
    labels += [utility.label or utility.name for utility in network.utilities]
    places = writing.positions(network)
    if len(utilities) > 1:
        names = writing.distinct([*names, "total_utility"], str)
        labels.append("Total utility")
        places.append((40, max(y for _, y in places) + 100))
        weights = f"<weights>{' '.join('1' * len(utilities))}</weights>"
        nodes += _element("mau", names[-1], [f"<parents>{' '.join(utilities)}</parents>", weights])
    drawn = []
    for name, label, (x, y) in zip(names, labels, places, strict=True):
        look = [
            f"<name>{escape(printable(label))}</name>",
            '<interior color="e5f6f7" /><outline color="000080" />',
            '<font color="000000" name="Arial" size="8" />',
            f"<position>{x} {y} {x + 110} {y + 50}</position>",
        ]
        drawn += _element("node", name, look)
    return "\n".join(
        [
            '<?xml version="1.0" encoding="UTF-8"?>',
            f'<smile version="1.0" id="{title}" numsamples="10000">',
            *["<nodes>", *nodes, "</nodes>", "<extensions>"],
            f'<genie version="1.0" app="bedside" name={quoteattr(printable(network.title))}>',
            *[*drawn, "</genie>", "</extensions>", "</smile>", ""],
        ]
    )


def _element(tag: str, name: str, lines: Sequence[str]) -> list[str]:
    return [f'  <{tag} id="{name}">', *(f"    {line}" for line in lines), f"  </{tag}>"]


def _parents(parents: Sequence[int], names: Sequence[str]) -> list[str]:
    return [f"<parents>{' '.join(names[parent] for parent in parents)}</parents>"] * bool(parents)


def _node(network: Network, variable: int, names: Sequence[str]) -> list[str]:
    states = writing.distinct(network.states[variable], writing.identifier)
    lines = [f'<state id="{state}" />' for state in states]
    lines += _parents(network.parents[variable], names)
    table = network.tables[variable]
    if variable in network.decisions:
        tag = "decision"
    elif isinstance(table, NoisyMax) and table.causes:
        tag = "noisymax"
        # The state that brings about nothing comes last.
        orders = [np.argsort(cause[:, -1], kind="stable") for cause in table.causes]
        rows = [cause[order] for cause, order in zip(table.causes, orders, strict=True)]
        lines.append(f"<strengths>{' '.join(map(str, np.concatenate(orders)))}</strengths>")
        lines.append(f"<parameters>{writing.numbers(np.vstack([*rows, table.leak]))}</parameters>")
    else:
        tag = "cpt"
        lines.append(f"<probabilities>{writing.numbers(network.table(variable))}</probabilities>")
    for text in properties(network, variable, names, states, labelled=True):
        key, _, value = text.partition(" = ")
        lines.append(f'<property id="{key}">{escape(value)}</property>')
    return _element(tag, names[variable], lines)
