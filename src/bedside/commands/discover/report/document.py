"""The page and the tables of `discover`."""

from collections.abc import Iterator, Sequence

import polars as pl

from bedside.commands.discover.report.methods import CAUSES, METHODS, methods
from bedside.commands.discover.study import OFTEN, DiscoveryStudy, LearntArc, Relation
from bedside.errors import counted, listing
from bedside.metrics.estimate import wilson_interval
from bedside.report.document import Block, Document, Folded, Grid, Section
from bedside.report.format import ABSENT, decimal, interval, percent
from bedside.report.graph import figure as graphs
from bedside.report.record import plain

STABLE = 0.8
_SHOWN = 15
_MOST_LISTED = 500
_CROWDED = 3
"""Past this many arcs for each variable, the leading ones get a figure of their own."""
_FEW_SCREENED = 5
_WIDER = "Little passed the screen. --screen 0.1 lets more through, and more false leads with them."


def document(study: DiscoveryStudy) -> Document:
    sections = [
        Section("The Markov blanket", _blanket(study)),
        Section("The network", _network(study)),
        Section("What else the bootstrap shows", _stability(study), folded=True),
        Section("Before reading an arc as a cause", CAUSES),
        Section("Methods", methods(study)),
    ]
    grids = (block for part in sections for block in part.blocks if isinstance(block, Grid))
    return Document(
        "Which variables matter" if study.target else "How the variables connect",
        f"{counted(study.n, 'row')} and {counted(study.columns, 'column')}, "
        f"{study.treatment.kind}; learnt by {METHODS[study.method][0].partition(',')[0]}.",
        list(_lead(study)),
        sections,
        next(grids, None),
    )


def tables(study: DiscoveryStudy) -> dict[str, pl.DataFrame]:
    records = {
        "arcs": study.arcs,
        "blanket": study.candidates,
        "missed_arcs": study.missed_arcs,
        "order_relations": study.order_relations,
        "blanket_pairs": study.blanket_pairs,
    }
    frames = {
        name: pl.DataFrame(plain(rows), infer_schema_length=None)
        for name, rows in records.items()
        if rows
    }
    if study.arcs == ():
        columns = [name.removesuffix("_") for name in LearntArc.__annotations__]
        frames["arcs"] = pl.DataFrame(schema=dict.fromkeys(columns, pl.String))
    return frames


def whole_graph(study: DiscoveryStudy, most_arcs: int | None = None) -> graphs.Graph:
    number = {name: index for index, name in enumerate(study.names)}
    arcs = {(number[arc.from_], number[arc.to]): arc for arc in (study.arcs or ())[:most_arcs]}
    return graphs.Graph(
        study.names,
        sorted(arcs),
        {ends for ends, arc in arcs.items() if not arc.directed},
        {number[name]: look for name, look in _looks(study).items()},
        weights={ends: arc.confidence for ends, arc in arcs.items() if arc.confidence is not None},
    )


def blanket_graph(study: DiscoveryStudy) -> graphs.Graph:
    looks = _looks(study)
    number = {name: index for index, name in enumerate(looks)}
    edges = [(arc.from_, arc.to, arc.directed) for arc in study.arcs or ()]
    if study.arcs is None:
        edges = [(str(study.target), name, False) for name in study.parents_children or ()]
        edges += [(child, spouse, False) for spouse, child in study.links]
    arcs = {(number[a], number[b]): sure for a, b, sure in edges if a in number and b in number}
    remarks = {
        number[item.variable]: percent(item.confidence, 0)
        for item in study.candidates
        if item.role and item.confidence is not None
    }
    undirected = {arc for arc, directed in arcs.items() if not directed}
    return graphs.Graph(
        list(looks), list(arcs), undirected, dict(enumerate(looks.values())), remarks
    )


def _looks(study: DiscoveryStudy) -> dict[str, graphs.Look]:
    if study.target is None:
        return {}
    looks = {study.target: graphs.TARGET} | dict.fromkeys(study.markov_blanket or (), graphs.PALE)
    return looks | dict.fromkeys(study.parents_children or (), graphs.STRONG)


