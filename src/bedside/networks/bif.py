"""The Bayesian Interchange Format, in the dialects of bnlearn, pgmpy, pyAgrum and JavaBayes."""

import re
from itertools import product

from bedside.errors import InputError, shorten
from bedside.networks.draft import Draft, NodeDefinition, Variable, properties
from bedside.networks.model import Network
from bedside.networks.writing import distinct

# Quoted text and properties are matched so that a "//" inside them is not taken for a comment.
_COMMENT = re.compile(
    r'"[^"\n]*"|\bproperty\s[^;{}\n]{0,500};|(//[^\n]*|/\*.*?(?:\*/|\Z))', re.DOTALL
)
_SPACE = re.compile(r"\s*")
_NETWORK = re.compile(r'network\b((?:"[^"\n]*"|[^{};"])*+)\{', re.IGNORECASE)
_VARIABLE = re.compile(r'variable\b((?:"[^"\n]*"|[^{};"\n])*+)\s*\{', re.IGNORECASE)
_TYPE = re.compile(
    r'type\s+discrete\s*\[\s*([0-9]{1,9})\s*\]\s*\{((?:"[^"\n]*"|[^{};"])*+)\}\s*;?', re.IGNORECASE
)
_PROPERTY = re.compile(r'property\b((?:"[^"\n]*"|[^;"\n])*+);', re.IGNORECASE)
_PROBABILITY = re.compile(r'probability\s*\(((?:"[^"\n]*"|[^(){};"])*+)\)\s*\{', re.IGNORECASE)
_ROW = re.compile(r'\(((?:"[^"\n]*"|[^{};"\n])*)\)([^(){};]*+);')
_LISTED = re.compile(r"(table|default)\b([^(){};]*+);", re.IGNORECASE)
_CLOSE = re.compile(r"\}\s*;?")
_WORD = re.compile(r'"([^"\n]*)"|([^\s,|"]+)')


class _Scanner:
    def __init__(self, text: str, source: str) -> None:
        self.text = _COMMENT.sub(lambda m: "\n" * m[1].count("\n") + " " if m[1] else m[0], text)
        self.at = 0
        self.draft = Draft(source, lambda place: self.text.count("\n", 0, place) + 1)
        self.take(_SPACE)

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self.text, self.at)
        if found and (blank := _SPACE.match(self.text, found.end())):
            self.at = blank.end()
        return found

    def unexpected(self, wanted: str) -> InputError:
        ahead = self.text[self.at : self.at + 80].partition("\n")[0].strip()
        found = f'"{shorten(ahead)}"' if ahead else "the end of the file"
        return self.draft.error(self.at, f"expected {wanted}, but found {found}.")


def parse(text: str, source: str) -> Network:
    scanner = _Scanner(text, source)
    if heading := scanner.take(_NETWORK):
        scanner.draft.title = heading[1].strip().strip('"') or "network"
        while not scanner.take(_CLOSE):
            if not scanner.take(_PROPERTY):
                raise scanner.unexpected('"property ...;" or "}"')
    while scanner.at < len(scanner.text):
        if heading := scanner.take(_VARIABLE):
            scanner.draft.declare(_variable(scanner, heading))
        elif heading := scanner.take(_PROBABILITY):
            scanner.draft.define(_definition(scanner, heading))
        else:
            raise scanner.unexpected('a BIF block, "variable NAME {" or "probability ( NAME ) {"')
    return scanner.draft.network()


def _variable(scanner: _Scanner, heading: re.Match[str]) -> Variable:
    variable = Variable(heading[1].strip().strip('"'), [], heading.start())
    while not scanner.take(_CLOSE):
        if not variable.states and (found := scanner.take(_TYPE)):
            variable.states = _names(found[2], several=int(found[1]) > 1)
            if len(variable.states) != int(found[1]):
                raise scanner.draft.error(
                    found.start(),
                    f'"{shorten(variable.name)}" is said to have {found[1]} states, '
                    f"but lists {len(variable.states):,}.",
                )
        elif found := scanner.take(_PROPERTY):
            variable.properties.append(found[1])
        else:
            raise scanner.unexpected('one "type discrete [ 2 ] { yes, no };", a property or "}"')
    return variable


def _definition(scanner: _Scanner, heading: re.Match[str]) -> NodeDefinition:
    declared = scanner.draft.variables
    first, bar, rest = heading[1].partition("|")
    family = _names(first, several=not bar and first.strip() not in declared)
    family += _names(rest, several=rest.strip() not in declared)
    if not family:
        raise scanner.draft.error(heading.start(), "this table does not name its variable.")
    definition = NodeDefinition(family[0], family[1:], heading.start(), child_first=True)
    while True:
        if found := scanner.take(_ROW):
            given = _names(found[1], several=len(definition.parents) > 1)
            definition.rows.append((given, found[2], found.start()))
        elif found := scanner.take(_LISTED):
            kind = "whole" if found[1].lower() == "table" else "default"
            if getattr(definition, kind):
                raise scanner.draft.error(found.start(), f'"{found[1]}" is given twice.')
            setattr(definition, kind, (found[2], found.start()))
        elif scanner.take(_CLOSE):
            return definition
        elif not scanner.take(_PROPERTY):
            raise scanner.unexpected('a row such as "(yes) 0.1, 0.9;" or "table 0.1, 0.9;", or "}"')


def _names(text: str, several: bool) -> list[str]:
    """Names are parted by commas, and may then hold blanks; in older files, by blanks alone."""
    if '"' in text or (several and "," not in text):
        return [quoted or bare for quoted, bare in _WORD.findall(text)]
    return [name.strip() for name in text.split(",")] if text.strip() else []


def write(network: Network) -> str:
    """Names that other readers would trip on are simplified; a property keeps the spelling."""
    names = distinct(network.names, _safe_name)
    states = [distinct(its, _safe_state) for its in network.states]
    lines = [f"network {_safe_name(network.title)} {{", "}"]
    for variable, (name, its) in enumerate(zip(names, states, strict=True)):
        lines += [f"variable {name} {{", f"  type discrete [ {len(its)} ] {{ {', '.join(its)} }};"]
        lines += [f"  property {text} ;" for text in properties(network, variable, names, its)]
        lines.append("}")
    for variable, (name, parents) in enumerate(zip(names, network.parents, strict=True)):
        table = network.table(variable)
        given = f" | {', '.join(names[parent] for parent in parents)}" if parents else ""
        lines.append(f"probability ( {name}{given} ) {{")
        conditions = product(*(states[parent] for parent in parents))
        for condition, row in zip(conditions, table.reshape(-1, table.shape[-1]), strict=True):
            start = f"({', '.join(condition)})" if parents else "table"
            lines.append(f"  {start} {', '.join(map(repr, row.tolist()))};")
        lines.append("}")
    return "\n".join(lines) + "\n"


def _safe_name(name: str) -> str:
    # pgmpy takes "table1" or "defaulted" in a heading for the start of a row of numbers.
    name = re.sub(r"(table|default)(?=[0-9eE.-])", r"\1_", re.sub(r"[^\w.-]", "_", name))
    return f"{name}_" if name.endswith(("table", "default")) else name


def _safe_state(state: str) -> str:
    return re.sub(r"[^\w.<>=+%/-]|/(?=/)", "_", state)
