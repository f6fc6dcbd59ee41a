"""The sections on what the model has learnt, and how firmly."""

import math
from collections.abc import Iterator

from bedside.commands.fit.model_summary import LogisticEquation, SelectionSummary
from bedside.commands.fit.report import figures
from bedside.commands.fit.report.tree import tree_blocks
from bedside.commands.fit.result import FitStudy
from bedside.errors import counted, in_words, listing, printable
from bedside.metrics.estimate import Estimate
from bedside.report.document import Block, Code, Folded, Grid, Paragraph, Section
from bedside.report.format import ABSENT, interval, p_value, percent, places, significant
from bedside.report.performance.grids import small

_ROWS_SHOWN_OPEN = 40


def sections(study: FitStudy) -> list[Section]:
    return [
        Section("Selected features", _selection(study.selection) if study.selection else []),
        Section("What drives the risk", list(_drivers(study))),
        Section("The tree", tree_blocks(study)),
        Section(
            "Odds ratios and equation", _equation(study.equation, study) if study.equation else []
        ),
        Section("Stability", _stability(study)),
        Section("The model file", [Paragraph(" ".join(_file(study)))]),
    ]


def _drivers(study: FitStudy) -> Iterator[Block]:
    if len(study.importance) > 1:
        yield figures.importance(study.importance)
    if study.strongest_terms:
        yield figures.strongest_terms(study.strongest_terms)
    if study.effects:
        yield figures.effects(study.effects, study.outcome.labels)
    if len(study.importance) > figures.MOST_BARS:
        rows = [[name, small(rise)] for name, rise in study.importance.items()]
        grid = Grid("Importance", ["Feature", "Rise in log loss (95% CI)"], rows)
        yield Folded("The importance of every feature", [grid])


def _selection(selection: SelectionSummary) -> list[Block]:
    numbers, shares = selection.numbers_kept, selection.frequency
    steady = sum(share >= 0.8 for share in shares.values())
    kept = " to ".join(dict.fromkeys(f"{count:,}" for count in (min(numbers), max(numbers))))
    text = (
        f"The saved model keeps {counted(len(selection.kept), 'feature')}: "
        f"{listing(selection.kept, 12)}. The {len(numbers):,} training sets each selected afresh, "
        f"and kept {kept}. They chose {len(shares):,} in all, of which {steady or 'none'} "
        f"{'was' if steady < 2 else 'were'} chosen at least 80% of the time. A feature that is "
        "seldom chosen may be noise, or one of several that carry the same information."
    )
    blocks: list[Block] = [Paragraph(text), figures.frequency(selection)]
    return [*blocks, figures.by_size(selection)] if len(selection.by_size) > 1 else blocks


def _equation(equation: LogisticEquation, study: FitStudy) -> list[Block]:
    intercept, *terms = equation.terms
    rows = [
        [term.term, _ratio(term.odds_ratio), _amount(term.coefficient.value), p_value(term.p)]
        if term.coefficient.value
        else [term.term, ABSENT, "0", ABSENT]
        for term in terms
    ]
    columns = ["Term", "Odds ratio (95% CI)", "Coefficient", "p"]
    if equation.intervals is None:
        columns, rows = ["Term", "Odds ratio", "Coefficient"], [row[:3] for row in rows]
    note = "For one unit of a number, with the other terms fixed. " + (
        f"A category is compared with its commonest level. The intervals are {equation.intervals}."
        if equation.intervals
        else "The fit is penalised, so the ratios are shrunk towards 1 and have no intervals."
    )
    lines = [f"log-odds = {intercept.coefficient.value:.7g}"]
    lines += [
        f"  {'+' if value > 0 else '-'} {abs(value):<12.7g} × [{printable(term.term)}]"
        for term in terms
        if (value := term.coefficient.value)
    ]
    lines.append("risk = 1 / (1 + exp(-log-odds))")
    if equation.filled_with:
        lines += ["", "Where a value is missing, its terms are taken to be:"]
        lines += [
            f"  [{printable(term)}] {fill:.7g}" for term, fill in equation.filled_with.items()
        ]
    whose = (
        "This is the saved model."
        if equation.model == study.chosen
        else f'The saved model has no equation. This is "{equation.model}", from the same rows.'
    )
    grid: Block = Grid(f'Odds ratios of "{equation.model}"', columns, rows, note)
    code: Block = Code("\n".join(lines))
    return [
        Paragraph(f"{whose} Odds ratios describe associations, not what a treatment would change."),
        grid if len(rows) <= _ROWS_SHOWN_OPEN else Folded(f"{len(rows)} odds ratios", [grid]),
        code if len(lines) <= _ROWS_SHOWN_OPEN / 2 else Folded("The equation", [code]),
    ]


def _amount(value: float, _: int = 0) -> str:
    return significant(value) if abs(value) < 1e4 or math.isinf(value) else f"{value:.1e}"


def _ratio(ratio: Estimate) -> str:
    """With enough decimals to tell a ratio for one small unit from 1."""
    if not 0.01 < ratio.value < 100 or ratio.high > 1e4:
        return interval(ratio, style=_amount)
    width = ratio.high - ratio.low if math.isfinite(ratio.high) else ratio.value - 1
    return interval(ratio, min(7, places(width, 2, fewest=2)))


def _stability(study: FitStudy) -> list[Block]:
    found = study.stability
    middle = found.bands[len(found.bands) // 2]
    text = (
        f"Had the model been learnt from another sample of this size, one patient's risk would "
        f"move by about {100 * found.mean_change:.1f} percentage points. A typical patient at "
        f"{percent(middle.risk)} might be given anything from {percent(middle.low)} to "
        f"{percent(middle.high)}. This is estimated from {found.refits:,} refits, allowing for the "
        "rows that they share."
    )
    return [Paragraph(text), figures.stability(found)]


def _file(study: FitStudy) -> Iterator[str]:
    yield f"model.bedside holds the model as learnt from all {study.n:,} rows, and no code."
    yield study.saved.model.keeps or "It holds no patient's row."
    yield (
        "It records each feature's categories or range, so that bedside predict can flag new ones."
    )
    if study.tuning:
        settings = [
            f"{name} {value if isinstance(value, str) else f'{value:.3g}'}"
            for name, value in study.tuning.items()
        ]
        yield f"Tuning chose {in_words(settings)}."
