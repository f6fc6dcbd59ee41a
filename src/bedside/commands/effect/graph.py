"""`--graph`: in any of its forms, it chooses what to adjust for or checks the user's choice."""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from bedside.commands.query.loading import LoadedNetwork, load_network
from bedside.errors import InputError, listing, shorten
from bedside.networks import drawn
from bedside.networks.adjustment import BackDoors
from bedside.networks.drawn import Drawing
from bedside.networks.graphs import Arc, Pattern, ancestors, find_cycle, parents_of
from bedside.tables import Origin, Source, Table, read_table
from bedside.tables.content import content_of, survey, text_of

GraphSource = Source | LoadedNetwork

_MOST_CHARACTERS = 1_000_000
_MOST_NODES = 2000
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".parquet")
_HEADER = re.compile(r"""^\W*(?:\w*\W+)?(?:from\W+to|to\W+from)\b""", re.IGNORECASE | re.MULTILINE)
_NETWORK = re.compile(r"[{}]|^\s*<")


@dataclass(frozen=True)
class CausalGraph:
    """Measured variables have the table's spelling of their names."""

    names: tuple[str, ...]
    measured: frozenset[int]
    doors: BackDoors
    origin: Origin | None

    def named(self, nodes: Iterable[int]) -> list[str]:
        return [self.names[node] for node in sorted(nodes)]

    @property
    def unmeasured(self) -> list[str]:
        return self.named(set(range(len(self.names))) - self.measured)

    def choose(self) -> list[str]:
        chosen = self.doors.minimal_set(self.measured)
        if chosen is None:
            path = self.doors.open_path(self.doors.candidates(self.measured))
            hidden = self.named(set(path) - self.measured)
            raise InputError(
                "--graph: no set of columns can remove the confounding. Adjusting for all that "
                f"may help leaves open the path {self._spelt(path)}, on which {listing(hidden)} "
                f"{'is' if len(hidden) == 1 else 'are'} not measured. If the table has such a "
                "column, give it the same name in the graph."
            )
        return self.named(chosen)

    def check(self, columns: Collection[str]) -> None:
        doors, treatment = self.doors, listing([self.names[self.doors.treatment]])
        if strangers := [name for name in columns if name not in self.names]:
            raise InputError(
                f"--graph has no {listing(strangers)}, so it cannot tell whether adjusting for "
                "that is safe. Add it to the graph, or take it out of --adjust."
            )
        nodes = {self.names.index(name) for name in columns}
        if mediators := nodes & doors.mediators:
            fault = (
                f"{listing(self.named(mediators)[:1])} is a mediator: it lies on a path from "
                f"{treatment} to the outcome, so adjusting for it would hide part of the effect."
            )
        elif later := nodes & doors.consequences:
            fault = (
                f"{listing(self.named(later)[:1])} is affected by {treatment}, so adjusting for it "
                "can open a path to the outcome or hide part of the effect."
            )
        elif path := doors.open_path(nodes):
            fault = self._why_open(path, nodes)
        else:
            return
        chosen = self.choose()
        advice = f"Adjust for {listing(chosen, 30)}" if chosen else "Nothing needs adjusting for"
        raise InputError(f"--adjust: by the graph, {fault} {advice}, or leave out --adjust.")

    def _why_open(self, path: Sequence[int], adjusted: set[int]) -> str:
        parents = self.doors.parents
        for before, node, after in zip(path, path[1:], path[2:], strict=False):
            if {before, after} <= set(parents[node]):
                below = {each for each in adjusted if node in ancestors(parents, each)}
                opener = self.named({node} if node in adjusted else below)
                return (
                    f"adjusting for {listing(opener)} opens the path {self._spelt(path)}, on which "
                    f"{listing([self.names[node]])} is a collider."
                )
        return f"these columns leave open the path {self._spelt(path)}."

    def _spelt(self, path: Sequence[int]) -> str:
        steps = (
            f" {'→' if one in self.doors.parents[other] else '←'} {shorten(self.names[other])}"
            for one, other in pairwise(path)
        )
        return shorten(self.names[path[0]]) + "".join(steps)