def _lead(study: DiscoveryStudy) -> Iterator[str]:
    if study.target:
        yield from _blanket_lead(study)
    if study.arcs is not None:
        directed = sum(arc.directed for arc in study.arcs)
        yield (
            f"The network has {counted(len(study.arcs), 'arc')}, of which {directed:,} could be "
            "directed."
            if study.arcs
            else "No two variables are associated strongly enough for an arc."
        )
    shares = [item.confidence or 0 for item in study.candidates if item.role]
    noun = "member" if study.target else "arc"
    shares = shares if study.target else [arc.confidence or 0 for arc in study.arcs or ()]
    if study.bootstrap and len(shares) == 1:
        yield f"That {noun} came back in {shares[0]:.0%} of {study.bootstrap:,} bootstrap samples."
    elif study.bootstrap and shares:
        yield (
            f"Of {counted(len(shares), noun)}, {sum(share >= STABLE for share in shares):,} came "
            f"back in at least {STABLE:.0%} of {study.bootstrap:,} bootstrap samples, and "
            f"{sum(share < OFTEN for share in shares):,} in under half."
        )
    elif shares:
        yield f"Another sample may give other {noun}s: --bootstrap 200 shows which are stable."
    yield "These are associations: reading one as a cause takes assumptions that no data can test."
    if study.network:
        yield "The saved results include network.bif, which bedside query can question."
    elif study.arcs and study.treatment.kind != "discrete":
        yield "For a network that bedside query can question, add --bins 3."


def _blanket_lead(study: DiscoveryStudy) -> Iterator[str]:
    others = counted(study.columns - 1, "other variable")
    blanket, close = study.markov_blanket or (), study.parents_children or ()
    if not blanket:
        yield (
            f'None of the {others} could be tied to "{study.target}". With {study.n:,} rows, '
            "that does not show that none matters."
        )
        yield from [_WIDER] * bool(study.plan.testing.screen and study.arcs is None)
        return
    yield (
        f'The Markov blanket of "{study.target}" has {len(blanket):,} of the {others}'
        + (
            ": given the blanket, the rest were not seen to add anything."
            if len(blanket) < study.columns - 1
            else ", so none can be spared."
        )
    )
    spouses = [name for name in blanket if name not in close]
    parts = [
        f"it is tied directly to {listing(close, 12)}" * bool(close),
        f"{listing(spouses, 12)} matter{'s' * (len(spouses) == 1)} only together with a child of it"
        * bool(spouses),
    ]
    sentence = "; ".join(filter(None, parts))
    yield f"{sentence[0].upper()}{sentence[1:]}."
    screen = study.plan.testing.screen
    level = (
        f"a false discovery rate of {screen:g}" if screen else f"p ≤ {study.plan.testing.alpha:g}"
    )
    yield f"Taken one at a time, {study.associated:,} would have been picked, at {level}."
    if screen and study.arcs is None and (study.associated or 0) < _FEW_SCREENED:
        yield _WIDER


def _confidence(study: DiscoveryStudy, share: float | None) -> list[str]:
    """The cell of a column that exists only with a bootstrap."""
    if not study.bootstrap:
        return []
    if share is None:
        return [ABSENT]
    return [interval(wilson_interval(round(share * study.bootstrap), study.bootstrap), 0, percent)]


def _p(log10_p: float) -> str:
    power, fraction = divmod(round(log10_p, 2), 1)
    return decimal(10**log10_p) if log10_p >= -3 else f"{10**fraction:.1f}e{power:.0f}"


