"""From a table and options to the rows, features, outcome and procedures that are modelled."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from bedside.arrays import Flags
from bedside.commands.fit.joining import joined
from bedside.commands.fit.options import FitOptions
from bedside.commands.fit.stacked import read_stack, refuse_stacked_test
from bedside.commands.fit.stated import (
    read_added,
    read_stated,
    refuse_undefined_terms,
    stated_warnings,
    with_added,
    without_added,
)
from bedside.commands.fit.warnings import column_warnings
from bedside.errors import InputError, counted, listing
from bedside.fitted.features import Columns, Features
from bedside.learners.imputation import Imputation
from bedside.learners.procedure import Procedure
from bedside.outcomes.design import Design
from bedside.outcomes.kind import Kind
from bedside.outcomes.reading import at_prevalence, read_outcome, with_weights
from bedside.preparation.encode import MOST_LEVELS
from bedside.preparation.specification import Specification
from bedside.studies import lists, repeats
from bedside.studies.doubts import DoubtCounts, doubt
from bedside.studies.features import read_features
from bedside.studies.matching import match_features
from bedside.studies.repeats import stack_warning
from bedside.studies.risks import read_patients
from bedside.studies.sites import read_sites
from bedside.studies.study import OutcomeRecord
from bedside.studies.subgroups import find_subgroups
from bedside.studies.suspects import disguised, suspect_features
from bedside.tables import Table
from bedside.tables.categories import category_key
from bedside.tables.roles.columns import why_no_feature
from bedside.validation.candidates import WITHOUT_ADDED, Candidates
from bedside.validation.sample import Sample
from bedside.validation.scheme import FEWEST_OF_A_STRATUM

# In a wider table, only the columns at either end are examined for identifiers.
_MOST_EXAMINED = 2000
_MOST_BASELINE_TERMS = 300


def read_design(
    table: Table, options: FitOptions, *, outcomes: Table | None = None, test: Table | None = None
) -> Design:
    """Nothing is learnt here: gaps stay gaps, and every column stays as it is."""
    warnings: list[str] = []
    if outcomes is not None:
        named = [
            options.outcome,
            *lists.listed(options.time),
            options.weights,
            options.patient,
            options.site,
            *lists.listed(options.by),
        ]
        named += [*lists.listed(options.strata), *lists.listed(options.added)]
        named += [*lists.listed(options.features), *lists.listed(options.categorical)]
        table, warnings = joined(table, outcomes, filter(None, named))
        if not table.has(options.outcome):
            outcomes.find(options.outcome, "--outcome")
    stack = read_stack(table, options)
    warnings += stack.warnings if stack else stack_warning(table)
    table = stack.first if stack else table
    roles = _roles(table, options)
    kind, outcome = read_outcome(table, roles["--outcome"], options)
    taken = dict.fromkeys(outcome.other_columns, "another option")
    taken |= {name: flag for flag, name in roles.items()}
    taken |= dict.fromkeys(stack.own_columns if stack else (), "--imputed")
    kept = outcome.usable
    patient = roles.get("--patient")
    groups = None if patient is None else read_patients(table, patient, kept)
    if stack and groups is not None and np.unique(groups).size == groups.size:
        # It only tied a patient's copies together, and they are one row now.
        groups = None
    left_out = table.rows - int(kept.sum())
    if unknown := table.rows - int(outcome.known.sum()):
        warnings.append(f"Left out {counted(unknown, 'row')} whose outcome is missing.")
    warnings += outcome.warnings
    if left_out:
        table = table.take(kept)
    texts = lists.listed_columns(table, options.text, "--text")
    categorical = set(lists.listed_columns(table, options.categorical, "--categorical"))
    strata = _strata(table, kind, options, taken)
    categorical.update(strata)
    aside: dict[str, str] = {}

    def usable_columns() -> list[str]:
        names, left = _feature_names(table, options, taken, texts, categorical)
        aside.update(left)
        return names

    stated = read_stated(table, options, outcome.record.column, taken, categorical, usable_columns)
    added = read_added(table, options, taken)
    specification = with_added(stated.specification, added).including(strata) if stated else None
    names = list(specification.columns) if specification else usable_columns()
    names += [name for name in (*added, *strata) if name not in names]
    aside = {name: reason for name, reason in aside.items() if name not in names}
    if strata and len(names) == len(strata) and not texts:
        raise InputError("--strata takes every column, which leaves none to predict from.")
    categorical.update(stated.categorical if stated else ())
    features = read_features(
        table, names, categorical, texts, stated.references if stated else None
    )
    refuse_undefined_terms(table, specification, features, features)
    imputation = Imputation(options.imputations) if options.imputations else None
    if stack:
        completions = stack.take(kept).completions(features)
        for number, rows in enumerate(stack.copies[:, kept]):
            copy = stack.whole.take(rows)
            refuse_undefined_terms(copy, specification, features, completions[number])
        features = completions.features
        imputation = Imputation(len(completions), completions.drawn)
    sites, site_names = read_sites(table, roles["--site"]) if "--site" in roles else (None, ())
    sample = Sample(features, outcome.target.take(kept), groups, sites)
    _refuse_too_few(sample, outcome.record, table, kind.words.too_few)
    sample = replace(sample, target=at_prevalence(kind, sample.target, options))
    candidates = _candidates(kind, options, sample, strata, specification, imputation)
    if added:
        smaller = without_added(candidates.requested[candidates.main], features, added)
        candidates = replace(candidates, baselines={WITHOUT_ADDED: smaller} | candidates.baselines)
    warnings += stated_warnings(specification, features)
    warnings += column_warnings(table, kind, sample, aside, taken)
    by = lists.listed_columns(table, options.by, "--by")
    shown = [name for name in table.names if name == patient or aside.get(name) == "identifier"]
    design = Design(
        inputs=tuple(each.origin for each in (table, outcomes) if each is not None),
        kind=kind,
        outcome=outcome.record,
        sample=sample,
        candidates=candidates,
        rows=_row_frame(table, kept, shown),
        rows_left_out=left_out + (stack.left_out if stack else 0),
        columns_left_aside=aside,
        site_column=roles.get("--site", ""),
        site_names=site_names,
        subgroups=find_subgroups(table, by, np.ones(table.rows, bool)),
        warnings=tuple(warnings),
        stack_column=stack.column if stack else None,
        value_labels=table.value_labels_of(sample.features.levels),
    )
    return design if test is None else _with_test(design, table, test, options)


def parameters(features: Features) -> int:
    """The coefficients that a plain logistic model would have, words aside."""
    return len(features.names) + sum(max(0, len(levels) - 2) for levels in features.levels.values())


def _roles(table: Table, options: FitOptions) -> dict[str, str]:
    given = {"--outcome": options.outcome, "--patient": options.patient, "--site": options.site}
    roles = {flag: table.find(name, flag) for flag, name in given.items() if name is not None}
    if len(set(roles.values())) < len(roles):
        raise InputError("--outcome, --patient and --site must name different columns.")
    return roles


def _strata(
    table: Table, kind: Kind, options: FitOptions, roles: Mapping[str, str]
) -> tuple[str, ...]:
    names = lists.listed_columns(table, options.strata, "--strata")
    if names and not kind.has_strata:
        raise InputError("--strata gives groups their own baseline hazards, and so needs --time.")
    for name in names:
        if name in roles:
            raise InputError(
                f"{listing([name])} is named by {roles[name]}, so it cannot be --strata too."
            )
        if not 2 <= (count := len(table.categories(name).labels)) <= MOST_LEVELS:
            raise InputError(
                f"--strata: {listing([name])} has {counted(count, 'value')}, and must have from 2 "
                f"to {MOST_LEVELS}."
            )
    return tuple(names)


def _feature_names(
    table: Table,
    options: FitOptions,
    roles: Mapping[str, str],
    texts: Collection[str],
    categorical: Collection[str],
) -> tuple[list[str], dict[str, str]]:
    """The columns to use, and why each of those that the user did not rule out is left aside.

    `roles` has the columns that are something else, and the option that says so.
    """
    named = lists.listed_columns(table, options.features, "--features")
    excluded = set(lists.listed_columns(table, options.exclude, "--exclude"))
    for name, flag in roles.items():
        if name in named or name in texts:
            raise InputError(
                f"{listing([name])} is named by {flag}, so it cannot be a feature too."
            )
    if both := excluded.intersection(texts):
        raise InputError(f"{listing(both)} is named by both --text and --exclude.")
    taken = {*roles, *excluded, *texts}
    names = [name for name in named or table.names if name not in taken]
    ends = set(names if len(names) <= _MOST_EXAMINED else [*names[:20], *names[-20:]])
    aside = {}
    for name in names:
        kind = table.kind(name)
        if kind == "empty":
            aside[name] = "empty"
        elif named or name in categorical or (kind == "number" and name not in ends):
            continue
        elif reason := why_no_feature(table, name):
            aside[name] = reason
    names = [name for name in names if name not in aside]
    if not names and not texts:
        left = f" Left aside: {listing(aside)}." if aside else ""
        raise InputError(
            f"{table.origin.name} has no column to predict the outcome from.{left} "
            "Name the columns with --features, or a column of free text with --text."
        )
    return names, aside


def _refuse_too_few(sample: Sample, outcome: OutcomeRecord, table: Table, advice: str) -> None:
    if (rarest := sample.rarest) < FEWEST_OF_A_STRATUM:
        noun = "row" if sample.groups is None else "patient"
        raise InputError(
            f"{table.origin.name}, column {listing([outcome.column])}: the rarest outcome has only "
            f"{counted(rarest, noun)}. A model cannot be validated with fewer than "
            f"{FEWEST_OF_A_STRATUM} of each, and needs many more to be of use.{advice}"
        )


def _candidates(
    kind: Kind,
    options: FitOptions,
    sample: Sample,
    strata: tuple[str, ...],
    specification: Specification | None,
    imputation: Imputation | None,
) -> Candidates:
    """The baseline is the kind's plain regression, wherever there are the rows to fit it."""
    settings = kind.learner_settings(options)
    names = [name.lower().replace("_", "-") for name in lists.listed(options.model)]
    if specification and names in ([], ["auto"]):
        names = [kind.plain]
    requested = {
        name: Procedure(
            name,
            options.select,
            options.calibrator,
            kind.learners,
            settings,
            strata,
            specification,
            imputation=imputation,
        )
        for name in names or ["auto"]
    }
    for procedure in requested.values():
        procedure.check(sample.features, sample.target)
    plain = Procedure(
        kind.plain, learners=kind.learners, settings=settings, strata=strata, imputation=imputation
    )
    if specification and specification.is_straight:
        plain = replace(plain, specification=specification)
    few = parameters(sample.features) <= min(_MOST_BASELINE_TERMS, len(sample) / 3)
    entered = any(
        replace(each, model=kind.plain) == plain and each.method is plain.method
        for each in requested.values()
    )
    if entered or not few or sample.features.texts:
        return Candidates(requested, {}, kind.null)
    name = f"plain_{kind.plain}" if kind.plain in requested else kind.plain
    return Candidates(requested, {name: plain}, kind.null)


