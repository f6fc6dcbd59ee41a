"""An equation written out, for a reader and for a spreadsheet, with the digits to reproduce it."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from bedside.errors import printable
from bedside.fitted.expressions import COMPARISONS, Expression
from bedside.fitted.terms import TermEncoding

LONGEST_CELL = 8192
"""The characters that Excel takes in one formula."""

Naming = Callable[[Expression], str | None]
"""How a part of a term is referred to, or None if it is to be spelt out."""

# In a spreadsheet LOG is to the base 10.
_CALLS = {"log": "LN({})", "log2": "LOG({},2)"}
_NEXT_CUBE = re.compile(r"\^3([-+])(?=[\d.e+-]+\*MAX)")
_SIGNS = {":": "*", "==": "=", "!=": "<>"}


def in_full(value: float) -> str:
    """A spline's terms are large and nearly cancel, so few digits would not do."""
    return f"{value:.12g}"


def sum_lines(title: str, start: float, terms: Iterable[tuple[str, float]]) -> list[str]:
    return [f"{title} = {in_full(start)}"] + [
        f"  {'+' if value > 0 else '-'} {in_full(abs(value)):<17} × [{printable(name)}]"
        for name, value in terms
        if value
    ]


def definitions(terms: Sequence[Expression]) -> Iterator[str]:
    """How each term that is not read straight from a column is worked out."""
    factors = dict.fromkeys(factor for term in terms for factor in term.factors)
    named = [part for part in dict.fromkeys((*factors, *terms)) if not part.is_leaf]
    known = set(named)
    for term in named:

        def naming(part: Expression, term: Expression = term) -> str | None:
            is_named = part.is_leaf or (part in known and part != term)
            return f"[{printable(part.title)}]" if is_named else None

        text = _written(term, naming)
        if term.operation == "spline":
            text = _NEXT_CUBE.sub(r"^3\n      \1 ", text)
        yield from f"  [{printable(term.title)}] = {text}".splitlines()


def cell(place: int, row: int = 2) -> str:
    """The columns count from 0.

    >>> cell(0), cell(26)
    ('A2', 'AA2')
    """
    before, letter = divmod(place, 26)
    return f"{cell(before - 1, row)[: -len(str(row))] if before else ''}{chr(65 + letter)}{row}"


def cell_formula(
    start: float, values: Sequence[float], encoding: TermEncoding, gaps: Collection[str]
) -> str:
    """The sum of the terms, with the columns in A2, B2 and so on. Only `gaps` may be left empty."""
    cells = {name: cell(place) for place, name in enumerate(encoding.columns.names)}

    def naming(part: Expression) -> str | None:
        if not part.is_leaf:
            return None
        own = text = cells[part.column]
        if part.operation == "missing":
            return f'IF({own}="",1,0)'
        if part.operation == "level":
            # Joining "" makes text of a level that the spreadsheet has read as a number.
            quoted = part.level.replace('"', '""')
            text = f'IF({own}&""="{quoted}",1,0)'
        if part.column in gaps:
            return f'IF({own}="",{_number(encoding.stand_in(part))},{text})'
        return text

    total = _number(start) + "".join(
        f"{'+' if value > 0 else '-'}{_number(abs(value))}*{_operand(term, naming)}"
        for term, value in zip(encoding.terms, values, strict=True)
        if value
    )
    # A spreadsheet would take an empty cell for 0.
    empty = ",".join(f'{own}=""' for name, own in cells.items() if name not in gaps)
    return f"=IF(OR({empty}),NA(),{total})" if empty else f"={total}"


def _number(value: float) -> str:
    return f"{value:.15g}"


def _written(part: Expression, naming: Naming) -> str:
    if (name := naming(part)) is not None:
        return name
    operation = part.operation
    if operation == "number":
        return _number(part.number)
    if part.is_call:
        inside = ",".join(_written(each, naming) for each in part.operands)
        return _CALLS.get(operation, f"{operation.upper()}({{}})").format(inside)
    operands = [_operand(each, naming) for each in part.operands]
    if operation == "spline":
        return _bend(operands[0], part.knots, part.bend)
    if operation == "negative":
        return f"-{operands[0]}"
    joined = _SIGNS.get(operation, operation).join(operands)
    return f"IF({joined},1,0)" if operation in COMPARISONS else joined


def _operand(part: Expression, naming: Naming) -> str:
    """Bracketed unless it is one piece: a spreadsheet reads -x^2 as x², and a^b^c leftmost."""
    is_whole = part.is_call or part.operation in COMPARISONS or naming(part) is not None
    if is_whole or (part.operation == "number" and part.number >= 0):
        return _written(part, naming)
    return f"({_written(part, naming)})"


def _bend(x: str, knots: Sequence[float], bend: int) -> str:
    own, before, last = knots[bend - 1], knots[-2], knots[-1]
    first, second, third = (
        f"MAX({x}{'+' if knot < 0 else '-'}{_number(abs(knot))},0)^3"
        for knot in (own, before, last)
    )
    down, up = ((end - own) / (last - before) for end in (last, before))
    scale = (last - knots[0]) ** 2
    return f"({first}-{_number(down)}*{second}+{_number(up)}*{third})/{_number(scale)}"