def _blanket(study: DiscoveryStudy) -> list[Block]:
    if not study.target:
        return []
    rows = [
        [c.variable, c.role or "not a member", _p(c.log10_p), *_confidence(study, c.confidence)]
        for c in study.candidates
    ]
    grid = Grid(
        f'The blanket of "{study.target}", then the strongest of the rest',
        ["Variable", "Role", "p, alone", *["Confidence"] * bool(study.bootstrap)],
        rows,
        "A neighbour is a parent or a child; the data do not say which. A spouse is another parent "
        "of a child. The p-values are not adjusted for the number of variables. Of variables that "
        "carry the same information one is kept, so a blanket is not the only one possible. To "
        "learn how well it predicts, use fit --select markov-blanket, which selects inside folds.",
        text_columns=2,
    )
    if not study.markov_blanket:
        return [grid]
    caption = (
        "The blanket. The target is red with a heavy outline, its parents and children dark blue, "
        "and spouses pale blue. A dashed line has no known direction."
        + " Percentages are bootstrap confidence."
        * bool(study.bootstrap)
    )
    return [grid, graphs.graph_figure("blanket", caption, blanket_graph(study))]


def _network(study: DiscoveryStudy) -> list[Block]:
    if study.arcs is None:
        return []
    key = "A dashed line is an arc that the data cannot direct."
    key += " Thicker lines have more bootstrap confidence." * bool(study.bootstrap)
    figures: list[Block] = [
        graphs.graph_figure("network", f"The network. {key}", whole_graph(study))
    ]
    if len(study.arcs) > _CROWDED * study.columns and (study.score or study.bootstrap):
        few = 3 * study.columns // 2
        best = "surest" if study.bootstrap else "strongest"
        caption = f"The {few} {best} of the {len(study.arcs):,} arcs. {key}"
        figures.insert(0, graphs.graph_figure("leading_arcs", caption, whole_graph(study, few)))
    if not study.arcs:
        return figures
    if len(study.arcs) <= _SHOWN:
        return [*figures, _arcs(study, "The arcs", study.arcs)]
    first = _arcs(study, f"The first {_SHOWN} of {len(study.arcs):,} arcs", study.arcs[:_SHOWN])
    rest = _arcs(study, "arcs.csv has them all", study.arcs[_SHOWN:_MOST_LISTED])
    return [*figures, first, Folded("The other arcs", [rest])]


def _arcs(study: DiscoveryStudy, caption: str, arcs: Sequence[LearntArc]) -> Grid:
    scored = study.score_gain is not None
    rows = [
        [
            f"{arc.from_} {'→' if arc.directed else '–'} {arc.to}",
            *[decimal(arc.strength, 1)] * scored,
            *_confidence(study, arc.confidence),
            *_confidence(study, arc.direction_confidence),
        ]
        for arc in arcs
    ]
    notes = [
        "Strength is what the score, on the scale of a log likelihood, would lose without the arc; "
        f"all the arcs together gain {decimal(study.score_gain, 1)} over a network with none."
        * scored,
        "Confidence is the share of bootstrap samples that join the two variables, and direction "
        "the share that also point the arrow this way. The intervals show only the error of "
        "drawing so few samples." * bool(study.bootstrap),
    ]
    columns = ["Arc", *["Strength"] * scored, *["Confidence", "Direction"] * bool(study.bootstrap)]
    return Grid(caption, columns, rows, " ".join(filter(None, notes)))


def _stability(study: DiscoveryStudy) -> list[Block]:
    def folded(title: str, file: str, columns: list[str], items: Sequence[Relation]) -> Block:
        rows = [
            [r.first, r.second, "yes" if r.found else "no", *_confidence(study, r.confidence)]
            for r in items[:_MOST_LISTED]
        ]
        caption = f"{counted(len(items), 'pair')}, also in {file}.csv"
        headings = [*columns, "In the network", "Confidence"]
        return Folded(title, [Grid(caption, headings, rows, text_columns=3)])

    kinds = [
        ("Arcs not drawn, yet often found", "missed_arcs", ["Variable", "Variable"]),
        ("Which variable lies upstream of which", "order_relations", ["Upstream", "Downstream"]),
        ("Which variables are in each other's blanket", "blanket_pairs", ["Variable", "Variable"]),
    ]
    return [
        folded(title, file, columns, items)
        for title, file, columns in kinds
        if (items := getattr(study, file))
    ]
