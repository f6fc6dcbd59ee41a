"""The sections on what the model has learnt, and how firmly."""

from collections.abc import Iterator

from bedside.commands.fit.model_summary import SelectionSummary
from bedside.commands.fit.report import equation, figures, points
from bedside.commands.fit.report.tree import tree_blocks
from bedside.commands.fit.result import FitStudy
from bedside.errors import counted, in_words
from bedside.report import naming
from bedside.report.document import Block, Folded, Grid, Paragraph, Place, Section
from bedside.report.format import percent, significant
from bedside.report.performance.grids import small


def sections(study: FitStudy) -> list[Section]:
    has_equation = study.equation is not None and study.equation.model == study.chosen
    aside: Place = "page" if has_equation else "model"
    return [
        Section("Selected features", _selection(study.selection) if study.selection else []),
        Section(f"What drives the {study.kind.words.prediction}", list(_drivers(study)), aside),
        Section(
            "The tree", tree_blocks(study), "model" if study.chosen == "tree" else "supplement"
        ),
        equation.section(study),
        points.section(study),
        Section("Stability", _stability(study), "supplement"),
        Section("The model file", [Paragraph(" ".join(_file(study)))], "supplement"),
    ]


def _drivers(study: FitStudy) -> Iterator[Block]:
    if len(study.importance) > 1:
        yield figures.importance(study.importance, study.kind.words)
    if study.strongest_terms:
        yield figures.strongest_terms(study.strongest_terms, study.kind.words)
    if study.effects:
        yield figures.effects(study.effects, study.outcome.labels, study.kind)
    if len(study.importance) > figures.MOST_BARS:
        rows = [[naming.column(name), small(rise)] for name, rise in study.importance.items()]
        grid = Grid("Importance", ["Feature", f"Rise in {study.kind.words.loss} (95% CI)"], rows)
        yield Folded("The importance of every feature", [grid])


def _selection(selection: SelectionSummary) -> list[Block]:
    numbers, shares = selection.numbers_kept, selection.frequency
    steady = sum(share >= 0.8 for share in shares.values())
    kept = " to ".join(dict.fromkeys(f"{count:,}" for count in (min(numbers), max(numbers))))
    text = (
        f"The saved model keeps {counted(len(selection.kept), 'feature')}: "
        f"{naming.quoted(selection.kept, 12)}. The {len(numbers):,} training sets each selected "
        f"afresh, and kept {kept}. They chose {len(shares):,} in all, of which {steady or 'none'} "
        f"{'was' if steady < 2 else 'were'} chosen at least 80% of the time. A feature that is "
        "seldom chosen may be noise, or one of several that carry the same information."
    )
    blocks: list[Block] = [Paragraph(text), figures.frequency(selection)]
    return [*blocks, figures.by_size(selection)] if len(selection.by_size) > 1 else blocks


def _stability(study: FitStudy) -> list[Block]:
    found, words = study.stability, study.kind.words
    shown = percent if words.is_risk else significant
    change = significant(found.mean_change, 2)
    if words.is_risk:
        change = f"{100 * found.mean_change:.1f} percentage points"
    middle = found.bands[len(found.bands) // 2]
    which = " of their likeliest outcome" * (words.is_risk and study.outcome.event is None)
    text = (
        f"Had the model been learnt from another sample of this size, one patient's "
        f"{words.prediction}{which} would move by about {change}. A typical patient at "
        f"{shown(middle.risk)} might be given anything from {shown(middle.low)} to "
        f"{shown(middle.high)}. This is estimated from {found.refits:,} refits, allowing for the "
        "rows that they share."
    )
    return [Paragraph(text), figures.stability(found, words)]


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
