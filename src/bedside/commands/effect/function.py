"""`bedside.effect`."""

from typing import Unpack

from bedside.commands.effect.cohort import read_cohort
from bedside.commands.effect.graph import GraphSource
from bedside.commands.effect.options import EffectOptions
from bedside.commands.effect.report.document import document, tables
from bedside.commands.effect.study import EffectStudy, study_effect
from bedside.commands.result import Result
from bedside.commands.twin import twin
from bedside.studies.lists import Names
from bedside.tables import Source, read_table
from bedside.tables.dictionary import with_labels
from bedside.tables.options import ReadOptions


class Effect(Result, EffectStudy):
    """`difference` and `ratio` are doubly robust. Its attributes are the keys of results.json."""

    command = "effect"
    _document = document
    _tables = tables


def _effect(data: Source, options: EffectOptions) -> Effect:
    table = with_labels(read_table(data, **options.reading), options.labels)
    return Effect._of(study_effect(read_cohort(table, options), options), options)


@twin(EffectOptions, _effect)
def effect(
    data: Source,
    *,
    treatment: str,
    outcome: str,
    treated: str | float | None = None,
    positive: str | float | None = None,
    adjust: Names | None = None,
    formula: str | None = None,
    graph: "GraphSource | None" = None,
    by_arm: bool = False,
    kind: str | None = None,
    categorical: Names | None = None,
    patient: str | None = None,
    imputations: int = 20,
    complete_cases: bool = False,
    time: Names | None = None,
    uncensored: bool = False,
    labels: "Source | None" = None,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    **reading: Unpack[ReadOptions],
) -> Effect:
    """Estimate the average effect of a two-armed treatment on an event or an amount.

    The options are those of `bedside effect`. For a graph that `discover` has learnt, pass its
    `network` or its `tables["arcs"]`.

    >>> import polars as pl
    >>> trial = pl.DataFrame({"drug": [1] * 5 + [0] * 5, "died": [1, 0, 0, 0, 0, 1, 1, 1, 0, 0]})
    >>> round(effect(trial, treatment="drug", outcome="died").difference.value, 2)
    -0.4
    """
