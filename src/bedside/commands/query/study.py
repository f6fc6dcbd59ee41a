"""Findings and options in, posteriors and advice out."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats
from bedside.commands.query import advice, deciding
from bedside.commands.query.answering import (
    FEW_EFFECTIVE_SAMPLES,
    UNSETTLED,
    Answerer,
    Effort,
    memory,
)
from bedside.commands.query.cases import AnsweredCases, answer_cases
from bedside.commands.query.contrasts import InterventionContrast, assumed_decisions, contrasts
from bedside.commands.query.loading import LoadedNetwork
from bedside.commands.query.planning import FindingsError, Planner, QueryPlan, exactly
from bedside.commands.query.thin import support_warnings
from bedside.errors import InputError, listing
from bedside.networks.decisions import left_to_chance
from bedside.networks.junction import JunctionTree
from bedside.networks.model import Findings, Network
from bedside.networks.posterior import Posterior
from bedside.networks.reasoning import entropy
from bedside.networks.support import Support
from bedside.studies.study import GraveWarning, Study
from bedside.tables import Origin, Table
from bedside.unrecorded import Unrecorded

MOST_JOINT_CELLS = 10_000

Distributions = dict[str, dict[str, float]]


@dataclass(frozen=True)
class Question:
    given: Findings
    do: Findings
    target: int | None
    joint: Sequence[int]
    tests: Sequence[int]
    costs: Mapping[int, float]


@dataclass(frozen=True)
class InferenceRecord:
    method: str
    megabytes: float
    """What exact inference needs."""
    samples: int | None = None
    effective_samples: float | None = None
    p_evidence_standard_error: float | None = None


@dataclass(frozen=True)
class Combination:
    states: dict[str, str]
    probability: float


@dataclass(frozen=True, kw_only=True)
class QueryStudy(Study):
    network: Unrecorded[LoadedNetwork]
    diagram: Unrecorded[Network]
    """That network, with any decision and utilities that a table added."""
    given: dict[str, str]
    do: dict[str, str]
    target: str | None
    inference: InferenceRecord
    p_evidence: float
    log_p_evidence: float
    marginals: Distributions
    """Of every variable that was neither observed nor set."""
    standard_errors: Distributions | None
    priors: Distributions
    """With no findings and no intervention."""
    shifts: dict[str, float]
    """The total variation between each prior and its posterior, the largest first."""
    entropy: float | None
    """What is still unknown about the target, in bits."""
    if_observed: dict[str, float] | None
    """The target's posterior had the states in `do` been seen, not set."""
    contrasts: tuple[InterventionContrast, ...]
    support: Support | None
    joint: tuple[Combination, ...]
    most_probable_explanation: Combination | None
    influences: tuple[advice.Influence, ...]
    next_tests: tuple[advice.NextTest, ...]
    expected_utility: dict[str, float] | None
    """Of each action of the first open decision."""
    best: str | None
    maximum_expected_utility: float | None
    decision: deciding.Choice | None
    cases: AnsweredCases | None


