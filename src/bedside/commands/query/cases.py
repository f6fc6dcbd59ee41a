"""One answer for each row of a table of patients."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from bedside import progress
from bedside.arrays import Floats, Integers
from bedside.commands.query import deciding
from bedside.commands.query.advice import next_tests
from bedside.commands.query.answering import FEW_EFFECTIVE_SAMPLES, UNSETTLED, Answerer
from bedside.commands.query.planning import FindingsError, Planner, QueryPlan, exactly
from bedside.commands.query.thin import cases_warnings, caution
from bedside.errors import InputError, counted, listing
from bedside.networks.junction import JunctionTree
from bedside.networks.model import Findings, Network, match
from bedside.studies.suspects import disguised, suspect_codes
from bedside.tables import Table
from bedside.tables.categories import category_key
from bedside.tables.numerals import BUILT_IN_MISSING
from bedside.unrecorded import Unrecorded


@dataclass(frozen=True)
class AnsweredCases:
    rows: int
    impossible: int
    findings: tuple[str, ...]
    """The variables that the table's columns gave."""
    leading: dict[str, int]
    """How many patients have each state of the target as their most probable."""
    table: Unrecorded[pl.DataFrame] = field(compare=False)


def answer_cases(
    table: Table,
    answerer: Answerer,
    given: Findings,
    target: int | None,
    tests: Mapping[int, float | None],
    warnings: list[str],
    planner: Planner | None = None,
) -> AnsweredCases:
    """Each patient also gets the best of `tests`, if there are any, and the best action."""
    network = answerer.network
    decisions = set(planner.network.decisions if planner else ())
    columns = _finding_columns(table, network, {**given, **answerer.actions}, target, warnings)
    codes = [_codes(table, name, network, v, warnings) for v, name in columns.items()]
    always = {v for v, its in zip(columns, codes, strict=True) if its.min() >= 0}
    wanted = [target] if target is not None else _hidden(answerer, always | set(given) | decisions)
    patterns, pattern_of_row = np.unique(np.array(codes).T, axis=0, return_inverse=True)

    labels = [f"{network.names[v]}={state}" for v in wanted for state in network.states[v]]
    numbers = np.full((len(patterns), len(labels) + 2), np.nan)
    texts: dict[str, list[str | None]] = {
        name: [None] * len(patterns)
        for name in ("most_probable", "next_test", "caution", "problem")
    }
    advised: list[dict[str, str | float | None]] = [{} for _ in patterns]
    unsettled = 0
    for index, pattern in progress.steps(enumerate(patterns), "Patients", len(patterns)):
        own = zip(columns, pattern.tolist(), strict=True)
        findings = {**given, **{variable: state for variable, state in own if state >= 0}}
        if planner:
            try:
                plan = planner.plan(findings)
            except FindingsError as error:
                texts["problem"][index] = str(error)
                continue
            findings = dict(plan.given)
            answerer = Answerer(JunctionTree(plan.network), planner.actions, planner.effort)
            if plan.policies:
                advised[index], texts["next_test"][index] = _advice(plan, tests)
        answer = answerer.answer(findings, wanted)
        posterior = answer.posterior
        if not posterior.possible:
            texts["problem"][index] = answerer.clash(findings)
            continue
        numbers[index, :-2] = np.concatenate([posterior.marginals[v] for v in wanted])
        numbers[index, -2] = math.exp(posterior.log_evidence) if answer.evidence_decided else np.nan
        numbers[index, -1] = posterior.effective_samples or np.nan
        unsettled += (posterior.swing or 0) > UNSETTLED
        texts["caution"][index] = caution(
            answerer.support(posterior, findings, wanted, network.utilities)
        )
        if target is not None:
            leading = posterior.marginals[target].argmax()
            texts["most_probable"][index] = network.states[target][leading]
            ranked = (
                next_tests(answerer.inference, target, findings, tests)
                if tests and not planner
                else ()
            )
            if ranked and ranked[0].information:
                texts["next_test"][index] = ranked[0].variable

    answers = pl.DataFrame(numbers, [*labels, "p_evidence", "effective_samples"], orient="row")
    answers = answers.fill_nan(None).hstack(pl.DataFrame(texts, dict.fromkeys(texts, pl.String)))
    if any(advised):
        answers = answers.hstack(pl.from_dicts(advised, infer_schema_length=None))
    unused = {
        "effective_samples": np.isnan(numbers[:, -1]).all(),
        "most_probable": target is None,
        "next_test": not tests,
        "caution": not network.counts,
    }
    answers = answers[pattern_of_row.ravel()]
    counts = Counter(answers["most_probable"].drop_nulls())
    warnings += cases_warnings(answers["caution"])
    answers = answers.drop(name for name, empty in unused.items() if empty)
    if taken := set(answers.columns) & set(table.names):
        raise InputError(
            f"--cases: {table.origin.name} already has {listing(sorted(taken))}, which the answers "
            "need. Rename or remove those columns."
        )
    impossible = answers["problem"].is_not_null().arg_true()
    if len(impossible):
        warnings.append(
            f"No answer was given for {counted(len(impossible), 'patient')} whose findings cannot "
            f'occur together, first at {table.where(impossible[0])}. The column "problem" of '
            "cases.csv names the findings."
        )
    if doubtful := int((numbers[pattern_of_row.ravel(), -1] < FEW_EFFECTIVE_SAMPLES).sum()):
        warnings.append(
            f"For {counted(doubtful, 'patient')} the answers rest on under {FEW_EFFECTIVE_SAMPLES} "
            "effective samples, and may be far off. Raise --samples or --max-memory."
        )
    if unsettled:
        warnings.append(
            f"Belief propagation did not settle for {counted(unsettled, 'set')} of findings, whose "
            "answers may be far off."
        )
    return AnsweredCases(
        table.rows,
        len(impossible),
        tuple(network.names[variable] for variable in columns),
        dict(counts.most_common()),
        table.as_typed().hstack(answers),
    )


