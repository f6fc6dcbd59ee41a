"""A saved model written out as its equation."""

import math
from collections.abc import Iterator
from functools import reduce

import numpy as np

from bedside.errors import printable
from bedside.fitted.equations import LinearParts, linear_parts
from bedside.fitted.formula import Interpolation, SplineBasis
from bedside.fitted.grades import CumulativeLogit
from bedside.fitted.hazards import ProportionalHazards
from bedside.fitted.model import Model
from bedside.fitted.terms import MOST_STATED_TERMS, TermEncoding, as_terms
from bedside.metrics.survival.groups import round_times
from bedside.modelfile import SavedModel
from bedside.outcomes.names import kind_named
from bedside.outcomes.time_to_event.durations import duration, shown_in
from bedside.report.document import Block, Code, Grid
from bedside.report.equations import definitions, in_full, sum_lines
from bedside.report.format import percent


def written_terms(model: Model) -> TermEncoding | None:
    """Those that the model's lines multiply, if it has lines and they are few enough to print."""
    parts = linear_parts(model.formula)
    if parts is None or model.columns.texts or len(parts.lines[0].weights) > MOST_STATED_TERMS:
        return None
    terms = as_terms(model.encoding)
    bases = (basis for basis in parts.basis if isinstance(basis, SplineBasis))
    return reduce(TermEncoding.with_bends, bases, terms)


def equation_text(saved: SavedModel) -> str:
    parts, encoding = linear_parts(saved.model.formula), written_terms(saved.model)
    assert parts is not None and encoding is not None
    names = encoding.term_names()
    sums = [
        (b, w) for line in parts.lines for b, w in zip(line.intercept, line.weights.T, strict=True)
    ]
    title = kind_named(saved.kind).saved_scale(saved) if parts.is_whole else "points"
    titles = [title, f"competing {title}"]
    if parts.lines[0].intercept.size > 1:
        titles = [f"score of {printable(label)}" for label in saved.labels]
    lines = [
        text
        for own, (start, weights) in zip(titles, sums, strict=False)
        for text in sum_lines(own, start, zip(names, weights, strict=True))
    ]
    if defined := list(definitions(encoding.terms)):
        lines += ["where", *defined]
    return "\n".join([*lines, *_ending(saved, parts)])


def equation_blocks(saved: SavedModel) -> list[Block]:
    blocks: list[Block] = [Code(equation_text(saved))]
    parts = linear_parts(saved.model.formula)
    if parts and parts.ending and isinstance(table := parts.ending[0], Interpolation):
        rows = [[f"{x:g}", percent(risk)] for x, risk in zip(table.knots, table.risks, strict=True)]
        note = "Risks between rows lie on a straight line. Beyond the ends they stay as they are."
        blocks.append(Grid("Risk by total of points", ["Points", "Risk"], rows, note))
    return blocks


def _ending(saved: SavedModel, parts: LinearParts) -> Iterator[str]:
    if isinstance(parts.core, ProportionalHazards):
        yield from _baseline(saved, parts.core)
    elif not parts.is_whole or not parts.ending:
        return
    elif isinstance(cuts := parts.ending[0], CumulativeLogit):
        for label, cut in zip(saved.labels[1:], cuts.intercepts, strict=True):
            risk = f"1 / (1 + exp(-({in_full(cut)} + log-odds)))"
            yield f"risk of {printable(label)} or above = {risk}"
    elif parts.lines[0].intercept.size > 1:
        yield "risk of a class = exp(its score) / the sum of exp(score) over the classes"
    else:
        yield "risk = 1 / (1 + exp(-log-odds))"


def _baseline(saved: SavedModel, hazards: ProportionalHazards) -> Iterator[str]:
    if len(hazards.scores) > 1:
        yield "The risk joins both causes' baseline hazards, which are in model.bedside."
        return
    kept = saved.about["follow_up"]
    end = max(kept["few_at_risk_from"], hazards.horizon)
    marks = round_times(end, shown_in(kept["unit"], end)[1])
    others = [
        t for t in marks.tolist() if t and not math.isclose(t, hazards.horizon, rel_tol=0.002)
    ]
    times = np.unique(saved.about.get("only_times") or [*others, hazards.horizon])
    yield f"risk = 1 - S0 ^ exp({kind_named(saved.kind).saved_scale(saved)})"
    for time, (hazard,) in zip(times, hazards.baselines[-1].cumulative(times), strict=True):
        yield f"S0 = {in_full(math.exp(-hazard)):<17} at {duration(time, kept['unit'])}"
