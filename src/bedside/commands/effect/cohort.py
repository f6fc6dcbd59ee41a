"""From a table and options to the patients, their arms and outcomes, and the two models' terms."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace

import numpy as np

from bedside.arrays import Flags, Floats, Integers
from bedside.commands.effect.graph import CausalGraph, read_graph
from bedside.commands.effect.options import CENSORING, EffectOptions
from bedside.errors import InputError, choose, counted, listing
from bedside.fitted.expressions import Expression
from bedside.fitted.features import Features
from bedside.outcomes.continuous.reading import read_amounts
from bedside.preparation.specification import Factor, Specification
from bedside.studies import checks, lists
from bedside.studies.features import read_features
from bedside.studies.follow_up import possible_follow_up, status_hint
from bedside.studies.formulas.reading import ReadFormula, read_formula, refuse_many_levels
from bedside.studies.formulas.undefined import refuse_undefined
from bedside.studies.repeats import several_rows_each, stack_warning
from bedside.studies.risks import read_patients
from bedside.studies.study import GraveWarning, OutcomeRecord
from bedside.studies.suspects import disguised, suspect_codes, suspect_features
from bedside.tables import Table, binary_outcome, looks_like_follow_up_time, outcome_classes
from bedside.tables.roles import TwoValued
from bedside.tables.roles.columns import why_no_feature

_TREATMENT = TwoValued("treatment", "--treated", "the treated arm", "Two arms")
_FEWEST_IN_ARM = 5
_MOST_CODES = 10
_MANY_LOST = 0.1
_PIECE = re.compile(r"""`[^`]*`|"[^"]*"|'[^']*'|.""", re.DOTALL)
_IF_UNCENSORED = "If no one's follow-up was cut short, pass --uncensored."


@dataclass(frozen=True)
class Arms:
    column: str
    treated: str
    untreated: str


@dataclass(frozen=True)
class ComparedArms:
    """What estimation needs. Workers get only this, and none of the file's other columns."""

    arms: Arms
    treated: Flags
    outcome: OutcomeRecord
    y: Floats
    features: Features
    """The columns adjusted for, with their gaps."""
    treatment_model: Specification
    outcome_model: Specification

    @property
    def is_binary(self) -> bool:
        return self.outcome.kind == "binary"

    def with_arm(self, features: Features, treated: Flags | bool) -> Features:
        arms, column = self.arms, np.broadcast_to(treated, len(features))
        levels = {**features.levels, arms.column: (arms.untreated, arms.treated)}
        values = np.column_stack([features.values, column.astype(float)])
        return Features((*features.names, arms.column), values, levels)


@dataclass(frozen=True)
class TreatmentCohort(ComparedArms):
    table: Table
    units: Integers | None
    graph: CausalGraph | None
    chosen_by_graph: bool
    rows_left_out: int
    warnings: tuple[str, ...]

    @property
    def compared(self) -> ComparedArms:
        return ComparedArms(*(getattr(self, field.name) for field in fields(ComparedArms)))


def read_cohort(table: Table, options: EffectOptions) -> TreatmentCohort:
    given = {"--treatment": options.treatment, "--outcome": options.outcome}
    given |= {} if options.patient is None else {"--patient": options.patient}
    roles = {flag: table.find(name, flag) for flag, name in given.items()}
    if len(set(roles.values())) < len(roles):
        raise InputError(f"{', '.join(roles)} must each name a different column.")
    found = binary_outcome(table, roles["--treatment"], options.treated, _TREATMENT)
    arms = Arms(found.column, found.event, found.labels[0])
    outcome, y, warnings = _read_outcome(table, roles["--outcome"], options)
    graph = None
    if options.graph is not None:
        graph = read_graph(options.graph, table, arms.column, outcome.column)
    stated, is_chosen = _read_terms(table, options, roles, graph)
    treatment_model, outcome_model = _models(stated.specification, arms.column, options.by_arm)
    names = treatment_model.columns
    kept = ~np.isnan(found.values) & ~np.isnan(y)
    if re.search(r"(?<![\w.`])\.(?![\w.`])", stated.specification.text) and graph is None:
        warnings.append(
            f"The dot stands for {listing(names, 30)}. Check that the treatment could change none "
            "of them."
        )
    warnings += _lost(found.values, y)
    if options.complete_cases:
        gaps = np.isnan(read_features(table, names, stated.categorical).values).any(axis=1) & kept
        kept &= ~gaps
        if gaps.any():
            warnings.append(
                f"Left out {counted(int(gaps.sum()), 'row')} with a gap in a column adjusted for. "
                "The estimate is for the patients who remain."
            )
    treated, y = found.values[kept] == 1, y[kept]
    _refuse_too_few(arms, treated, y)
    units = read_patients(table, roles["--patient"], kept) if "--patient" in roles else None
    table = table.take(kept)
    features = read_features(table, names, stated.categorical, (), stated.references)
    if empty := [name for name in names if table.kind(name) == "empty"]:
        raise InputError(f"--adjust: {listing(empty)} is empty in all the rows that can be used.")
    cohort = TreatmentCohort(
        arms,
        treated,
        outcome,
        y,
        _in_own_order(table, features),
        treatment_model,
        outcome_model,
        table,
        units,
        graph,
        is_chosen,
        int((~kept).sum()),
        (),
    )
    whole = cohort.with_arm(features, treated)
    refuse_undefined(table, outcome_model.encoding(whole), whole)
    return replace(cohort, warnings=(*warnings, *_doubts(cohort)))


def _read_outcome(
    table: Table, column: str, options: EffectOptions
) -> tuple[OutcomeRecord, Floats, list[str]]:
    values = len(outcome_classes(table, column).labels)
    is_number = table.kind(column) in ("number", "mixed") and options.positive is None
    if values > 2 and not options.uncensored and status_hint(table, column):
        raise InputError(
            f"{listing([column])} may say how follow-up ended. {CENSORING} {_IF_UNCENSORED}"
        )
    if options.kind is not None:
        is_amount = choose({"binary": False, "continuous": True}, options.kind, "--kind")
    elif is_number and 2 < values <= _MOST_CODES and table.kind(column) == "number":
        raise InputError(
            f"{table.origin.name}, column {listing([column])}: the outcome holds "
            f"{listing(outcome_classes(table, column).labels, 10)}. If these are amounts, pass "
            "--kind continuous. If they are codes, make a column with two values, or declare a "
            "code for unknown with --missing."
        )
    else:
        is_amount = is_number and values > _MOST_CODES
    if is_amount:
        if looks_like_follow_up_time(table, column) and not options.uncensored:
            raise InputError(
                f"{listing([column])} looks like a follow-up time. {CENSORING} {_IF_UNCENSORED}"
            )
        amounts = read_amounts(table, column)
        return amounts.record, amounts.target.y, []
    events = binary_outcome(table, column, options.positive)
    warnings = [] if options.uncensored else list(_censoring(table, column, events.values))
    return OutcomeRecord(column, "binary", events.labels, events.event), events.values, warnings


def _censoring(table: Table, column: str, events: Floats) -> Iterator[str]:
    times, dates = possible_follow_up(table, [column], events)
    for name in times:
        time = table.numbers(name)
        # It censors nothing if everyone without the event was followed past the last of them.
        shortest, last = np.fmin.reduce(time[events == 0]), np.fmax.reduce(time[events == 1])
        if not shortest >= last:
            raise InputError(
                f"{listing([name])} looks like a follow-up time. {CENSORING} {_IF_UNCENSORED}"
            )
    if dates:
        yield GraveWarning(
            f"{listing(dates)} may be the dates of follow-up. If some outcomes are censored, the "
            f"estimate is biased, and may point the wrong way. {_IF_UNCENSORED}"
        )


def _read_terms(
    table: Table, options: EffectOptions, roles: dict[str, str], graph: CausalGraph | None
) -> tuple[ReadFormula, bool]:
    """Also says whether the graph chose them."""
    treatment = roles["--treatment"]
    taken = {roles["--outcome"]: "--outcome"}
    categorical = {treatment, *lists.listed_columns(table, options.categorical, "--categorical")}

    def others() -> list[str]:
        names = (name for name in table.names if name not in roles.values())
        return [n for n in names if table.kind(n) != "empty" and not why_no_feature(table, n)]

    typed = {"--adjust": options.adjust, "--formula": options.formula}
    texts = {flag: text for flag, own in typed.items() if (text := _as_formula(table, own))}
    if is_chosen := graph is not None and not texts:
        texts = {"--graph": text} if graph and (text := _as_formula(table, graph.choose())) else {}
    products: list[tuple[Factor, ...]] = []
    references: dict[str, str] = {}
    for flag, text in texts.items():
        read = read_formula(
            text,
            table,
            [roles["--outcome"]],
            categorical=categorical,
            taken=taken,
            others=others,
            option=flag,
        )
        refuse_many_levels(read, table, flag)
        products += read.specification.products
        categorical |= read.categorical
        references |= read.references
    specification = Specification(" + ".join(texts.values()), tuple(products)).including(())
    if graph and not is_chosen:
        graph.check([name for name in specification.columns if name != treatment])
    return ReadFormula(specification, frozenset(categorical), references), is_chosen


def _as_formula(table: Table, typed: lists.Names | None) -> str:
    """Commas join terms as + does, except within brackets and quotes."""
    if typed is None:
        return ""
    items = [typed] if isinstance(typed, str) and typed in table.names else lists.listed(typed)
    if not isinstance(typed, str) or all(map(table.has, items)):
        quoted = (f"`{own}`" if (own := table.has(item)) else item for item in items)
        return " + ".join(quoted)
    depth, pieces = 0, []
    for piece in _PIECE.findall(typed.strip(", ")):
        depth += (piece == "(") - (piece == ")")
        pieces.append("+" if piece == "," and not depth else piece)
    return "".join(pieces)


def _models(stated: Specification, treatment: str, by_arm: bool) -> tuple[Specification, ...]:
    """Terms with the treatment in them are for the outcome's model alone."""
    shared = stated.without([treatment])
    known = {treatment, *shared.columns}
    shared = shared.including(name for name in stated.columns if name not in known)
    arm = Factor(Expression("column", column=treatment))
    crossed = [(arm, *factors) for factors in shared.products] if by_arm else []
    every = Specification(stated.text, (*shared.products, *stated.products, *crossed))
    return shared, every.including([treatment])


def _in_own_order(table: Table, features: Features) -> Features:
    """No reference level is ever shown, so levels may stand as they do in Table 1."""
    values, levels = features.values.copy(), dict(features.levels)
    for name in features.levels:
        found = table.categories(name)
        values[:, features.names.index(name)] = np.where(found.codes < 0, np.nan, found.codes)
        levels[name] = found.labels
    return Features(features.names, values, levels)


def _refuse_too_few(arms: Arms, treated: Flags, y: Floats) -> None:
    for label, count in ((arms.treated, treated.sum()), (arms.untreated, (~treated).sum())):
        if count < _FEWEST_IN_ARM:
            raise InputError(
                f"{listing([arms.column])} is {listing([label])} in only "
                f"{counted(int(count), 'row')} that can be used. Each arm needs at least "
                f"{_FEWEST_IN_ARM}, and many more to be of use."
            )
    if not np.ptp(y):
        raise InputError("The outcome is the same in every row that can be used.")


def _lost(treated: Floats, y: Floats) -> Iterator[str]:
    if unknown := int(np.isnan(treated).sum()):
        yield f"Left out {counted(unknown, 'row')} whose treatment is missing."
    lost = [np.isnan(y[treated == arm]) for arm in (1, 0)]
    if count := int(sum(map(np.sum, lost))):
        text = (
            f"Left out {counted(count, 'row')} whose outcome is missing: {lost[0].mean():.1%} of "
            f"the treated and {lost[1].mean():.1%} of the untreated. If the reason bears on the "
            "outcome, the estimate is biased."
        )
        yield GraveWarning(text) if max(map(np.mean, lost)) > _MANY_LOST else text


def _doubts(cohort: TreatmentCohort) -> Iterator[str]:
    table, features = cohort.table, cohort.features
    yield from disguised(
        [*suspect_codes(table, [cohort.outcome.column]), *suspect_features(features)]
    )
    concerns = []
    if features.names:
        concerns = [*checks.constant_columns(features), *checks.coded_categories(features)]
    yield from stack_warning(table)
    if cohort.units is None:
        harm = "Each row counts as a patient, so the intervals are too narrow: pass --patient."
        yield from several_rows_each(table, harm, [cohort.outcome.column, cohort.arms.column])
        concerns += checks.duplicate_rows(
            table, cohort.with_arm(features, cohort.treated), cohort.y
        )
    yield from (concern.message for concern in concerns)
    if cohort.is_binary and (leaks := checks.likely_leaks(features, cohort.y.astype(np.int64))):
        yield (
            f"{checks.joined(leaks)} If that was known only after treatment, adjusting for it "
            "hides the effect."
        )
    if times := checks.follow_up_times(table, features.names):
        yield GraveWarning(
            f"{checks.joined(times)} Adjust only for what was known before treatment."
        )