def read_graph(source: GraphSource, table: Table, treatment: str, outcome: str) -> CausalGraph:
    drawing, origin = _drawing(source)
    if len(drawing.names) + sum(edge[1] == "<->" for edge in drawing.edges) > _MOST_NODES:
        raise InputError(f"--graph has more than the limit of {_MOST_NODES:,} variables.")
    spelt = {name: table.has(name) or name for name in drawing.names}
    number = {name: at for at, name in enumerate(dict.fromkeys(spelt.values()))}
    latent = {spelt[name] for name in drawing.latent}
    measured = frozenset(
        at for name, at in number.items() if name not in latent and table.has(name)
    )
    for name, flag in ((treatment, "--treatment"), (outcome, "--outcome")):
        if name not in number:
            raise InputError(
                f"--graph has no {listing([name])}, which is the {flag}. Its variables are "
                f"{listing(number, 20) or 'none'}."
            )
    arcs, undirected = set[Arc](), set[Arc]()
    for first, arrow, second in drawing.edges:
        ends = number[spelt[first]], number[spelt[second]]
        if arrow == "<->":
            cause = number.setdefault(f"(cause of {first} and {second})", len(number))
            arcs |= {(cause, end) for end in ends}
        else:
            (arcs if arrow == "->" or ends[0] == ends[1] else undirected).add(ends)
    names, effect = tuple(number), (number[treatment], number[outcome])
    parents = parents_of(len(names), arcs)
    if cycle := find_cycle(parents):
        path = " → ".join(names[node] for node in cycle)
        raise InputError(f"--graph: the arcs form a cycle, {shorten(path, 400)}. Drop one.")
    tiers = "If discover learnt the graph, give it the order in time with --tier."
    if effect[1] in ancestors(parents, effect[0]):
        raise InputError(
            f"--graph has the outcome, {listing([outcome])}, as a cause of the treatment, "
            f"{listing([treatment])}. Turn the arcs round. {tiers}"
        )
    pattern = Pattern(len(names), arcs | undirected)
    # The effect is to be measured, so its absence from the graph is not taken on trust.
    for arc in arcs | {effect}:
        pattern.direct(*arc)
    doors = BackDoors(pattern, *effect)
    graph = CausalGraph(names, measured | set(effect), doors, origin)
    if doors.undecided:
        raise InputError(
            f"--graph does not say whether {listing(graph.named(doors.undecided))} came before "
            f"{listing([treatment])} or after, and so whether to adjust for that. Give the edge a "
            f"direction. {tiers}"
        )
    return graph


def _drawing(source: GraphSource) -> tuple[Drawing, Origin | None]:
    if isinstance(source, LoadedNetwork):
        return _of_network(source)
    if isinstance(source, str) and drawn.ARROW.search(source) and not os.path.isfile(source):
        parse = drawn.parse_arcs if drawn.body_of(source) is None else drawn.parse_dot
        return parse(source, "--graph"), None
    if not isinstance(source, str | os.PathLike) or str(source).lower().endswith(_WORKBOOKS):
        return _of_table(read_table(source))
    content = content_of(source)
    with text_of(content, survey(content, None).encoding) as file:
        text = file.read(_MOST_CHARACTERS + 1).removeprefix("\ufeff")
    is_dot = drawn.body_of(text) is not None
    if not is_dot and _NETWORK.search(text):
        return _of_network(load_network(source))
    if not is_dot and (_HEADER.search(text) or not drawn.ARROW.search(text)):
        return _of_table(read_table(source))
    if len(text) > _MOST_CHARACTERS:
        raise InputError(f"{content.name} is over the limit of {_MOST_CHARACTERS:,} characters.")
    origin = Origin(content.name, content.path, content.sha256(), "DOT")
    if is_dot:
        return drawn.parse_dot(text, content.name), origin
    return drawn.parse_arcs(text, content.name), replace(origin, format="arcs")


def _of_network(loaded: LoadedNetwork) -> tuple[Drawing, Origin | None]:
    network = loaded._model
    drawing = Drawing(dict.fromkeys(network.names))
    for arc in network.arcs:
        arrow = "--" if arc in network.arbitrary else "->"
        drawing.join(network.names[arc[0]], arrow, network.names[arc[1]])
    return drawing, loaded._origin


def _of_table(table: Table) -> tuple[Drawing, Origin]:
    """The arcs.csv of `discover` also says which of them are `directed`."""
    parents, children = (table.text(table.find(end, "--graph")) for end in ("from", "to"))
    flags = table.text(own).cast(str) if (own := table.has("directed")) else [None] * table.rows
    drawing = Drawing()
    for row, (parent, child, flag) in enumerate(zip(parents, children, flags, strict=True)):
        if parent is None or child is None:
            raise InputError(f"{table.where(row)}: an arc needs both of its ends.")
        drawing.join(parent, "--" if str(flag).lower() in ("false", "0", "no") else "->", child)
    return drawing, table.origin