def study_query(
    loaded: LoadedNetwork,
    question: Question,
    effort: Effort,
    cases: Table | None = None,
    other_inputs: Sequence[Origin] = (),
    diagram: Network | None = None,
) -> QueryStudy:
    network, given, target = diagram or loaded._model, question.given, question.target
    _check(network, question)
    planner = Planner(network, question.do, effort) if network.utilities else None
    plan = _plan(planner, given) if planner else None
    given = plan.given if plan else given
    whole = _tree(loaded, plan, given)
    answerer = Answerer(whole, question.do, effort)
    before = answerer.untouched
    if (effort := effort.after_trying(answerer.inference, given)).collapsed:
        answerer = Answerer(whole, question.do, effort)
    inference = answerer.inference
    fixed = {*given, *question.do, *network.decisions}
    hidden = [variable for variable in range(len(network)) if variable not in fixed]
    wanted = [target] if target is not None else question.joint or hidden
    answer = answerer.answer(given, wanted)
    posterior = answer.posterior
    if not posterior.possible:
        raise InputError(f"--given: {answerer.clash(given)} Check the findings, or drop one.")

    warnings = [*network.notes, *_warnings(answerer, posterior, effort, answer.undecided)]
    warnings += _on_decisions(network, question, plan)
    behind = answerer.support(posterior, given, wanted, network.utilities)
    warnings += support_warnings(behind)
    warnings += assumed_decisions(loaded._model, network)
    # The policy that suits one setting would not be the one followed under another.
    compared = (
        () if plan and plan.policies else contrasts(answerer, posterior, given, target, warnings)
    )
    hidden = [variable for variable in hidden if variable not in answer.undecided]
    tests = {} if answerer.rivals else _candidates(network, question, hidden, warnings)
    answered = None
    if cases is not None:
        asked = tests if question.tests or question.costs else {}
        answered = answer_cases(cases, answerer, question.given, target, asked, warnings, planner)
    tree = inference if isinstance(inference, JunctionTree) and not answerer.rivals else None
    if network.decisions:
        start = Planner(network, {}, effort).plan({}) if network.utilities else None
        before = effort.inference(_tree(loaded, start, {}))
    priors = before.posterior({}).marginals
    # What a decision changes would answer to each finding through the policy as well.
    asked_about = None if plan and target in plan.downstream else target
    observed = {v: state for v, state in given.items() if v not in network.decisions}
    ranked: tuple[advice.NextTest, ...] = ()
    if tests and asked_about is not None:
        ranked = advice.next_tests(inference, asked_about, given, tests)
    open_plan = plan if plan and plan.policies else None
    with exactly():
        ranked = _valued(open_plan, tests, ranked, warnings) if open_plan else ranked
        choice = deciding.choice(open_plan, ranked, target) if open_plan else None
        maximum = deciding.maximum(plan) if plan else None
    shifts = {v: float(np.abs(posterior.marginals[v] - priors[v]).sum() / 2) for v in hidden}
    log_evidence = posterior.log_evidence if answer.evidence_decided else math.nan
    errors = posterior.standard_errors
    origins = [loaded._origin, *other_inputs, None if cases is None else cases.origin]
    return QueryStudy(
        inputs=tuple(filter(None, origins)),
        warnings=tuple(warnings),
        network=loaded,
        diagram=network,
        given=network.spell(given),
        do=network.spell(question.do),
        target=None if target is None else network.names[target],
        inference=_record(answerer, posterior, effort),
        p_evidence=math.exp(log_evidence),
        log_p_evidence=log_evidence,
        marginals=_named(network, posterior.marginals, hidden),
        standard_errors=_named(network, errors, hidden) if errors else None,
        priors=_named(network, priors, hidden),
        shifts={network.names[v]: shifts[v] for v in sorted(hidden, key=lambda v: -shifts[v])},
        entropy=None if target is None else entropy(posterior.marginals[target]),
        if_observed=_if_observed(answerer, question),
        contrasts=compared,
        support=behind,
        joint=_joint(answerer, question),
        most_probable_explanation=_explanation(tree, given, hidden, log_evidence)
        if tree and tree.can_maximise
        else None,
        influences=advice.influences(tree, asked_about, observed)
        if tree and asked_about is not None
        else (),
        next_tests=ranked,
        expected_utility=deciding.expected_utilities(open_plan) if open_plan else None,
        best=choice.equally_good[0] if choice else None,
        maximum_expected_utility=maximum,
        decision=choice,
        cases=answered,
    )


def _plan(planner: Planner, given: Findings) -> QueryPlan:
    try:
        return planner.plan(given)
    except FindingsError as error:
        raise InputError(f"--given: {error}") from None


def _tree(loaded: LoadedNetwork, plan: QueryPlan | None, given: Findings) -> JunctionTree:
    if plan:
        return JunctionTree(plan.network)
    if not (network := loaded._model).decisions:
        return loaded._tree
    taken = {v: state for v, state in given.items() if v in network.decisions}
    return JunctionTree(left_to_chance(network).intervened(taken))


def _on_decisions(network: Network, question: Question, plan: QueryPlan | None) -> Iterator[str]:
    if plan and (implied := {v: s for v, s in plan.given.items() if v not in question.given}):
        taken = listing(f"{name}={state}" for name, state in network.spell(implied).items())
        yield f"The findings can only follow {taken}, so that was taken as decided."
    open_ = [v for v in network.decisions if v not in {*question.given, *question.do}]
    if open_ and not plan:
        yield (
            "The network has no utilities, so each action of "
            f"{listing(network.names[v] for v in open_)} was taken as equally likely. Give what "
            "was decided, or pass --utilities."
        )


def _valued(
    plan: QueryPlan,
    tests: Mapping[int, float | None],
    ranked: Sequence[advice.NextTest],
    warnings: list[str],
) -> tuple[advice.NextTest, ...]:
    span = sum(float(np.ptp(utility.values)) for utility in plan.diagram.network.utilities)
    if any((cost or 0) > span for cost in tests.values()):
        warnings.append(
            GraveWarning(
                f"A test costs more than the whole range of the utilities, {span:,g}. Costs are "
                "taken from the utilities, so they must be on the same scale, not in money."
            )
        )
    if len(tests) <= deciding.MOST_VALUED:
        return deciding.valued_tests(plan, tests, ranked)
    warnings.append(
        f"No test was valued: there are over {deciding.MOST_VALUED}. Name some with --tests."
    )
    return ()


def _check(network: Network, question: Question) -> None:
    for variable in set(question.given) & set(question.do):
        raise InputError(f'"{network.names[variable]}" is in both --given and --do. Keep one.')
    if question.target in {*question.given, *question.do}:
        raise InputError(
            f'--target "{network.names[question.target]}" is already fixed by --given or --do. '
            "Ask about another variable."
        )
    if question.target is None and (question.tests or question.costs) and not network.utilities:
        raise InputError(
            "--tests and --costs rank tests by what they tell of a --target. Name one."
        )
    cells = math.prod(network.sizes[variable] for variable in question.joint)
    if cells > MOST_JOINT_CELLS or len(question.joint) > 30:
        raise InputError(
            f"--joint has a limit of {MOST_JOINT_CELLS:,} combinations of states, and of 30 "
            "variables. Name fewer."
        )


