"""Hugin's .net, which bnlearn, gRain, SamIam, UnBBayes and aGrUM also write."""

from collections.abc import Sequence

import numpy as np

from bedside.arrays import Floats
from bedside.errors import printable, shorten
from bedside.networks import blocks, writing
from bedside.networks.blocks import Block
from bedside.networks.draft import Draft, Kind, NodeDefinition, Variable, properties
from bedside.networks.model import Network, interval_names

_KINDS: dict[str, Kind] = {
    "node": "chance",
    "discrete node": "chance",
    "decision": "decision",
    "discrete decision": "decision",
    "utility": "utility",
}
_KEYWORDS = (
    "net class node discrete continuous decision utility function instance temporal potential"
)
_OURS = "bedside_"


def parse(text: str, source: str) -> Network:
    file, draft = blocks.read(text, source, r"%[^\n]*+")
    classes = [block for block in file.blocks if block.words[:1] == ["class"]]
    if classes and len(file.blocks) > 1:
        raise draft.error(classes[-1].place, "a network of several classes is not supported.")
    if classes:
        file, draft.title = classes[0], classes[0].words[-1]
    potentials = []
    for block in file.blocks:
        block.check_once("states state_values subtype data", draft)
        if block.words == ["net"]:
            draft.title = block.text("name") or "network"
        elif block.words[:1] == ["potential"]:
            potentials.append(block)
        else:
            draft.declare(_variable(block, draft))
        for inner in block.blocks:
            raise draft.error(inner.place, 'a "}" is missing before this line.')
    for block in potentials:
        draft.define(_definition(block, draft))
    return draft.network()


def _variable(block: Block, draft: Draft) -> Variable:
    *kind, name = block.words or [""]
    if kind[:1] == ["instance"]:
        raise draft.unsupported(block.place, block.words[1], "is an instance of a class")
    if kind and kind[0] in _KEYWORDS.split() and " ".join(kind) not in _KINDS:
        what = shorten(" ".join(word for word in kind if word != "node"))
        raise draft.unsupported(block.place, name, f"is a {what} node")
    if " ".join(kind) not in _KINDS:
        raise draft.error(
            block.place,
            'expected "node", "decision", "utility" or "potential", but found '
            f'"{shorten(" ".join(block.words))}".',
        )
    ours = [key for key in block.fields if key.startswith(_OURS)]
    kept = [f"{key.removeprefix(_OURS)} = {block.text(key)}" for key in ours]
    variable = Variable(name, block.texts("states"), block.place, kept, _KINDS[" ".join(kind)])
    variable.label = block.text("label")
    unnamed = block.texts("state_values")
    if block.text("subtype") == "interval" and unnamed:
        variable.cuts = draft.bounds(unnamed, block.fields["state_values"].place)
        unnamed = interval_names(variable.cuts)
    elif block.text("subtype") == "boolean":
        unnamed = ["false", "true"]
    if len(unnamed) == len(variable.states):
        variable.states = [a or b for a, b in zip(variable.states, unnamed, strict=True)]
    variable.states = variable.states or unnamed
    return variable


def _definition(block: Block, draft: Draft) -> NodeDefinition:
    family = [token for token in block.heading[1:] if token.sign in ("", "|")]
    if not family or family[0].sign:
        raise draft.error(block.place, "this potential does not name its variable.")
    child = family[0].text
    if len(family) > 1 and not family[1].sign:
        raise draft.unsupported(block.place, child, "shares its potential with another variable")
    definition = NodeDefinition(child, [token.text for token in family[2:]], block.place)
    if child in draft.variables and draft.variables[child].kind == "decision":
        return definition
    if "data" in block.fields:
        data = block.fields["data"]
        definition.list_numbers([token[:2] for token in data.items], data.place)
        definition.ones_are_even = True
        if block.texts("model_data"):
            draft.saved_tables.append(child)
    elif "model_data" in block.fields:
        raise draft.no_table(block.place, child, "an expression (model_data)")
    return definition


def write(network: Network) -> str:
    names = writing.node_names(network, _name)
    places = writing.positions(network)
    top = max(y for _, y in places)

    def node(kind: str, number: int, label: str, fields: Sequence[str] = ()) -> list[str]:
        x, y = places[number]
        own = [f"label = {_quoted(label)}", f"position = ({x} {top - y})", *fields]
        return [f"{kind} {names[number]}", "{", *(f"  {text};" for text in own), "}"]

    def potential(number: int, parents: Sequence[int], table: Floats | None) -> list[str]:
        given = f" | {' '.join(names[parent] for parent in parents)}" if parents else ""
        data = [] if table is None else [f"  data = {_nested(np.atleast_1d(table))};"]
        return [f"potential ( {names[number]}{given} )", "{", *data, "}"]

    nodes = ["net", "{", "  node_size = (110 50);", "}"]
    potentials = []
    for variable, name in enumerate(network.names):
        # Other readers split a list of states at blanks and brackets, even inside quotes.
        states = writing.distinct(network.states[variable], _state)
        fields = [f"states = ({' '.join(map(_quoted, states))})"]
        for text in properties(network, variable, names, states, labelled=True):
            key, _, value = text.partition(" = ")
            fields.append(f"{_OURS}{key} = {_quoted(value)}")
        decided = variable in network.decisions
        label = network.labels.get(variable, name)
        nodes += node("decision" if decided else "node", variable, label, fields)
        table = None if decided else network.table(variable)
        potentials += potential(variable, network.parents[variable], table)
    for number, utility in enumerate(network.utilities, len(network)):
        nodes += node("utility", number, utility.label or utility.name)
        potentials += potential(number, utility.parents, utility.values)
    return "\n".join([*nodes, *potentials, ""])


def _name(name: str) -> str:
    name = writing.identifier(name)
    return f"{name}_" if name in _KEYWORDS.split() else name


def _state(state: str) -> str:
    return "".join(letter if letter.isalnum() or letter in "<>=+-./" else "_" for letter in state)


def _quoted(text: str) -> str:
    return '"' + printable(text).replace("\\", "\\\\").replace('"', '\\"') + '"'


def _nested(table: Floats) -> str:
    inner = writing.numbers(table) if table.ndim == 1 else "\n    ".join(map(_nested, table))
    return f"({inner})"
