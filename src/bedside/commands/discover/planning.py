"""The method, its settings and the prior knowledge, checked once."""

import math
import os
from collections.abc import Iterator, Sequence

from bedside.commands.declaration import flag
from bedside.commands.discover.options import Arcs, DiscoverOptions
from bedside.commands.discover.variables import Variables
from bedside.errors import InputError, in_words, listing, shorten
from bedside.networks.graphs import Arc, find_cycle, parents_of
from bedside.networks.knowledge import Knowledge
from bedside.networks.local import Testing
from bedside.networks.observations import Discrete, Score
from bedside.networks.search import Scoring
from bedside.networks.structure import (
    FEW_COLUMNS,
    LOCAL_METHODS,
    WHOLE_METHODS,
    WIDE_SCREEN,
    SearchPlan,
)
from bedside.studies.lists import Names, listed, listed_columns, proportion
from bedside.tables import Origin, read_table

MOST_FOR_WHOLE_NETWORK = 1000
_BY_TESTS = ("pc-stable", *LOCAL_METHODS)
_BY_SCORE = ("tabu", "k2", "sparse-candidate")
_DEAF_METHODS = {
    **dict.fromkeys(("alpha", "max_conditioning", "screen"), _BY_SCORE),
    **dict.fromkeys(("score", "max_parents"), _BY_TESTS),
    "restarts": ("k2", *_BY_TESTS),
}


def make_plan(variables: Variables, options: DiscoverOptions, knowledge: Knowledge) -> SearchPlan:
    size, target = len(variables.names), variables.target
    wide = size > FEW_COLUMNS
    default = "hiton" if wide and target is not None else "tabu"
    method = options.method or default
    if method in LOCAL_METHODS and target is None:
        raise InputError(f"--method {method} looks around one variable. Name it with --target.")
    if method in WHOLE_METHODS and size > MOST_FOR_WHOLE_NETWORK:
        raise InputError(
            f"A whole network has a limit of {MOST_FOR_WHOLE_NETWORK:,} columns, and there are "
            f"{size:,}. Name a --target, with --method hiton, or choose some with --features."
        )
    discrete = isinstance(variables.prepared.data, Discrete)
    usual = "k2" if method == "k2" and discrete else "sparse-aic"
    score = Score(options.score or usual, options.prior_size)
    if score.name in ("bdeu", "k2") and not discrete:
        raise InputError(
            f"--score {score.name} needs discrete columns. Add --bins 3, or choose --score bic."
        )
    if method in WHOLE_METHODS:
        _check_required_families(variables, knowledge, score)
    screen = WIDE_SCREEN if wide else None
    if options.screen is not None:
        screen = None if options.screen == "none" else proportion(options.screen, "--screen")
    return SearchPlan(
        method,
        Testing(proportion(options.alpha, "--alpha"), options.max_conditioning, screen),
        Scoring(
            score,
            options.max_parents,
            min(5 * size, 400) if options.restarts is None else options.restarts,
        ),
        knowledge,
        target,
    )


def idle_options(variables: Variables, options: DiscoverOptions, method: str) -> Iterator[str]:
    idle = [name for name, deaf in _DEAF_METHODS.items() if method in deaf and options.is_set(name)]
    if idle:
        yield f"--method {method} searches without {in_words(map(flag, idle), 'or')}."
    if options.is_set("ranks") and isinstance(variables.prepared.data, Discrete):
        yield "--ranks changed nothing, since every column is discrete or was cut by --bins."


def _check_required_families(variables: Variables, knowledge: Knowledge, score: Score) -> None:
    for child, family in enumerate(parents_of(len(variables.names), knowledge.required)):
        if family and variables.prepared.data.family_score(score, child, family) == -math.inf:
            raise InputError(
                f'--require gives "{variables.names[child]}" more parents than can be estimated. '
                "Require fewer."
            )


def read_knowledge(
    variables: Variables, require: Arcs | None, forbid: Arcs | None, tier: Sequence[Names] | None
) -> tuple[Knowledge, list[Origin]]:
    origins: list[Origin] = []
    required = _arcs(variables, require, "--require", origins)
    forbidden = _arcs(variables, forbid, "--forbid", origins)
    tiers: dict[int, int] = {}
    for rank, names in enumerate([tier] if isinstance(tier, str) else tier or []):
        for name in listed_columns(variables.table, names, "--tier"):
            if tiers.setdefault(variables.number(name, "--tier"), rank) != rank:
                raise InputError(f'--tier: "{name}" is in two tiers. Keep it in one.')
    if len(set(tiers.values())) == 1:
        raise InputError(
            "One period in --tier orders nothing. Give two or more, the earliest first, as in "
            "--tier age,sex --tier smoking --tier cancer."
        )
    if cycle := find_cycle(parents_of(len(variables.names), required)):
        path = " → ".join(variables.names[node] for node in cycle)
        raise InputError(f"--require: the arcs form a cycle, {shorten(path, 400)}. Drop one.")
    knowledge = Knowledge(required, forbidden, tiers)
    for parent, child in sorted(required):
        if not knowledge.allows(parent, child):
            raise InputError(
                f"--require {variables.names[parent]}->{variables.names[child]} goes against "
                f"{'--forbid' if (parent, child) in forbidden else '--tier'}. Keep one."
            )
    return knowledge, origins


def _arcs(
    variables: Variables, typed: Arcs | None, option: str, origins: list[Origin]
) -> frozenset[Arc]:
    ends: list[tuple[Sequence[str], str]] = []
    for item in [typed] if isinstance(typed, str | os.PathLike) else typed or []:
        if isinstance(item, str | os.PathLike) and os.path.isfile(item):
            table = read_table(item)
            parents, children = (table.text(table.find(end, option)) for end in ("from", "to"))
            rows = zip(parents.fill_null(""), children.fill_null(""), strict=True)
            ends += [(pair, table.where(row)) for row, pair in enumerate(rows)]
            origins.append(table.origin)
        elif isinstance(item, str | os.PathLike):
            text = str(item).replace("→", "->")
            ends += [(arc.split("->"), option) for arc in _several(text)]
        else:
            ends.append((item, option))
    for pair, _ in ends:
        if len(pair) != 2:
            raise InputError(
                f"{option}: {listing(['->'.join(pair)])} is neither an arc nor a file. Write "
                '"smoking->cancer", in quotes, or name a file with the columns "from" and "to".'
            )
    return frozenset(
        (variables.number(parent.strip(), place), variables.number(child.strip(), place))
        for (parent, child), place in ends
    )


def _several(text: str) -> list[str]:
    """A lone arc may hold commas in its names."""
    return [text] if text.count("->") == 1 else listed(text)