def _candidates(
    network: Network, question: Question, hidden: Sequence[int], warnings: list[str]
) -> dict[int, float | None]:
    """The tests that could still be done, and their costs."""
    open_ = set(hidden) - {question.target}
    tests = [variable for variable in question.tests or hidden if variable in open_]
    if not question.costs:
        return dict.fromkeys(tests)
    # With a decision, the costs are the list of what can be ordered.
    expected = tests if question.tests or not network.utilities else []
    if unpriced := [network.names[test] for test in expected if test not in question.costs]:
        warnings.append(f"Not ranked, for want of a cost: {listing(unpriced)}.")
    return {test: question.costs[test] for test in tests if test in question.costs}


def _warnings(
    answerer: Answerer, posterior: Posterior, effort: Effort, undecided: Iterable[int]
) -> list[str]:
    warnings: list[str] = []
    rare = "and the findings are too rare to sample, " if effort.collapsed else ""
    why = (
        f"Exact inference would need {memory(answerer.megabytes)}, over the --max-memory of "
        f"{effort.max_memory:,g} MB, {rare}so"
        if effort.method == "auto"
        else "As asked,"
    )
    if posterior.swing is not None:
        warnings.append(
            f"The answers are approximate. {why} loopy belief propagation was used. It gives no "
            "measure of its own error, which can be large where findings share several causes. The "
            "most probable explanation and the influence of each finding are left out."
        )
        if posterior.swing > UNSETTLED:
            warnings.append(
                GraveWarning(
                    "Belief propagation did not settle, so the answers may be far off. Compare "
                    "them with --inference likelihood-weighting."
                )
            )
    if posterior.standard_errors and posterior.effective_samples:
        warnings.append(
            f"The answers are approximate. {why} likelihood weighting drew "
            f"{effort.samples:,} samples, worth {posterior.effective_samples:,.0f} independent "
            "ones. The largest standard error of a posterior is "
            f"{max(errors.max() for errors in posterior.standard_errors):.2g}. The most probable "
            "explanation and the influence of each finding are left out."
        )
        if posterior.effective_samples < FEW_EFFECTIVE_SAMPLES:
            warnings.append(
                f"With under {FEW_EFFECTIVE_SAMPLES} effective samples the answers, and their "
                "standard errors too, may be far off. Raise --samples or --max-memory."
            )
    if answerer.actions:
        warnings.append(
            "--do reads every arc as a cause, and assumes that the network leaves out no common "
            "cause of two of its variables."
        )
    if answerer.rivals:
        names = [answerer.network.names[variable] for variable in sorted(undecided)]
        warnings.append(
            "The intervention touches an arc whose direction is arbitrary. What is shown holds "
            "either way. Left out, as they may not: the next tests, the influences, the most "
            "probable explanation"
            + (f", and the posteriors of {listing(names)}." if names else ".")
        )
    return warnings


def _record(answerer: Answerer, posterior: Posterior, effort: Effort) -> InferenceRecord:
    if posterior.swing is not None:
        return InferenceRecord("belief-propagation", answerer.megabytes)
    if posterior.evidence_relative_error is None:
        return InferenceRecord("junction-tree", answerer.megabytes)
    return InferenceRecord(
        "likelihood-weighting",
        answerer.megabytes,
        effort.samples,
        posterior.effective_samples,
        posterior.evidence_relative_error * math.exp(posterior.log_evidence),
    )


def _named(network: Network, values: Sequence[Floats], variables: Iterable[int]) -> Distributions:
    return {
        network.names[v]: dict(zip(network.states[v], values[v].tolist(), strict=True))
        for v in variables
    }


def _if_observed(answerer: Answerer, question: Question) -> dict[str, float] | None:
    if not question.do or question.target is None:
        return None
    seen = answerer.untouched.posterior({**question.given, **question.do})
    (shares,) = _named(answerer.network, seen.marginals, [question.target]).values()
    return shares if seen.possible else None


def _joint(answerer: Answerer, question: Question) -> tuple[Combination, ...]:
    if not question.joint:
        return ()
    table = answerer.joint(question.joint, question.given)
    return tuple(
        Combination(answerer.network.spell(dict(zip(question.joint, at, strict=True))), float(p))
        for at, p in np.ndenumerate(table)
    )


def _explanation(
    tree: JunctionTree, given: Findings, hidden: Sequence[int], log_evidence: float
) -> Combination:
    states, log_probability = tree.most_probable(given)
    return Combination(
        tree.network.spell({variable: states[variable] for variable in hidden}),
        min(1.0, math.exp(log_probability - log_evidence)),
    )
