"""The report of `query`."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from bedside.commands.query import contrasts, decision_report
from bedside.commands.query.study import QueryStudy
from bedside.errors import counted, in_words
from bedside.metrics.estimate import normal_interval
from bedside.report import drawing, naming
from bedside.report.document import (
    Aside,
    Block,
    Bullets,
    Document,
    Figure,
    Folded,
    Grid,
    Paragraph,
    Section,
    Setting,
)
from bedside.report.format import decimal, interval, percent, significant
from bedside.report.graph import figure as graphs

if TYPE_CHECKING:
    from bedside.report.chart.canvas import Canvas

SHOWN = 10
_SMALL_NETWORK = 25
_OPEN = graphs.Look("#D5F0E5", drawing.INK, drawing.GREEN)
_UTILITY = graphs.Look("#F5E1EC", drawing.INK, drawing.PURPLE)

REFERENCES = (
    "Lauritzen SL, Spiegelhalter DJ. Local computations with probabilities on graphical structures "
    "and their application to expert systems. J R Stat Soc B 1988;50:157-224.",
    "Koller D, Friedman N. Probabilistic Graphical Models. MIT Press; 2009.",
)


def document(study: QueryStudy) -> Document:
    model = study.network._model
    wording = decision_report.Wording(study, study.decision) if study.decision else None
    references = [*REFERENCES, *([decision_report.REFERENCE] if wording else [])]
    size = f"{counted(len(model), 'variable')} and {counted(len(model.arcs), 'arc')}"
    main = _diagnoses(study, study.target) if study.target else _moved(study)
    if wording and any(parent in study.diagram.decisions for parent, _ in study.diagram.arcs):
        main.append(Paragraph("What an open decision can change assumes the best policy."))
    sections = [
        Section("The patients", _patients(study)),
        *(wording.sections() if wording else []),
        Section("What the intervention does", contrasts.blocks(study.contrasts, study.target)),
        Section("Ranked diagnoses" if study.target else "What moved most", main),
        Section("What to test next", [] if wording else _tests(study)),
        Section("What each finding did", _influences(study)),
        Section("Joint posterior", _joint(study)),
        Section("The network", [_network(study)]),
        Section("Every variable", list(_everything(study)), folded=True),
        Section("Methods", [Paragraph(_methods(study)), Bullets(references, numbered=True)]),
    ]
    kind = "An influence diagram" if model.decisions else "A Bayesian network"
    grids = (block for part in sections for block in part.blocks if isinstance(block, Grid))
    return Document(
        "What to do" if wording else "What the findings imply",
        f"{kind} of {size}; {counted(len(study.given), 'finding')}.",
        list(_lead(study, wording)),
        sections,
        next(grids, None),
    )


def tables(study: QueryStudy) -> dict[str, pl.DataFrame]:
    rows = [
        (name, state, study.priors[name][state], share)
        for name, shares in study.marginals.items()
        for state, share in shares.items()
    ]
    marginals = pl.DataFrame(rows, ["variable", "state", "prior", "posterior"], orient="row")
    if study.standard_errors:
        errors = [error for its in study.standard_errors.values() for error in its.values()]
        marginals = marginals.with_columns(standard_error=pl.Series(errors))
    frames = {"marginals": marginals} | decision_report.tables(study)
    if study.next_tests:
        left_out = {"results", "then", *(() if study.decision else ("value", "net_value"))}
        frames["next_tests"] = pl.DataFrame(
            [{k: v for k, v in vars(t).items() if k not in left_out} for t in study.next_tests],
            infer_schema_length=None,
        )
    if study.contrasts:
        frames["contrasts"] = pl.DataFrame(list(map(vars, study.contrasts))).fill_nan(None)
    if study.influences:
        frames["influences"] = pl.DataFrame([vars(item) for item in study.influences])
    if study.joint:
        own = "joint_probability" if "probability" in study.joint[0].states else "probability"
        frames["joint"] = pl.DataFrame([c.states | {own: c.probability} for c in study.joint])
    if study.cases:
        frames["cases"] = study.cases.table
    return frames


def _lead(study: QueryStudy, wording: decision_report.Wording | None) -> Iterator[str]:
    if study.cases:
        yield (
            f"{counted(study.cases.rows - study.cases.impossible, 'patient')} got an answer each, "
            "in cases.csv. The rest of this report is for a patient of whom "
            + ("only --given is known." if study.given else "nothing is known yet.")
        )
    yield from contrasts.sentence(study.contrasts, study.target)
    if wording:
        yield wording.verdict()
        yield from wording.reasons()
    elif study.maximum_expected_utility is not None:
        utility = significant(study.maximum_expected_utility, 5)
        yield f"No decision is left open. The expected utility is {utility}."
    if study.target and not (study.decision and study.decision.thresholds):
        yield _verdict(study, study.target)
    if study.do:
        yield Setting(f"Set by intervention: {_assignments(study.do)}.")
    if study.given:
        yield Setting(f"Findings: {_assignments(study.given)}.")
    if wording:
        return
    if study.target:
        yield from _advice(study, study.target)
    else:
        name, shift = next(iter(study.shifts.items()), ("", 0.0))
        if shift > 1e-9:
            yield f'Of the other variables, "{naming.column(name)}" moved most.'
        yield "Name a diagnosis with --target to have its states ranked and a next test suggested."
    if study.given and not math.isnan(study.log_p_evidence):
        chance = _tiny(study.log_p_evidence)
        yield Aside(f"The network gives these findings a probability of {chance}.")


def _verdict(study: QueryStudy, target: str) -> str:
    leading = _ranked(study, target)[0]
    before = f", against {percent(study.priors[target][leading])} beforehand"
    return (
        f'The most probable state of "{naming.column(target)}" is {naming.level(target, leading)}, '
        "at "
        f"{_posterior(study, target, leading)}{before if study.given or study.do else ''}."
    )


def _advice(study: QueryStudy, target: str) -> Iterator[str]:
    leading = _ranked(study, target)[0]
    if len(study.influences) > 1 and (first := study.influences[0]).shift > 0:
        yield (
            f"The finding that moves the diagnoses most is "
            f"{_assignments({first.variable: first.state})}: "
            f"without it, {leading} would stand at {percent(first.without)}."
        )
    if study.next_tests and (best := study.next_tests[0]).information and study.entropy:
        change = (
            "and the chance that it changes which diagnosis leads is "
            + percent(best.chance_of_change, 0)
            if best.chance_of_change
            else "though by itself it cannot change which diagnosis leads"
        )
        yield (
            f"The most informative next test{' for its cost' if best.cost else ''} is "
            f'"{naming.column(best.variable)}". It should remove '
            f"{percent(best.information / study.entropy, 0)} "
            f"of the uncertainty that is left, {change}."
        )
    elif study.next_tests:
        yield f'No remaining test would, by itself, tell anything more about "{target}".'


def _assignments(states: dict[str, str]) -> str:
    levels = ((naming.column(name), naming.level(name, its)) for name, its in states.items())
    items = [f"{name}{'=' * (not its.startswith(('<', '>')))}{its}" for name, its in levels]
    return in_words(items if len(items) <= 12 else [*items[:10], f"{len(items) - 10:,} more"])


def _tiny(log_probability: float) -> str:
    """A probability that may be too small for a float."""
    if log_probability > math.log(1e-4):
        return significant(math.exp(log_probability))
    power, fraction = divmod(log_probability / math.log(10), 1)
    return f"{10**fraction:.2f}e{power:.0f}"


def _ranked(study: QueryStudy, name: str) -> list[str]:
    return sorted(study.marginals[name], key=lambda state: -study.marginals[name][state])


def _share(value: float) -> str:
    """What is merely very unlikely must not read as impossible."""
    if 0 < value < 1e-5 or 0 < 1 - value < 1e-5:
        return "<0.001%" if value < 0.5 else ">99.999%"
    return percent(value)


def _posterior(study: QueryStudy, name: str, state: str) -> str:
    share = study.marginals[name][state]
    if study.standard_errors is None:
        return _share(share)
    return interval(normal_interval(share, study.standard_errors[name][state], 0, 1), 1, percent)


def _row(study: QueryStudy, name: str, state: str) -> list[str]:
    return [
        naming.column(name),
        naming.level(name, state),
        _share(study.priors[name][state]),
        _posterior(study, name, state),
    ]


def _patients(study: QueryStudy) -> list[Block]:
    if not (study.cases and study.cases.leading):
        return []
    rows = [
        [state, f"{count:,}", percent(count / study.cases.rows)]
        for state, count in study.cases.leading.items()
    ]
    return [Grid("Patients by their most probable diagnosis", ["State", "Patients", "Share"], rows)]


def _diagnoses(study: QueryStudy, target: str) -> list[Block]:
    states = _ranked(study, target)
    shown, rest = states[:SHOWN], states[SHOWN:]
    seen = study.if_observed
    rows = [
        _row(study, target, state)[1:] + ([_share(seen[state])] if seen else []) for state in shown
    ]
    notes = []
    if rest:
        share = _share(sum(study.marginals[target][state] for state in rest))
        notes.append(f"The other {counted(len(rest), 'state')} share {share}.")
    if seen:
        notes.append(
            "The last column takes what --do sets as merely observed, confounding and all."
        )
    columns = [naming.column(target), "Prior", "Posterior", *(["If only observed"] if seen else [])]
    return [
        Grid(
            f'The states of "{naming.column(target)}", most probable first',
            columns,
            rows,
            " ".join(notes),
        ),
        _bars(study, [(target, state) for state in shown], [row[0] for row in rows]),
    ]


def _moved(study: QueryStudy) -> list[Block]:
    def rise(name: str, state: str) -> tuple[float, float]:
        posterior = study.marginals[name][state]
        return round(posterior - study.priors[name][state], 9), posterior

    pairs = [
        (name, max(study.marginals[name], key=partial(rise, name)))
        for name in list(study.shifts)[:SHOWN]
    ]
    if not pairs:
        return []
    rows = [_row(study, *pair) for pair in pairs]
    caption = "The state that gained most" if study.given or study.do else "The commonest state"
    return [
        Grid(
            f"{caption}, for {len(pairs)} of {counted(len(study.shifts), 'variable')}",
            ["Variable", "State", "Prior", "Posterior"],
            rows,
            text_columns=2,
        ),
        _bars(study, pairs, [f"{name} = {state}" for name, state, *_ in rows]),
    ]


def _bars(study: QueryStudy, pairs: Sequence[tuple[str, str]], labels: Sequence[str]) -> Figure:
    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplot()
        places = np.arange(len(pairs))
        priors = [study.priors[name][state] for name, state in pairs]
        posteriors = [study.marginals[name][state] for name, state in pairs]
        axes.barh(places - 0.24, priors, 0.26, color="#B8C0C7", label="Prior")
        axes.barh(places + 0.12, posteriors, 0.44, color=drawing.BLUE, label="Posterior")
        for place, share in zip(places + 0.12, posteriors, strict=True):
            axes.text(share, place, _share(share), (3, 0), va="center", size=8)
        axes.set_yticks(places, [drawing.label(text, 36) for text in labels])
        axes.set(xlim=(0, 1.1), xticks=np.linspace(0, 1, 6), xlabel="Probability")
        axes.set_ylim(*axes.get_ylim()[::-1])
        drawing.as_percent(axes.xaxis)
        canvas.legend(loc="upper right", ncols=2)

    caption = "Prior beside posterior. The prior is before any finding or intervention."
    return Figure("posterior", caption, draw, (7.0, 1.0 + 0.32 * len(pairs)))


def _tests(study: QueryStudy) -> list[Block]:
    useful = [test for test in study.next_tests if test.information][:SHOWN]
    if not useful or study.entropy is None:
        return []
    best = useful[0]
    rows = [
        [naming.column(test.variable), decimal(test.information), percent(test.chance_of_change, 0)]
        + ([f"{test.cost:,g}", significant(test.information_per_cost)] if best.cost else [])
        for test in useful
    ]
    outcomes = [
        [item.state, item.leading, _share(item.probability), _share(item.leading_probability)]
        for item in best.results
    ]
    return [
        Grid(
            f"The best {len(useful)} of {counted(len(study.next_tests), 'test')}"
            if len(useful) < len(study.next_tests)
            else "The tests, best first",
            ["Test", "Information (bits)", "Changes the lead"]
            + (["Cost", "Bits per cost"] if best.cost else []),
            rows,
            f"{decimal(study.entropy)} bits are left to learn. The ranking looks one test ahead "
            "and knows nothing of harms. --tests limits it to what can be ordered.",
        ),
        Grid(
            f'What "{naming.column(best.variable)}" could show',
            ["Result", "Then leading", "Chance of the result", "Leader's probability"],
            outcomes,
            text_columns=2,
        ),
    ]


def _influences(study: QueryStudy) -> list[Block]:
    if not (study.influences and study.target):
        return []
    leading = _ranked(study, study.target)[0]
    rows = [
        [
            naming.column(item.variable),
            naming.level(item.variable, item.state),
            decimal(item.shift),
            _share(item.without),
            _share(item.alone),
        ]
        for item in study.influences
    ]
    note = (
        "Shift is the share of probability that changes hands among the diagnoses when the finding "
        f"is left out. The last two columns are the probability of {leading}, which is "
        f"{_posterior(study, study.target, leading)} with all the findings. Findings that say the "
        "same thing each shift little."
    )
    columns = ["Finding", "State", "Shift", "Without it", "It alone"]
    return [Grid("The findings, most influential first", columns, rows, note, text_columns=2)]


def _joint(study: QueryStudy) -> list[Block]:
    if not study.joint:
        return []
    likeliest = sorted(study.joint, key=lambda cell: -cell.probability)[: 3 * SHOWN]
    names = list(likeliest[0].states)
    rows = [[*cell.states.values(), _share(cell.probability)] for cell in likeliest]
    note = f"joint.csv has all {len(study.joint):,}." if len(rows) < len(study.joint) else ""
    return [Grid("The likeliest combinations", [*names, "Posterior"], rows, note, len(names))]


def _network(study: QueryStudy) -> Figure:
    model = study.diagram
    best = [test.variable for test in study.next_tests[:1] if test.information]
    if study.decision:
        best = list(filter(None, [study.decision.test_first]))
    roles = [
        (
            [study.target] if study.target else [],
            graphs.TARGET,
            "the target is red with a heavy outline",
        ),
        (list(study.given), graphs.STRONG, "findings are dark blue"),
        (list(study.do), graphs.MARKED, "what is set by hand is yellow"),
        (best, graphs.PALE, "the next test is pale blue"),
        (list(study.decision.policy if study.decision else ()), _OPEN, "open decisions are green"),
    ]
    looks = {model.numbers[name]: look for names, look, _ in roles for name in names}
    key = in_words(words for names, _, words in roles if names)
    caption = f"The network: {key}." if key else "The network."
    remarks = {}
    if len(model) <= _SMALL_NETWORK:
        remarks = {name: f"= {state}" for name, state in (study.given | study.do).items()}
        for name, shares in study.marginals.items():
            state = _ranked(study, name)[0]
            remarks[name] = f"{drawing.label(state, 16)} {percent(shares[state], 0)}"
        caption += " Each box gives the most probable state."
    if model.arbitrary:
        caption += " Dashed lines are arcs whose direction the data left open."
    numbered = {model.numbers[name]: remark for name, remark in remarks.items()}
    names, arcs = list(model.names), model.arcs
    for number, utility in enumerate(model.utilities, len(model)):
        names.append(utility.name)
        arcs += [(parent, number) for parent in utility.parents]
        looks[number], numbered[number] = _UTILITY, "utility"
    graph = graphs.Graph(list(map(naming.column, names)), arcs, model.arbitrary, looks, numbered)
    return graphs.graph_figure("network", caption, graph)


def _everything(study: QueryStudy) -> Iterator[Block]:
    rows = [_row(study, name, state) for name in study.shifts for state in _ranked(study, name)]
    columns = ["Variable", "State", "Prior", "Posterior"]
    if rows:
        grid = Grid("The variables that moved most come first", columns, rows, text_columns=2)
        yield Folded("All priors and posteriors", [grid])
    if (best := study.most_probable_explanation) and best.states:
        grid = Grid(
            "The likeliest states of all the unobserved variables, taken together",
            ["Variable", "State"],
            list(best.states.items()),
            f"Given the findings, its probability is {significant(best.probability)}. "
            "It need not hold each variable's own most probable state.",
            text_columns=2,
        )
        yield Folded("The most probable explanation", [grid])


def _methods(study: QueryStudy) -> str:
    record = study.inference
    sentences = [
        "Posterior probabilities were computed exactly, by propagation in a junction tree [1]."
        if record.method == "junction-tree"
        else "Posterior probabilities were approximated by loopy belief propagation [2]."
        if record.samples is None
        else f"Posterior probabilities were estimated by likelihood weighting with "
        f"{record.samples:,} samples [2]; the 95% intervals show the error of sampling only.",
        "An intervention removed the arcs into its variable; findings were taken to follow it [2]."
        * bool(study.do),
        "Tests were ranked by their mutual information with the target, given the findings"
        f"{', divided by their cost' * bool(study.next_tests and study.next_tests[0].cost)}."
        * bool(study.next_tests and not study.decision),
        decision_report.methods(study),
        "The network's own probabilities were taken as known, so the answers carry no interval "
        "for error in them, and hold only for patients like those whom the network describes.",
    ]
    return " ".join(filter(None, sentences))
