"""Netica's .dne."""

import math
from bisect import bisect_right

from bedside.errors import listing, shorten
from bedside.networks import blocks
from bedside.networks.blocks import Block, Token
from bedside.networks.draft import MOST_STATES, Draft, Kind, NodeDefinition, Variable
from bedside.networks.model import Network, interval_names

_KINDS: dict[str, Kind] = {"NATURE": "chance", "DECISION": "decision", "UTILITY": "utility"}


def parse(text: str, source: str) -> Network:
    file, draft = blocks.read(text, source, r"//[^\n]*+|/\*.*?(?:\*/|\Z)")
    if [block.words[:1] for block in file.blocks] != [["bnet"]]:
        place = file.blocks[-1].place if file.blocks else 0
        raise draft.error(place, 'expected one "bnet NAME { ... };", and nothing after it.')
    (net,) = file.blocks
    draft.title = net.text("title") or net.words[-1]
    classes: dict[str, Block] = {}
    findings = []
    for block in net.blocks:
        if block.words[:2] == ["define", "node"] and len(block.words) > 2:
            classes[block.words[2]] = _inherit(block, block.heading[3:], classes, draft)
        if block.words[:1] != ["node"]:
            continue
        node = _inherit(block, block.heading[2:], classes, draft)
        node.check_once("kind discrete states levels parents probs functable", draft)
        if node.text("kind") in ("CONSTANT", "ASSUME"):
            continue
        variable = _variable(node, draft)
        draft.declare(variable)
        draft.define(_definition(node, variable, draft))
        if variable.kind != "utility" and node.fields.keys() & {"evidence", "likelihood", "value"}:
            findings.append(f"{variable.name}={node.text('evidence') or node.text('value')}")
    if findings:
        draft.notes.append(
            f"The findings saved in the file are not used: {listing(findings)}. Give any that "
            "hold for this patient."
        )
    return draft.network()


def _inherit(node: Block, names: list[Token], classes: dict[str, Block], draft: Draft) -> Block:
    inherited: dict[str, blocks.BlockField] = {}
    for name in (token for token in names if not token.sign):
        if name.text not in classes:
            raise draft.error(name.place, f'the class "{shorten(name.text)}" is not defined.')
        inherited |= classes[name.text].fields
    node.fields = inherited | node.fields
    return node


def _variable(node: Block, draft: Draft) -> Variable:
    name, kind = "".join(node.words[1:2]), node.text("kind") or "NATURE"
    if kind not in _KINDS:
        raise draft.unsupported(node.place, name, f"is of the kind {shorten(kind)}")
    if set(node.texts("delays")) - {"0"} or "persist" in node.fields:
        raise draft.unsupported(node.place, name, "has a time delay, as in a dynamic network")
    variable = Variable(name, [], node.place, kind=_KINDS[kind], label=node.text("title"))
    if kind == "UTILITY":
        return variable
    unnamed = node.texts("levels")
    if node.text("discrete") == "FALSE":
        if not unnamed:
            raise draft.unsupported(node.place, name, "is continuous and has no intervals")
        cuts = draft.bounds(unnamed, node.fields["levels"].place, may_fall=True)
        rising = cuts[0] <= cuts[-1]
        variable.cuts = cuts if rising else []
        unnamed = interval_names(sorted(cuts))[:: 1 if rising else -1]
    count = node.text("numstates")
    if not unnamed and count.isdecimal() and len(count) < 9 and int(count) <= MOST_STATES:
        unnamed = [f"state{number}" for number in range(int(count))]
    titles = node.fields["statetitles"].entries if "statetitles" in node.fields else []
    variable.states = node.texts("states") or (titles if titles and all(titles) else unnamed)
    variable.state_labels = titles
    return variable


def _definition(node: Block, variable: Variable, draft: Draft) -> NodeDefinition:
    definition = NodeDefinition(variable.name, node.texts("parents"), node.place)
    if variable.kind == "decision":
        return definition
    key = "probs" if "probs" in node.fields and variable.kind == "chance" else "functable"
    if key not in node.fields:
        if "equation" in node.fields:
            raise draft.no_table(node.fields["equation"].place, variable.name, "an equation")
        return definition
    table = node.fields[key]
    if key == "functable" and variable.kind == "chance":
        levels = node.texts("levels")
        definition.results = [(_state(t.text, variable, levels), t.place) for t in table.items]
    else:
        definition.list_numbers([token[:2] for token in table.items], table.place)
    if "equation" in node.fields and node.text("EqnDirty") == "TRUE":
        draft.saved_tables.append(variable.name)
    return definition


def _state(entry: str, variable: Variable, levels: list[str]) -> str:
    """A function's result is a state's name, its number after "#", or a value."""
    states, cuts = variable.states, variable.cuts
    if entry in states and not cuts:
        return entry
    try:
        value = float(entry.removeprefix("#"))
    except ValueError:
        value = math.nan
    if entry.startswith("#"):
        number = int(value) if value.is_integer() else -1
    elif cuts and cuts[0] <= value <= cuts[-1]:
        point = cuts.count(value) > 1
        number = cuts.index(value) if point else min(bisect_right(cuts, value), len(states)) - 1
    else:
        number = levels.index(entry) if entry in levels and len(levels) == len(states) else -1
    return states[number] if 0 <= number < len(states) else entry