def _advice(
    plan: QueryPlan, tests: Mapping[int, float | None]
) -> tuple[dict[str, str | float | None], str | None]:
    """A patient's cells about the first open decision, and a test that is worth doing before it."""
    with exactly():
        valued = deciding.valued_tests(plan, tests)
    worthwhile = [test.variable for test in valued[:1] if (test.value or 0) > (test.cost or 0)]
    cells: dict[str, str | float | None] = {
        "next_decision": plan.network.names[plan.policies[0].decision],
        "best": deciding.best_actions(plan)[0],
        "waits_for": ", ".join(deciding.waits_for(plan)) or None,
    }
    cells |= {f"expected_utility.{a}": its for a, its in deciding.expected_utilities(plan).items()}
    return cells, next(iter(worthwhile), None)


def _hidden(answerer: Answerer, observed: set[int]) -> list[int]:
    hidden = sorted(set(range(len(answerer.network))) - observed - set(answerer.actions))
    if not hidden:
        raise InputError("--cases gives every variable. Name the one to work out with --target.")
    return hidden


def _finding_columns(
    table: Table, network: Network, fixed: Findings, target: int | None, warnings: list[str]
) -> dict[int, str]:
    columns: dict[int, str] = {}
    others = []
    for name in table.names:
        variable = network.find(name)
        if variable is None:
            others.append(name)
        elif variable == target:
            warnings.append(f'The column "{name}" is the target, so it was not used as a finding.')
        elif variable in fixed or variable in columns:
            raise InputError(
                f'--cases: the column "{name}" gives "{network.names[variable]}", which --given, '
                "--do or another column gives already. Keep one."
            )
        else:
            columns[variable] = name
    if not columns:
        raise InputError(
            f"--cases: no column of {table.origin.name} holds a finding. Name the columns after "
            f"the network's variables, {listing(network.names, 12)}."
        )
    if others:
        warnings.append(f"Not used, as the network has no such variable: {listing(others)}.")
    return columns


def _codes(
    table: Table, column: str, network: Network, variable: int, warnings: list[str]
) -> Integers:
    """Each row's state, or -1 where it was not observed."""
    states = network.states[variable]
    keys = [category_key(state) for state in states]
    cells = table.text(column)
    codes = {}
    numbers = _numbers(table, column, network, variable, warnings)
    for row in cells.arg_unique():
        if (cell := cells[row]) is None:
            continue
        code = match(cell, states)
        code = match(category_key(cell), keys) if code is None else code
        if cell.lower() not in BUILT_IN_MISSING and code is None:
            typed = cell if math.isnan(numbers[row]) else f"{numbers[row]:.15g}"
            code = network.state(variable, typed, table.where(row, column))
        if cell.lower() in BUILT_IN_MISSING and code is not None:
            warning = f'"{cell}" was read as a state where the network has one of that name.'
            warning += " Leave a cell empty, or pass --missing, for a finding that is not known."
            warnings += [] if warning in warnings else [warning]
        codes[cell] = -1 if code is None else code
    return cells.replace_strict(codes, default=-1, return_dtype=pl.Int64).to_numpy()


def _numbers(
    table: Table, column: str, network: Network, variable: int, warnings: list[str]
) -> Floats:
    """As the file spells numbers, if they are to find intervals. NaN leaves a cell as typed."""
    spans = network.spans(variable).values()
    if not spans or table.kind(column) != "number":
        return np.full(table.rows, np.nan)
    warnings += disguised(suspect_codes(table, [column]))
    # 45% is read as 0.45, but an interval of percentages may be written either way.
    in_hundredths = table.is_percent(column) and any(1 < each.low < math.inf for each in spans)
    return table.numbers(column) * (100 if in_hundredths else 1)
