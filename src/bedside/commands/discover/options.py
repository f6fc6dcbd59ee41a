"""The options of `discover`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from bedside.commands import shared_options as shared
from bedside.commands.declaration import Command, Form, NextStep, Option, Tour
from bedside.studies.lists import Names

Arcs = str | os.PathLike[str] | Sequence[str | Sequence[str]]

_KNOWN, _SEARCH = "What is already known", "Tuning the search"
_METHODS = ("tabu", "k2", "sparse-candidate", "mmhc", "pc-stable", "hiton", "mmpc", "iamb")


@dataclass(frozen=True, kw_only=True)
class DiscoverOptions(shared.RunOptions):
    """Learn which variables matter and how they connect.

    With --target, find the few variables that carry all that is known about it. Without, learn
    the whole network. For example:

        bedside discover breathless_patients.csv --target home_in_3_days --bootstrap 200
    """

    target: str | None = Option(
        "The column whose parents, children and Markov blanket are wanted.",
        "Target",
        "column",
        hint="The variable that you want to explain, if any.",
    ).default(None)
    bootstrap: int | None = Option(
        "Repeat the search on this many resamples, for the confidence of each finding.",
        "Bootstrap replicates",
        range=(10, 10_000),
    ).default(None)
    features: shared.Features = None
    exclude: shared.Exclude = None
    categorical: shared.Categorical = None
    bins: int | None = Option(
        "Cut each column of amounts into this many groups, at round numbers, for a network that "
        "`query` can use.",
        "Groups to cut amounts into",
        hint="If any column holds amounts, this is needed to enter findings later.",
        range=(2, 20),
    ).default(None)
    method: str | None = Option(
        "tabu, k2, sparse-candidate, mmhc or pc-stable; with --target also hiton, mmpc or "
        "iamb. The default is tabu, or hiton for a target among over 150 columns.",
        "Method",
        hint="",
        choices=_METHODS,
        unset="Recommended",
    ).default(None)
    ranks: str = Option(
        "The columns of amounts that are replaced by normal scores: skewed, all or none.",
        "Amounts to replace by ranks",
        hint="",
        unset="Usual: skewed",
        choices=("skewed", "all", "none"),
    ).default("skewed")
    require: Arcs | None = Option(
        'Arcs that must be there: "a->b,c->d" in quotes, or a file with the columns from and to.',
        "Arcs that must be there",
        "table",
        hint='With the columns "from" and "to".',
        group=_KNOWN,
        repeatable=True,
    ).default(None)
    forbid: Arcs | None = Option(
        "Arcs that must not be there, given in the same way.",
        "Arcs that must not be there",
        "table",
        hint="In the same form.",
        group=_KNOWN,
        repeatable=True,
    ).default(None)
    tier: Sequence[Names] | None = Option(
        "Columns of one period. Repeat it, the earliest first; no arc runs back in time.",
        "Order in time",
        "tiers",
        hint="No arc will run back to an earlier period. A column without a period is free.",
        group=_KNOWN,
        repeatable=True,
    ).default(None)
    score: str | None = Option(
        "sparse-aic (the default), bic, or for discrete columns bdeu or k2.",
        "Score",
        hint="The last two are for discrete columns.",
        unset="Recommended",
        choices=("sparse-aic", "bic", "bdeu", "k2"),
        group=_SEARCH,
    ).default(None)
    prior_size: float = Option(
        "The equivalent sample size of the BDeu score and of the learnt probabilities.",
        "Size of the prior",
        range=(0.001, 1_000_000),
        group=_SEARCH,
    ).default(1.0)
    max_parents: int = Option(
        "The most parents that a search by score gives a variable.",
        "Most parents",
        range=(1, 16),
        group=_SEARCH,
    ).default(8)
    restarts: int | None = Option(
        "How often the search clears part of its graph and climbs again. By default, 5 times "
        "a column, up to 400.",
        "Restarts",
        range=(0, 100_000),
        group=_SEARCH,
    ).default(None)
    alpha: str | float = Option(
        "The level of the tests of independence.", "Level of the tests", group=_SEARCH
    ).default(0.01)
    max_conditioning: int = Option(
        "The largest separating set that the tests try.",
        "Largest separating set",
        range=(1, 5),
        group=_SEARCH,
    ).default(3)
    screen: str | float | None = Option(
        "The false discovery rate at which candidates are screened, or none. By default 0.01 "
        "for over 150 columns.",
        "Screening rate",
        group=_SEARCH,
    ).default(None)
    scheduler: shared.Scheduler = None


_QUESTION = "Which variables matter, and how do they connect?"
COMMAND = Command(
    DiscoverOptions,
    tours={"discover": Tour(_QUESTION)},
    form=Form(
        "Find connections",
        _QUESTION,
        main=("target", "bootstrap", "bins", "exclude"),
        needs="A row for each patient or sample, and a column for each variable.",
        downloads={"network.bif": "the network"},
        steps=(NextStep("Ask it about a file of patients", "query", "network.bif"),),
    ),
)
