"""`--do`: the state that was set against each other one, and what the network only assumes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bedside.commands.query.answering import Answerer
from bedside.commands.query.thin import caution
from bedside.errors import InputError, listing, shorten
from bedside.networks.graphs import ancestors, children_of
from bedside.networks.model import Findings, Network
from bedside.networks.posterior import Posterior
from bedside.networks.support import requisite
from bedside.report import naming
from bedside.report.document import Block, Grid
from bedside.report.format import decimal, percent
from bedside.studies.study import GraveWarning

_MOST_STATES = 20
_MOST_SHOWN = 40


@dataclass(frozen=True)
class InterventionContrast:
    """The probability of the target's `outcome` with `variable` set to `state`, or `reference`."""

    variable: str
    state: str
    reference: str
    outcome: str
    probability: float
    reference_probability: float
    difference: float
    ratio: float
    assumed: bool
    """Whether the network's arcs alone rule out an effect."""


def contrasts(
    answerer: Answerer,
    posterior: Posterior,
    given: Findings,
    target: int | None,
    warnings: list[str],
) -> tuple[InterventionContrast, ...]:
    """Any other intervention is held as it was set."""
    network, found = answerer.network, list[InterventionContrast]()
    for variable, state in answerer.actions.items():
        warnings += _assumptions(answerer, variable, given, target)
        if target is None:
            continue
        name, states = network.names[variable], network.states[variable]
        assumed = _why_assumed(answerer, variable, given, target) is not None
        if len(states) > _MOST_STATES:
            warnings.append(
                f"{listing([name])} has over {_MOST_STATES} states, too many to compare."
            )
            continue
        for other in (other for other in range(len(states)) if other != state):
            if rival := _set_otherwise(answerer, {variable: other}, given, target, warnings):
                shares = (each.marginals[target].tolist() for each in (posterior, rival))
                found += [
                    InterventionContrast(
                        *(name, states[state], states[other], outcome, first, second),
                        difference=round(first - second, 15) + 0.0,
                        ratio=first / second if second else math.nan,
                        assumed=assumed,
                    )
                    for outcome, first, second in zip(network.states[target], *shares, strict=True)
                ]
    return tuple(found)


def _set_otherwise(
    answerer: Answerer, change: Findings, given: Findings, target: int, warnings: list[str]
) -> Posterior | None:
    other, setting = answerer.setting(change), answerer.quote(change)
    try:
        posterior = other.answer(given, [target]).posterior
    except InputError as error:
        warnings.append(f"There is no contrast with {setting}. {error}")
        return None
    if not posterior.possible:
        warnings.append(f"There is no contrast with {setting}. {other.clash(given)}")
        return None
    behind = other.support(posterior, given, [target])
    if behind and behind.thin:
        warnings.append(f"The contrast with {setting} rests on few rows or none. {caution(behind)}")
    return posterior


def _why_assumed(answerer: Answerer, variable: int, given: Findings, target: int) -> str | None:
    network = answerer.network
    cause, outcome = (listing([network.names[each]]) for each in (variable, target))
    if variable not in ancestors(network.parents, target):
        return f"The network has no path from {cause} to {outcome}"
    parents = network.intervened(answerer.actions).parents
    if variable not in requisite(parents, [target], {*given, *answerer.actions})[1]:
        return f"Every path from {cause} to {outcome} is blocked by --given or --do"
    return None


def _assumptions(
    answerer: Answerer, variable: int, given: Findings, target: int | None
) -> Iterator[str]:
    network = answerer.network
    cause, later = network.names[variable], ancestors(children_of(network.parents), variable)
    if target is None:
        fixed = {*later, *given, *answerer.actions}
        if apart := [name for each, name in enumerate(network.names) if each not in fixed]:
            yield (
                f"The network has no path from {listing([cause])} to {listing(apart)}, so a zero "
                "effect on them is assumed, not measured. bedside effect measures one from "
                "patients' data."
            )
    elif reason := _why_assumed(answerer, variable, given, target):
        yield _assumed_zero(reason, cause, network.names[target])
    if target is not None and (held := sorted(later.intersection(given))):
        yield (
            f"{listing([cause])} affects {listing(network.names[each] for each in held)}, which "
            "--given holds fixed, so the contrast is not its whole effect, and may be biased."
        )


def assumed_decisions(network: Network, diagram: Network) -> Iterator[str]:
    """For a variable of the `network` that `--utilities` made a decision."""
    valued = sorted(
        {each for its in diagram.utilities for each in its.parents} - {*diagram.decisions}
    )
    causes = set[int]().union(*(ancestors(network.parents, each) for each in valued))
    for decision in set(diagram.decisions) - {*network.decisions, *causes}:
        if valued and decision < len(network):
            cause, *outcomes = (network.names[each] for each in (decision, *valued))
            reason = f"The network has no path from {listing([cause])} to {listing(outcomes)}"
            yield _assumed_zero(reason, cause, outcomes[0])


def _assumed_zero(reason: str, cause: str, outcome: str) -> GraveWarning:
    return GraveWarning(
        f"{reason}, so an effect of zero is assumed, not measured. An arc may be missing only "
        "because the data were too few to show it. To measure the effect, run bedside effect on "
        f"the patients' data, with --treatment {shorten(cause)} and --outcome {shorten(outcome)}."
    )


def sentence(found: Sequence[InterventionContrast], target: str | None) -> Iterator[str]:
    """Of the outcome that moves most; of two that move alike, the one named like an event."""
    if not (found and target):
        return
    most = max(
        found,
        key=lambda each: (
            round(abs(each.difference), 9),
            each.outcome.lower() in ("1", "yes", "true", "present"),
        ),
    )
    pairs = ((most.variable, most.state), (most.variable, most.reference), (target, most.outcome))
    first, second, outcome = (f"{naming.column(n)}={naming.level(n, state)}" for n, state in pairs)
    yield (
        f"Setting {first} gives {outcome} a probability of {percent(most.probability)}, against "
        f"{percent(most.reference_probability)} with {second}: a difference of "
        f"{decimal(100 * most.difference, 1)} percentage points{', by assumption' * most.assumed}."
    )


def blocks(found: Sequence[InterventionContrast], target: str | None) -> list[Block]:
    if not (found and target):
        return []
    rows = [
        [
            f"{naming.column(each.variable)}: {naming.level(each.variable, each.state)} against "
            + naming.level(each.variable, each.reference),
            naming.level(target, each.outcome),
            percent(each.probability),
            percent(each.reference_probability),
            decimal(100 * each.difference, 1) + " (assumed)" * each.assumed,
            decimal(each.ratio, 2),
        ]
        for each in found[:_MOST_SHOWN]
    ]
    columns = [
        "Setting",
        naming.column(target),
        "As set",
        "Otherwise",
        "Difference (points)",
        "Ratio",
    ]
    note = "These have no intervals. bedside effect gives them, from patients' data."
    note += f" contrasts.csv has all {len(found):,}." * (len(found) > len(rows))
    return [Grid("One setting against another", columns, rows, note, text_columns=2)]