def _row_frame(table: Table, kept: Flags, identifiers: list[str]) -> pl.DataFrame:
    own = {"row", "rank", "risk", "expected_found", "expected_yield"}
    columns = [table.text(n).alias(f"{n}_in_file" if n in own else n) for n in identifiers]
    return pl.DataFrame([pl.Series("row", np.flatnonzero(kept) + 1), *columns])


def _with_test(design: Design, table: Table, test: Table, options: FitOptions) -> Design:
    """The test file's rows follow the others, read with their types and levels."""
    refuse_stacked_test(test, design.stack_column)
    test = test.with_value_labels(table.value_labels_of(table.names))
    outcome = with_weights(test, design.kind.read_alike(test, design.outcome, options), options)
    kept, sample, own = outcome.usable, design.sample, design.sample.features
    target = at_prevalence(design.kind, outcome.target.take(kept), options)
    warnings = [*design.warnings, *outcome.warnings]
    warnings += design.kind.unlike(design.kind.remembered(design.outcome, sample.target), outcome)
    if left_out := test.rows - int(outcome.known.sum()):
        warnings.append(f"Left out {counted(left_out, 'test row')} whose outcome is missing.")
    groups = None
    if options.patient is not None:
        column = test.find(options.patient, "--patient")
        groups = np.r_[sample.units, read_patients(test, column, kept) + sample.units.max() + 1]
        _refuse_shared_patients(table, test, options.patient)
    test = test.take(kept)
    matched = match_features(test, own.names, own.levels, list(own.texts), flags=own.zero_or_one)
    main = next(iter(design.candidates.requested.values()))
    refuse_undefined_terms(test, main.specification, own, matched.features)
    columns, counts = Columns.of(own, own.levels), DoubtCounts()
    counts.add(test, doubt(columns, own.with_gaps, matched))
    warnings += counts.sentences(columns, design.kind.words.prediction)
    texts = {name: np.r_[text, matched.features.texts[name]] for name, text in own.texts.items()}
    features = Features(
        own.names, np.vstack([own.values, matched.features.values]), own.levels, texts
    )
    warnings += disguised(suspect_features(matched.features), f" in {test.origin.name}")
    if shared := repeats.rows_in_both(features, len(sample)):
        warnings.append(
            f"{counted(shared, 'row')} of {test.origin.name} can be found in {table.origin.name} "
            "too, going by the predictors alone. If they are the same patients, testing on them "
            "flatters the model."
        )
    by = lists.listed_columns(test, options.by, "--by")
    subgroups = find_subgroups(test, by, np.ones(test.rows, bool))
    identifiers = [name for name in design.rows.columns[1:] if name in test.names]
    return replace(
        design,
        inputs=(*design.inputs, test.origin),
        sample=Sample(features, sample.target.followed_by(target), groups),
        rows=pl.concat([design.rows, _row_frame(test, kept, identifiers)], how="diagonal"),
        subgroups=[(name, level, rows + len(sample)) for name, level, rows in subgroups],
        warnings=tuple(warnings),
        test_rows=test.rows,
        test_rows_left_out=kept.size - test.rows,
    )


def _refuse_shared_patients(table: Table, test: Table, patient: str) -> None:
    own, other = (
        set(map(category_key, each.categories(each.find(patient, "--patient")).labels))
        for each in (table, test)
    )
    if shared := own & other:
        raise InputError(
            f"--test: {test.origin.name} shares {counted(len(shared), 'patient')} with "
            f"{table.origin.name}, which would flatter the model. Remove them from one file."
        )
