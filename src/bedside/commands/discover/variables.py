"""Which columns take part, and as what."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.commands.discover.options import DiscoverOptions
from bedside.errors import InputError, counted, listing
from bedside.networks.columns import MOST_LEVELS, SKEWED, Prepared, prepare
from bedside.networks.observations import Discrete
from bedside.networks.structure import FEW_COLUMNS
from bedside.studies.lists import listed_columns
from bedside.studies.repeats import pasted_rows, several_rows_each
from bedside.studies.suspects import disguised, suspect_columns
from bedside.tables import Categories, Table, looks_like_identifier, outcome_classes

FEWEST_ROWS = 10
_MOST_SKEW = {"skewed": SKEWED, "all": -1.0, "none": math.inf}


@dataclass(frozen=True)
class Variables:
    table: Table
    names: tuple[str, ...]
    prepared: Prepared
    labels: dict[str, tuple[str, ...]]
    target: int | None

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.names)}

    def number(self, name: str, option: str) -> int:
        column = self.table.find(name, option)
        if column not in self._numbers:
            raise InputError(
                f'{option}: "{column}" is left out of the analysis. A column must vary, must not '
                "be excluded, and, if it looks like an identifier, must be named in --features."
            )
        return self._numbers[column]

    def states(self, variable: int) -> tuple[str, ...]:
        name = self.names[variable]
        if variable not in self.prepared.cuts:
            return self.labels.get(name) or self.table.categories(name).labels
        cuts = [str(cut).removesuffix(".0") for cut in self.prepared.cuts[variable].tolist()]
        return (f"<{cuts[0]}", *(f"{a}_to_{b}" for a, b in pairwise(cuts)), f">={cuts[-1]}")


def read_variables(table: Table, options: DiscoverOptions, warnings: list[str]) -> Variables:
    if table.rows < FEWEST_ROWS:
        raise InputError(
            f"{table.origin.name} has {counted(table.rows, 'row')}; discover needs {FEWEST_ROWS}."
        )
    target = None if options.target is None else table.find(options.target, "--target")
    names = _chosen(table, options, target, warnings)
    coded = _categories(table, names, options, target, warnings)
    names = [name for name in names if coded.get(name, True)]

    def read(columns: Integers) -> Floats:
        wanted = [names[column] for column in columns]
        numeric = [place for place, name in enumerate(wanted) if name not in coded]
        if len(numeric) == len(wanted):
            return table.matrix(wanted)
        block = np.empty((table.rows, len(wanted)))
        if numeric:
            block[:, numeric] = table.matrix([wanted[place] for place in numeric])
        for place, name in enumerate(wanted):
            if found := coded.get(name):
                block[:, place] = np.where(found.codes < 0, np.nan, found.codes)
        return block

    flags = np.array([name in coded for name in names], bool)
    prepared = prepare(read, table.rows, flags, options.bins, _MOST_SKEW[options.ranks])
    kept = tuple(names[column] for column in prepared.kept)
    if target is not None and target not in kept:
        raise InputError(f'--target "{target}" has only one value, so nothing can tell of it.')
    if len(kept) < 2:
        raise InputError(f"{table.origin.name} needs at least two usable columns that vary.")
    if constant := [names[c] for c in np.setdiff1d(np.arange(len(names)), prepared.kept)]:
        warnings.append(f"Left out, as they never vary: {listing(constant)}.")
    warnings += _cautions(kept, prepared, table.rows)
    harm = "The arcs then seem surer than they are"
    warnings += several_rows_each(table, f"{harm}: keep one row for each.")
    warnings += pasted_rows(table, kept, harm)
    warnings += disguised(suspect_columns(table, [name for name in kept if name not in coded]))
    labels = {name: found.labels for name, found in coded.items() if found}
    return Variables(table, kept, prepared, labels, None if target is None else kept.index(target))


def _chosen(
    table: Table, options: DiscoverOptions, target: str | None, warnings: list[str]
) -> list[str]:
    excluded = set(listed_columns(table, options.exclude, "--exclude"))
    if target in excluded:
        raise InputError(f'"{target}" is both the --target and in --exclude. Keep one.')
    if named := listed_columns(table, options.features, "--features"):
        wanted = dict.fromkeys([*named, *filter(None, [target])])
        return [name for name in wanted if name not in excluded]
    names = [name for name in table.names if name not in excluded]
    # Among thousands of measurements, identifiers stand at the ends.
    suspects = dict.fromkeys([*names[:FEW_COLUMNS], *names[-FEW_COLUMNS:]])
    identifiers = [
        name for name in suspects if name != target and looks_like_identifier(table, name)
    ]
    if identifiers:
        warnings.append(
            f"Left out, as they look like identifiers: {listing(identifiers)}. --features names "
            "the columns to use."
        )
    return [name for name in names if name not in identifiers]


def _categories(
    table: Table,
    names: list[str],
    options: DiscoverOptions,
    target: str | None,
    warnings: list[str],
) -> dict[str, Categories | None]:
    """The columns of categories; None for one that has too many to use."""
    declared = set(listed_columns(table, options.categorical, "--categorical"))
    most = min(MOST_LEVELS, table.rows // 2)
    coded: dict[str, Categories | None] = {}
    for name in names:
        if name in declared or table.kind(name) == "text":
            found = outcome_classes(table, name) if name == target else table.groups(name)
            coded[name] = found if len(found.labels) <= most else None
            if coded[name] is None and (name == target or name in declared):
                raise InputError(
                    f'"{name}" has {len(found.labels):,} categories, and the limit for '
                    f"{table.rows:,} rows is {most}. Merge the rare ones."
                )
    if crowded := [name for name, found in coded.items() if found is None]:
        warnings.append(f"Left out, as they have over {most} categories: {listing(crowded)}.")
    return coded


def _cautions(names: tuple[str, ...], prepared: Prepared, rows: int) -> list[str]:
    cautions = []
    codes = np.flatnonzero(prepared.few_values & ~prepared.categorical)
    if codes.size and not isinstance(prepared.data, Discrete):
        cautions.append(
            f"Taken as amounts, though they hold a few whole numbers: "
            f"{listing(names[variable] for variable in codes)}. If they are codes for categories, "
            "name them in --categorical."
        )
    if (sparse := np.flatnonzero(prepared.missing > rows / 3)).size:
        cautions.append(
            f"Over a third of the values are missing in "
            f"{listing(names[variable] for variable in sparse)}. Their arcs are unreliable, the "
            "more so if the reason for a gap is the value itself."
        )
    return cautions
